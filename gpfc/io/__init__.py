"""Reading and writing users' tables.

Each format in `formats/` is read into a `Grid` of untyped cells. One set of rules then turns any
grid into features and labels; `reading.read` shows the steps, and `read_table` is its public form.
"""
