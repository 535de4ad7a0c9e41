"""Which runs of real sweeps `merge --drop-superseded` takes for an edit."""

from pathlib import Path

import pytest
from reports import file_arguments, store

from gpfc import read_results
from gpfc.cli import main

SWEEP = [*file_arguments("t.csv"), "method=baseline", "cv.only=0", "classifiers=[nb]"]


@pytest.fixture(autouse=True)
def table(genes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = genes[0].assign(label=genes[1])
    table[:30].to_csv("t.csv", index=False)
    table[30:40].to_csv("a.csv", index=False)
    table[40:].to_csv("b.csv", index=False)
    return table


def n_kept(folder="out"):
    assert len(read_results(folder).configs) == 2
    assert main(["merge", str(folder), "--output", str(folder), "--drop-superseded"]) == 0
    return read_results(folder).scores.config.nunique()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("dataset.ignore=[arm]", "dataset.ignore=[label] dataset.target=arm"),
        ("dataset.ignore=[arm]", "dataset.nominal=[arm]"),
        ("dataset.ignore=[arm]", "dataset.ignore=[arm] dataset.normalize=rank"),
        ("dataset.ignore=[arm]", "dataset.files.t.ignore=[] dataset.ignore=[arm]"),
    ],
)
def test_other_options_of_the_reader_are_no_edit(first, second, table):
    table.assign(arm=["x", "x", "y", "y"] * 12).to_csv("t.csv", index=False)
    for options in first, second:
        store(Path("out"), *SWEEP, *options.split())
    assert n_kept() == 2


def test_another_test_file_is_no_edit():
    for file in "a.csv", "b.csv":
        store(Path("out"), *SWEEP, f"dataset.test_path={file}")
    assert n_kept() == 2


def test_a_namesake_in_another_working_folder_is_no_edit(table, tmp_path, monkeypatch):
    store(tmp_path / "out", *SWEEP)
    Path("other").mkdir()
    monkeypatch.chdir("other")
    table.to_csv("t.csv", index=False)
    assert n_kept(store(tmp_path / "out", *SWEEP)) == 2


@pytest.mark.parametrize(("file", "rows"), [("t.csv", slice(28)), ("a.csv", slice(30, 44))])
def test_a_file_that_was_changed_in_its_place_is_an_edit(file, rows, table):
    store(Path("out"), *SWEEP, "dataset.test_path=a.csv")
    table[rows].to_csv(file, index=False)
    store(Path("out"), *SWEEP, "dataset.test_path=a.csv")
    assert n_kept() == 1


def test_an_edit_of_one_copy_keeps_the_runs_of_the_other(table):
    Path("copy.csv").write_bytes(Path("t.csv").read_bytes())
    store(Path("out"), *SWEEP, "dataset.path=t.csv,copy.csv")
    table.to_csv("t.csv", index=False)
    store(Path("out"), *SWEEP)
    assert n_kept() == 2
