"""Files that could be read in two ways."""

import re
from ast import literal_eval

import numpy as np
import pandas as pd
import pytest
from tables import CASES

from gpfc import GpfcError, read_table


def test_a_first_column_that_is_a_sample(saved):
    path = saved("m1,m2,m3,name\n5,6,7,g\n8,1,4,h\n")
    with pytest.raises(GpfcError, match="'m1' would name the features, but looks like a sample"):
        read_table(path, genes_in_rows=True)
    X, _ = read_table(path, genes_in_rows=True, gene_column="name")
    assert X.to_dict("list") == {"g": [5, 6, 7], "h": [8, 1, 4]}


def test_numbers_as_names_are_no_doubt_beside_the_name_of_the_target(saved):
    X, _ = read_table(saved("7,3,5,y\n6,2,4,a\n8,4,7,b\n5,1,3,a\n"), "y")
    assert list(X.columns) == ["7", "3", "5"]


def test_classes_that_look_alike_are_merged_or_kept_by_the_advice(saved):
    path = saved("g,y\n1,ill\n3,ill.\n2,ER+\n7,ER-\n")
    with pytest.raises(GpfcError, match=r"'ill', 'ill\.' look alike") as refusal:
        read_table(path, "y")
    advice = literal_eval(re.search(r"set `classes`=(.*)\. To keep", str(refusal.value))[1])
    assert read_table(path, "y", classes=advice)[1].tolist() == ["ill", "ill", "ER+", "ER-"]
    assert read_table(path, "y", classes=["ill", "ill."])[1].tolist() == ["ill", "ill."]


def test_labels_that_were_not_chosen_are_listed(capsys):
    sheet = {"genes_in_rows": True, "labels": CASES / "sheet_with_age.csv"}
    assert read_table(CASES / "calls.csv", **sheet)[1] is None
    assert "Set `target` to one of 'status', 'age'" in capsys.readouterr().err
    read_table(CASES / "calls.csv", "status", **sheet)
    assert "that are not used: 'age'" in capsys.readouterr().err


def test_points_that_may_separate_thousands(saved):
    counts = saved("gene\ta\tb\ng\t577\t1.058\nh\t249\t378\n")
    with pytest.raises(GpfcError, match=r"'1\.058' in row 2, column 'b' may separate thousands"):
        read_table(counts, genes_in_rows=True)
    for mark, value in (",", 1058), (".", 1.058):
        assert read_table(counts, genes_in_rows=True, decimal=mark)[0].g.tolist() == [577, value]
    for clear in "a,b\n577,1.058\n249,378\n0.5,7\n", "a,b\n577,1.058\n249,2.378\n":
        assert read_table(saved(clear))[0].b[0] == 1.058


def test_a_code_whose_label_says_that_there_is_no_answer_is_missing(tmp_path):
    labels = {"age": {99: "Don't know", 90: "90 or older"}}
    pd.DataFrame({"age": [41, 99, 90]}).to_stata(tmp_path / "t.dta", value_labels=labels)
    np.testing.assert_array_equal(read_table(tmp_path / "t.dta")[0].age, [41, np.nan, 90])


def test_a_few_numbers_and_a_common_word_are_categories(saved):
    X, _ = read_table(saved("doors\n" + "2\n3\n4\n5more\n" * 10), header_row=1)
    assert list(X.columns) == ["doors=2", "doors=3", "doors=4", "doors=5more"]
