"""A file that cannot be read gets a message whose advice works."""

import gzip
import re
import shlex

import numpy as np
import pytest
from tables import (
    CLEAN,
    GENES,
    HEADER,
    NUMBERS,
    SPARSE,
    assert_holds,
)

from gpfc import GpfcError, read_table
from gpfc.io.options import Options
from gpfc.io.reading import read

AMBIGUOUS = "a;b;y\n1,234;2;x\n5;6;z\n"
LABELLED = GENES + "y\t\ta\ta\tb\tb\tb\n"
MISTAKES = [
    (CLEAN.replace(",7,", ",high,"), {}, "'high' in row 4, column 'Größe' is no finite number"),
    (CLEAN.replace(",7,", ",-Inf,"), {}, "'-Inf' in row 4"),
    (CLEAN.replace("-0.25", "(0.25)"), {}, r"Write values such as '\(0.25\)' as plain numbers"),
    ("a,y\n12%,x\n15%,z\n", {}, "'12%' in row 2"),
    (LABELLED.replace("8.5", "x"), {"genes_in_rows": True}, r"row 3 \('Größe'\), column 'P4'"),
    (LABELLED, {}, "set `genes_in_rows`"),
    (AMBIGUOUS, {}, "'1,234' in row 2, column 'a' could have.*Set `decimal`"),
    (AMBIGUOUS.replace(",", "."), {}, "Set `decimal`"),
    ('a,chr,y\n1.234,"1,2",x\n', {"ignore": "chr"}, "Set `decimal`"),
    (CLEAN.replace("P3,3e-2,", "P3,"), {}, "row 4 has 4 cells, and its header 5"),
    (CLEAN.replace("8.5", "8,5"), {}, "row 5 has 6 cells"),
    (CLEAN.replace("P2", '"P2'), {}, "row 3 cannot be split"),
    ("a,b,c,d,e\n" + CLEAN, {}, "set `header_row`=2"),
    (CLEAN, {"target": "diagnosys"}, "Did you mean 'diagnosis'"),
    (CLEAN.replace("sex", "diagnosis"), {}, "Several columns are called 'diagnosis'"),
    (CLEAN, {"ignore": ["age"]}, "no column 'age' for `ignore`"),
    (CLEAN, {"groups": "sex"}, "1 samples have no group"),
    (CLEAN, {"decimal": ";"}, "`decimal` must be"),
    (CLEAN, {"columns": ["TP53", "BRCA1"]}, "lacks 1 of the 2 columns.*'BRCA1'"),
    ("id,y\nP1,a\nP2,b\n", {}, "None of its columns is a feature"),
    ("a,b,y\n", {}, "no rows of data"),
    ("\n\n", {}, "It is empty"),
    (b"PK\x03\x04\x00\x00\xff\xfe\x00", {}, "It is not text"),
]  # fmt: skip


@pytest.mark.parametrize(("content", "options", "message"), MISTAKES)
def test_a_mistake_is_named(content, options, message, saved):
    target = "diagnosis" if "diagnosis" in str(content) else "y"
    with pytest.raises(GpfcError, match=f"{message}"):
        read_table(saved(content), **{"target": target} | options)


def test_options_settle_what_is_ambiguous(saved):
    assert read_table(saved(AMBIGUOUS), "y", decimal=",")[0].a.tolist() == [1.234, 5]
    assert read_table(saved(AMBIGUOUS), "y", decimal=".")[0].a.tolist() == [1234, 5]
    text = CLEAN.replace(",,f", ",n.d.,f")
    assert_holds(read_table(saved(text), "diagnosis", missing_values="n.d."))
    assert_holds(read_table(saved("a,b,c,d,e\n" + CLEAN), "diagnosis", header_row=2))
    assert_holds(read_table(saved(CLEAN), "diagnosis", ignore="sex"), NUMBERS)
    X, y = read_table(saved("7,1,a\n8,2b,b\n"), "x2", header_row=0, nominal=["x1"], id_column="x0")
    assert (X.to_dict("index")["7"], y.tolist()) == ({"x1=1": 1, "x1=2b": 0}, ["a", "b"])


@pytest.mark.parametrize(
    "suffix",
    [
        "xlsx",
        "parquet",
        "mat",
        "csv.gz",
        "csv.xz",
        "zip",
        "dta",
        "sav",
        "xpt",
        "sas7bdat",
        "rds",
        "RData",
    ],
)
def test_a_file_that_is_not_what_its_name_says(suffix, saved):
    with pytest.raises(GpfcError, match=f"t.{suffix}: It cannot be read"):
        read_table(saved(CLEAN, f"t.{suffix}"))


@pytest.mark.parametrize("text", [CLEAN, HEADER + SPARSE, "#1.2\n2\t5\n" + GENES])
def test_a_damaged_text_gives_a_table_or_a_message(text, saved):
    random, outcomes = np.random.default_rng(0), set()
    for _ in range(100):
        start = random.integers(len(text))
        filler = "".join(random.choice(list(",;\t\n\"'{}@#1.-e "), random.integers(3)))
        try:
            X, _ = read_table(saved(text[:start] + filler + text[start + random.integers(9) :]))
            outcomes.add(bool(np.isinf(X).any(axis=None)))
        except GpfcError:
            outcomes.add("refused")
    assert outcomes == {False, "refused"}


def test_a_refusal_lists_every_bad_column_and_its_advice_works(saved):
    rows = [[f"{row}.{column}" for column in range(14)] for row in range(6)]
    for column in range(14):
        rows[column % 6][column] = ["no sample", "n.d.", "<0.01"][column % 3]
    path = saved("\n".join(map(",".join, [[f"g{n}" for n in range(14)], *rows])))
    with pytest.raises(GpfcError) as error:
        read(path, Options())
    message = str(error.value)
    assert all(f"'g{n}'" in message for n in range(14))
    assert "set --read-limits" in message
    words = shlex.split(re.search(r"--missing-values (.*) \(", message)[1])
    assert sorted(words) == ["n.d.", "no sample"]
    X, _ = read_table(path, missing_values=words, read_limits=True)
    assert (X.isna().sum().sum(), X.g2[2]) == (10, 0.01)


@pytest.mark.parametrize("word", ["<0.01", "< 0.01", "<=0.01", "≤0.01", "<1e-2"])
def test_a_limit_is_never_advised_to_be_missing(word, saved):
    path = saved(f"crp,y\n{word},a\n{word},a\n{word},b\n2.5,b\n")
    with pytest.raises(GpfcError, match="set `read_limits`") as error:
        read_table(path, "y")
    assert "missing_values" not in str(error.value)
    assert read_table(path, "y", read_limits=True)[0].crp.tolist() == [0.01, 0.01, 0.01, 2.5]


@pytest.mark.parametrize(
    "rows", ["5.1,3.5,a\n4.9,3.1,b\n6.2,2.9,a\n", "low,big,a\nlow,small,b\nhigh,big,a\n"]
)
def test_a_file_without_a_header_is_refused(rows, saved):
    with pytest.raises(GpfcError, match="set `header_row`=0"):
        read_table(saved(rows), "class")
    with pytest.raises(GpfcError, match=r"Its first row looks like data.*`header_row`=1"):
        read_table(saved(rows), "a")
    assert len(read_table(saved(rows), "a", header_row=1)[1]) == 2
    assert read_table(saved(rows), "x2", header_row=0)[1].tolist() == ["a", "b", "a"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.h5", b"x", "an HDF5 file"),
        ("t.dat", b"\x89HDF\r\n\x1a\n\0\0", "an HDF5 file"),
        ("t.pkl", b"x", "a pickle"),
        ("t.tar.gz", b"x", "an archive"),
        ("t.json", '[{"a": 1, "y": "x"}]', "JSON"),
        ("t.csv", "<!DOCTYPE html>\n<html>", "a web page"),
        ("t.csv", "version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("t.csv", gzip.compress(b"a,b\n1,2\n"), "End its name in .gz"),
        ("t.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n", "Matrix Market"),
        ("t.vcf", "##fileformat=VCFv4.2\n", "a VCF file"),
        ("t.soft", "^DATABASE = GeoMiame\n", "SOFT"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_known_formats_are_named(name, content, message, saved):
    with pytest.raises(GpfcError, match=message):
        read_table(saved(content, name))
