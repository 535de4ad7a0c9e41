"""Delimited text as people and programs save it."""

import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from tables import (
    CLEAN,
    assert_holds,
)

from gpfc import GpfcError, read_table
from gpfc.io.formats import splitting


def german(text):
    return text.replace(",", ";").replace(".", ",")


AS_SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": german(CLEAN),
    "decimal commas and thousands": german(CLEAN).replace("1200", "1.200"),
    "quoted thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Tumours, 2024\n\n" + CLEAN,
    "padded title": "Tumours,,,,\nExported:,today,,,\n,,,,\n" + CLEAN,
    "separator hint": "sep=;\n" + german(CLEAN),
    "comments": "# made by a, b, c, and d\n" + CLEAN + "# the end\n",
    "footnote": CLEAN + ",,,,\nSource: our lab,,,,\n",
    "empty rows": CLEAN.replace("\nP3", "\n\n,,,,\n \nP3"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "indented table": "".join(f",,{line}\n" for line in CLEAN.splitlines()),
    "spaces": CLEAN.replace(",", " , "),
    "case": CLEAN.replace("male,tumour\nP2", "Male,TUMOUR \nP2"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "question marks": CLEAN.replace(",,", ",?,"),
    "signs": CLEAN.replace("-0.25", "\u22120.25").replace(",4,", ",+4.0,"),
    "write.csv": CLEAN.replace("id,", '"",'),
    "write.table": CLEAN.replace("id,", "").replace(",,", ",NA,").replace(",", " "),
    "other id name": CLEAN.replace("id,", "barcode,"),
}


@pytest.mark.parametrize("content", AS_SAVED.values(), ids=AS_SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(content, saved):
    assert_holds(read_table(saved(content), target="diagnosis"))


def test_compressed_files(saved, tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CLEAN)
    data = CLEAN.encode()
    for path in saved(gzip.compress(data), "t [1].csv.gz"), saved(lzma.compress(data), "t.csv.xz"):
        assert_holds(read_table(path, "diagnosis"))
    assert_holds(read_table(tmp_path / "t.zip", "diagnosis"))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("id,g\nPatient 1,\nPatient 2,2\nPatient 3,3", {}, [np.nan, 2, 3]),
        ("id,g,h\nP 1,1,2\nP 2,,", {}, [1, np.nan]),
        ("g\n1,5\n2,5", {"decimal": ","}, [1.5, 2.5]),
        ("g\n-999.0\n2", {"missing_values": [-999]}, [np.nan, 2]),
        ("gene,s1,s2,s3\ng,1,,3\nh,4,,6", {"genes_in_rows": True}, [1, np.nan, 3]),
        (",name,s1,s2\n0,h,1,2\n1,g,3,4", {"genes_in_rows": True}, [3, 4]),
        ("Geneid,Chr,Start,Strand,Length,s1\ng,1,55,+,900,7", {"genes_in_rows": True}, [7]),
    ],
)
def test_no_new_sample_is_lost_or_made_up(text, options, expected, saved):
    X, _ = read_table(saved(text), columns=pd.Index(["g"]), **options)
    np.testing.assert_array_equal(X.g, expected)


def test_any_names_and_labels_come_back_unchanged_from_utf8(saved):
    random = np.random.default_rng(0)
    blocks = [
        (0x21, 0x7F),
        (0xA1, 0x250),
        (0x370, 0x500),
        (0x2100, 0x2300),
        (0x4E00, 0x5000),
        (0x1F600, 0x1F640),
    ]

    def name(prefix):
        """The prefix keeps names apart, and from being numbers or missing values."""
        low, high = blocks[random.integers(len(blocks))]
        return prefix + "".join(map(chr, random.integers(low, high, random.integers(1, 4))))

    for _ in range(100):
        names, labels = [name("f1-"), name("f2-")], [name("a-"), name("b-")] * 3
        ids = [name(f"s{row}-") for row in range(6)]
        table = pd.DataFrame(random.normal(size=(6, 2)), columns=names)
        text = table.assign(id=ids, y=labels).to_csv(index=False, sep=random.choice([",", "\t"]))
        X, y = read_table(saved(text), "y", verbose=False)
        assert (list(X.columns), list(X.index), list(y)) == (names, ids, labels)
        np.testing.assert_array_equal(X, table)


def test_other_encodings_are_named_by_an_option(saved, capsys):
    path = saved("id,ген,y\nP1,1,да\nP2,2,нет\n".encode("cp1251"))
    X, y = read_table(path, "y", encoding="cp1251")
    assert (list(X.columns), list(y)) == (["ген"], ["да", "нет"])
    read_table(path, "y")
    assert (
        "Decoded as windows-1252. If letters look wrong, set `encoding`" in capsys.readouterr().err
    )
    assert_holds(read_table(saved(CLEAN.encode("utf-16-le")), "diagnosis", encoding="utf-16-le"))


@pytest.mark.parametrize("delimiter", [",", "\t", " "])
@pytest.mark.parametrize("rare", ['"p"', '"a,\tb c"', '"x""y"', '"two\nlines"', '5"', '" p "'])
def test_cutting_gives_what_the_csv_module_gives(delimiter, rare, monkeypatch):
    monkeypatch.setattr(splitting, "_PIECE", 20)
    random = np.random.default_rng(0)
    pieces = ["1.5", "ab", "é", '"q"', rare]
    pieces += [] if delimiter == " " else ["", " pad ", '""', ' "r" ']
    odds = np.array([20, 20, 5, 10] + [1] * (len(pieces) - 4))
    rows = [random.choice(pieces, random.integers(1, 5), p=odds / odds.sum()) for _ in range(300)]
    text = "\n".join(map(delimiter.join, rows))
    plain = splitting.parse_lines(text.split("\n"), delimiter)
    expected = [(line, [cell.strip() for cell in cells]) for line, cells in plain]
    found = splitting.split_rows(text, delimiter)
    assert [(found.lines[row], found[row]) for row in range(len(found))] == [
        (line, cells) for line, cells in expected if any(cells)
    ]


def test_numbers_are_read_to_the_last_bit(saved):
    random = np.random.default_rng(0)
    values = random.normal(size=(200, 3)) * 10.0 ** random.integers(-30, 30, (200, 3))
    table = pd.DataFrame(values, columns=list("abc"))
    for other in "text", "2031-03-01":  # a date looks like a number at first
        X, _ = read_table(saved(table.assign(other=other).to_csv(index=False)), ignore="other")
        np.testing.assert_array_equal(X, values)


def test_tabs_and_spaces_together(saved):
    for text in "g\ta b c\nx 1 2 3\ny 4 5 6\n", "g\ta b c\nx\t1 2 3\ny\t4 5 6\n":
        X, _ = read_table(saved(text), genes_in_rows=True)
        assert X.to_dict("index") == {
            "a": {"x": 1, "y": 4},
            "b": {"x": 2, "y": 5},
            "c": {"x": 3, "y": 6},
        }
    with pytest.raises(GpfcError, match="mixed separators: commas in row 1, and tabs below"):
        read_table(saved("g,a,b\nx\t1\t2\ny\t4\t5\nz\t6\t7\n"), genes_in_rows=True)
