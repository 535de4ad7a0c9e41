"""Features from the labels file, or from a format's annotations of the samples."""

import numpy as np
import pytest
from tables import GENES, IDS, LABELS, NUMBERS, assert_holds

from gpfc import GpfcError, read_table
from gpfc.io.options import Options
from gpfc.io.reading import read, read_new_samples

SHEET = """\
sample,age,sex,site,y
P5,55,m,1,tumour
P4,NA,f,1,normal
P3,33,f,2,tumour
P2,22,m,1,normal
P1,11,m,1,tumour
"""
COVARIATES = {"age": [11, 22, 33, np.nan, 55], "sex=f": [0, 0, 1, 1, 0], "sex=m": [1, 1, 0, 0, 1]}


@pytest.fixture
def options(saved):
    labels = saved(SHEET, "sheet.csv")
    return lambda **more: Options.checked(**{"labels": labels, "genes_in_rows": True} | more)


def test_covariates_follow_the_tables_own_features(saved, options):
    table = read(saved(GENES), options(target="y", covariates=["Age", "sex", "TP53"]))
    assert_holds((table.X, table.y), NUMBERS | COVARIATES)
    assert table.covariates == [*COVARIATES, "TP53"]
    assert table.X.attrs["categories"] == {"sex": ["f", "m"]}
    table = read(saved(GENES), options(covariates=["age", "sex", "site"], nominal="site"))
    assert (table.y.name, table.covariates[-2:]) == ("y", ["site=1", "site=2"])


def test_a_covariate_is_never_dropped(saved, options):
    path = saved("batch_id,dose,empty,g,y\n7,1,,0.5,a\n9,1,,1.5,b\n")
    table = read(path, Options(target="y", covariates=["batch_id", "dose"]), for_saving=True)
    assert list(table.X.columns) == ["batch_id", "dose", "g"]
    for name, message in ("empty", r"cannot be features: 'empty' \(empty"), ("y", "is the target"):
        with pytest.raises(GpfcError, match=message):
            read_table(path, "y", covariates=name)


def test_a_model_finds_its_covariates_in_a_file_without_labels(saved, options):
    ages = saved("sample,age\nP2,22\nP1,11\nP3,33\nP5,55\n", "ages.csv")
    expected = {"age": COVARIATES["age"], "TP53": NUMBERS["TP53"]}
    new = read_new_samples(saved(GENES), options(labels=ages, target="y"), list(expected))
    X, y = read_table(saved(GENES), labels=ages, genes_in_rows=True, columns=list(expected))
    for found in new.X, X:
        assert (list(found.columns), list(found.index), y) == (list(expected), IDS, None)
        np.testing.assert_array_equal(found.T, list(expected.values()))
    with pytest.raises(GpfcError, match=r"lacks 1 of the 2 columns.*--labels"):
        read_new_samples(saved(GENES), options(labels=None), list(expected))


def test_a_model_is_evaluated_on_the_formats_own_labels(saved):
    saved("5 2 1\n# tumour normal\n0 1 0 1 0\n", "t.cls")
    gct = saved("#1.2\n2\t5\n" + GENES, "t.gct")
    assert read(gct, Options(), ["TP53"], needs_labels=True).y.tolist() == LABELS
    assert read(gct, Options(), ["TP53"]).y is None
