"""ARFF, KEEL, Orange, GCT, GEO and LIBSVM."""

import gzip
import re
from ast import literal_eval

import numpy as np
import pytest
from tables import (
    CLEAN,
    DENSE,
    GENES,
    HEADER,
    LABELS,
    NUMBERS,
    SPARSE,
    assert_holds,
)

from gpfc import GpfcError, read_table

KEEL = HEADER.replace("real", "real[0.0, 9.5]").replace("@data", "@outputs diagnosis\n@data")


@pytest.mark.parametrize(
    "text", [HEADER + DENSE, HEADER + SPARSE, KEEL + DENSE.replace("?", " <null>")]
)
def test_arff_and_keel(text, saved):
    assert_holds(read_table(saved(text, "t.dat")), ids=None)


def test_arff_with_repeated_names_and_left_out_zeros(saved):
    text = "@relation r\n@attribute g real\n@attribute g real\n@attribute c {0,1}\n@data\n"
    X, y = read_table(saved(text + "{1 2}\n{0 3,2 1}"))
    assert (X.to_dict("list"), y.tolist()) == ({"g": [0, 3], "g__2": [2, 0]}, ["0", "1"])
    with pytest.raises(GpfcError, match="row 7 does not give one value to each of 3"):
        read_table(saved(text + "1,2,0\n1,0"))


def test_orange(saved):
    header, rows = CLEAN.replace(",", "\t").split("\n", 1)
    types = "string\tcontinuous\tc\tmale female\td\nmeta\t\t\t\tclass \n"
    assert_holds(read_table(saved(f"{header}\n{types}{rows}", "t.tab")))


def test_gct_with_cls(saved):
    gct = saved("#1.2\n2\t5\n" + GENES, "t.gct")
    for codes in "1 0 1 0 1", "tumour normal tumour normal tumour":
        saved(f"5 2 1\n# normal tumour\n{codes}\n", "t.cls")
        assert_holds(read_table(gct), NUMBERS)
    with pytest.raises(GpfcError, match="has 4 labels for 5 samples"):
        read_table(gct, labels=saved("4 2 1\n# a b\n0 0 1 1", "other.cls"))
    with pytest.raises(GpfcError, match="announces 3 genes"):
        read_table(saved("#1.2\n3\t5\n" + GENES, "t.gct"))
    annotated = GENES.replace("P5\n", "P5\n" + "\t".join(["state", "na", *LABELS]) + "\n")
    assert_holds(read_table(saved("#1.3\n2\t5\t1\t1\n" + annotated, "u.gct"), "state"), NUMBERS)


def test_geo_series_matrix(saved):
    states = "\t".join(f'"disease state: {label}"' for label in LABELS)
    table = GENES.replace("\tabout", "").replace("\ta gene", "").replace("\ta size", "")
    text = f'!Series_title\t"T"\n\n!Sample_characteristics_ch1\t{states}\n' + (
        f"!series_matrix_table_begin\n{table.replace('NA', 'null')}!series_matrix_table_end\n"
    )
    assert_holds(read_table(saved(gzip.compress(text.encode()), "t.gz"), "disease state"), NUMBERS)
    with pytest.raises(GpfcError, match="ends before"):
        read_table(saved(text[:-30]), "disease state")


@pytest.mark.parametrize(
    "rows",
    [
        DENSE.replace(",", "\t"),
        DENSE.replace(",", " "),
        DENSE.replace("\n", " % a comment, with 'quotes\n"),
        DENSE.replace("\n", ", {0.5}\n"),
        SPARSE.replace("}\n", "},{2} % a comment\n").replace("0 ", "0\t"),
        DENSE.split("\n")[0] + "\n" + SPARSE.split("\n", 1)[1],
    ],
    ids=["tabs", "spaces", "comments", "weights", "sparse with weights", "dense and sparse"],
)
def test_arff_as_weka_reads_it(rows, saved, capsys):
    assert_holds(
        read_table(saved(HEADER.replace("normal}", "normal} % the class") + rows)), ids=None
    )
    assert ("have weights" in capsys.readouterr().err) == bool(re.search(r",\s?\{", rows))


def test_a_percent_sign_in_an_arff_name_or_value_is_no_comment(saved):
    text = (
        "@relation r\n@attribute %fat real\n@attribute c {'a % b',50%}\n@data\n1,'a % b'\n3,50%\n"
    )
    assert read_table(saved(text))[1].tolist() == ["a % b", "50%"]


def test_arff_escapes_and_broken_rows(saved):
    header = "@relation r\n@attribute g real\n@attribute c string\n@data\n"
    X, y = read_table(saved(header + "1,'it\\'s\\t5\\%'\n,\"\\u00e9, b\"\n"), "c")
    assert (X.g.isna().tolist(), y.tolist()) == ([False, True], ["it's 5%", "é, b"])
    for row in "1,'a", "1,a'b", "{0 1, 1 a", "{0 1, 2 a}", "{0 1, 1}", "{-1 a}":
        with pytest.raises(GpfcError, match="row 5 does not give one value"):
            read_table(saved(header + row))


def test_keel_features_are_its_inputs(saved):
    text = KEEL.replace("@outputs", "@inputs TP53, Größe\n@outputs") + DENSE
    assert_holds(read_table(saved(text)), NUMBERS, None)
    text = HEADER.replace("@data", "@inputs TP53,Größe,diagnosis\n@data") + DENSE
    assert read_table(saved(text))[1].name == "sex"


@pytest.mark.parametrize("roles", ["\tclass", "\t"])
def test_orange_with_only_lists_of_values_and_a_tilde(roles, saved):
    text = f"size\ty\n1 2\tvery\\ ill well\n{roles}\n1\tvery ill\n~\twell\n2\twell\n"
    X, y = read_table(saved(text, "t.tab"), "y")
    np.testing.assert_array_equal(X["size=1"], [1, np.nan, 0])
    assert y.tolist() == ["very ill", "well", "well"]


def test_cls_codes_out_of_order_get_a_note_whose_advice_works(saved, capsys):
    gct = saved("#1.2\n2\t5\n" + GENES, "t.gct")
    saved("5 2 1\n# tumour normal\n1 0 1 0 1\n", "t.cls")
    read_table(gct)
    advice = re.search(r"out of order.*set `classes`=(.*)\.", capsys.readouterr().err)[1]
    assert_holds(read_table(gct, classes=literal_eval(advice)), NUMBERS)
    capsys.readouterr()
    saved("5 2 1\n# tumour normal\n0 1 0 1 0\n", "t.cls")
    assert_holds(read_table(gct), NUMBERS)
    assert "out of order" not in capsys.readouterr().err


def test_geo_characteristics_do_not_overwrite_each_other(saved):
    lines = [
        "!Sample_title\tfirst\tsecond",
        "!Sample_characteristics_ch1\ttissue: liver\ttissue: lung",
        "!Sample_characteristics_ch1\tfemale\tmale",
        "!Sample_characteristics_ch1\tyoung\told",
        "!Sample_characteristics_ch1\tdose: 1\tdose: 2",
        "!Sample_characteristics_ch2\ttissue: pool\ttissue: pool",
        "!Sample_characteristics_ch2\tdose: 3\tdose: 4",
        "!series_matrix_table_begin\nID_REF\tGSM1\tGSM2\ng\t1\t2\n!series_matrix_table_end\n",
    ]
    path = saved("\n".join(lines))
    for target, labels in {
        "tissue": ["liver", "lung"],
        "tissue_ch2": ["pool", "pool"],
        "characteristics_ch1": ["female", "male"],
        "characteristics_ch1.1": ["young", "old"],
        "dose_ch2": ["3", "4"],
    }.items():
        assert read_table(path, target)[1].tolist() == labels
    with pytest.raises(GpfcError, match="'dose_ch1', 'dose_ch2'"):
        read_table(path, "dose")
    sheet = saved("name,y\nsecond,b\nfirst,a\n", "sheet.csv")
    assert read_table(path, labels=sheet)[1].tolist() == ["a", "b"]


def test_libsvm(saved):
    X, y = read_table(saved("# about\n+1 1:0.5 3:2 # note\n-1\n1 2:-1e1\n", "t.txt"))
    assert X.to_dict("list") == {"x1": [0.5, 0, 0], "x2": [0, 0, -10], "x3": [2, 0, 0]}
    assert y.tolist() == ["+1", "-1", "+1"]
    X, _ = read_table(saved("0 0:7 2:4\n", "new.txt"), columns=["x2", "x3"])
    assert X.to_numpy().tolist() == [[4, 0]]
    with pytest.raises(GpfcError, match="looks like a LIBSVM file"):
        read_table(saved("1,2 1:1\n3 2:1\n"))
