"""The results folder: its schemas, writing and reading."""
