"""Reading only the columns that a model needs."""

import numpy as np
import pandas as pd
import pytest
from tables import CASES, DEFAULTS

from gpfc import GpfcError, read_table
from gpfc.io.options import Options
from gpfc.io.reading import read, read_new_samples


def test_a_models_columns_are_read_from_one_new_row(saved):
    new = saved("sex,junk,TP53,id\nFEMALE,oops,2,P9\n")
    X, y = read_table(new, columns=["TP53", "sex=male", "sex=female"])
    assert (X.to_dict("index"), y) == ({"P9": {"TP53": 2, "sex=male": 0, "sex=female": 1}}, None)


def test_a_models_columns_are_found_in_another_letter_case_unless_that_is_ambiguous(saved, capsys):
    X, _ = read_table(saved("CRP,Sex\n2,male\n"), columns=["crp", "sex=male"])
    assert X.to_dict("list") == {"crp": [2], "sex=male": [1]}
    assert "Took 'CRP' as 'crp', 'Sex' as 'sex'" in capsys.readouterr().err
    for header, wanted in (
        ("CRP,Crp", ["crp"]),
        ("CRP,b", ["crp", "CRP"]),
        ("CRP,b", ["crp", "Crp"]),
    ):
        with pytest.raises(GpfcError, match="It lacks"):
            read_table(saved(f"{header}\n2,3\n"), columns=wanted)


def test_an_accent_may_be_encoded_in_either_way(saved):
    _, y = read_table(saved("g,y\n1,s\u00e9v\n5,se\u0301v\n2,s\u00e9v\n9,mild\n"), "y")
    assert y.tolist() == ["s\u00e9v"] * 3 + ["mild"]


IN_ROWS = {"genes_in_rows": True, "labels": CASES / "states.csv"}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("calls.csv", IN_ROWS | {"labels": DEFAULTS / "labels.csv"}),
        ("proteinGroups.txt", IN_ROWS),
        ("mothur.shared", {"labels": CASES / "states.csv"}),
        ("not_available.txt", {"target": "STATE"}),
        ("bounds.csv", {"target": "state", "read_limits": True, "classes": ["ill"]}),
        ("repeated_subjects.csv", {"target": "state", "groups": "Subject ID"}),
        ("dates.csv", {"target": "state", "nominal": "Date"}),
        ("headerless.data", {"target": "x5", "header_row": 0, "nominal": "x1", "ignore": "x0"}),
        ("sparse.libsvm", {}),
    ],
)
def test_a_file_for_training_gives_the_same_values_as_new_samples(name, options):
    options = Options.checked(**options)
    trained = read(CASES / name, options).X
    new = read_new_samples(CASES / name, options, list(trained.columns)).X
    pd.testing.assert_frame_equal(new.loc[trained.index], trained)


def test_new_samples_need_no_labels_and_an_unreadable_row_without_one_is_left_out(saved):
    options = Options(target="y", groups="patient")
    assert read_new_samples(saved("id,g\na,1\nb,2\n"), options, ["g"]).X.g.tolist() == [1, 2]
    assert read_new_samples(saved("id,g,y\na,1,\nb,2,x\n"), options, ["g"]).X.g.tolist() == [1, 2]
    assert read_new_samples(saved("id,g,y\nunit,mg,\nb,2,x\n"), options, ["g"]).X.g.tolist() == [2]
    with pytest.raises(GpfcError, match="'mg' in row 2"):
        read_new_samples(saved("id,g\nunit,mg\nb,2\n"), options, ["g"])


@pytest.mark.parametrize(
    ("name", "in_rows", "column", "first_values"),
    [
        ("htseq.tsv", True, "__no_feature", [17899, 17870, 17929]),
        ("proteinGroups.txt", True, "CON__ZZ50", [1564, 1552, 1658]),
        ("metaphlan2.txt", True, "#SampleID=Metaphlan2_Analysis", [1, 1, 1]),
        ("mothur.shared", False, "numOtus", [6, 6, 6]),
        ("dates.csv", False, "Date=2031-03-01", [1, 1, 1]),
        ("stray_cell.csv", False, "column 5", [np.nan] * 3),
        ("not_available.txt", False, "SMOKER=[Not Available]", [0, 0, 1]),
    ],
)
def test_a_model_finds_a_column_that_training_sets_aside(name, in_rows, column, first_values):
    X, _ = read_table(CASES / name, genes_in_rows=in_rows, columns=[column])
    np.testing.assert_array_equal(X[column][:3], first_values)


def test_a_column_with_one_of_its_categories_is_ordinary(saved, capsys):
    X, _ = read_table(saved("g,sex\n1,f\n2,f\n"), columns=["sex=m"])
    assert X["sex=m"].tolist() == [0, 0]
    assert capsys.readouterr().err == "Read table.csv: 2 samples, 1 feature, 0 missing cells.\n"


def test_a_bad_cell_is_reported_although_the_labels_file_lacks_the_new_samples(saved):
    options = Options(labels=saved("id,y\na,x\nb,z\n", "labels.csv"))
    assert read_new_samples(saved("id,g\nunit,mg\na,1\nb,2\n"), options, ["g"]).X.g.tolist() == [
        1,
        2,
    ]
    with pytest.raises(GpfcError, match="'mg' in row 2"):
        read_new_samples(saved("id,g\nc,mg\nd,2\n"), options, ["g"])
