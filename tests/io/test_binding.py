"""Repeated or colliding names are never bound by a guess."""

import pytest

from gpfc import GpfcError, read_table
from gpfc.io.options import Options
from gpfc.io.reading import read, read_new_samples

IN_ROWS = Options(genes_in_rows=True)


@pytest.mark.parametrize("wanted", ["a", "a__1", "a__2"])
def test_a_repeated_name_is_refused_unless_its_columns_are_equal(wanted, saved):
    with pytest.raises(GpfcError, match="Several columns are called 'a'"):
        read_table(saved("a,a,b\n1,2,3\n"), columns=[wanted])
    assert read_table(saved("a,a,b\n1,2,3\n"), columns=["b"])[0].b.tolist() == [3]
    assert read_table(saved("a,a,b\n1,1,3\n"), columns=[wanted])[0][wanted].tolist() == [1]


def test_one_column_is_not_taken_for_one_of_several_in_training(saved):
    trained = read(saved("a,a,b\n1,2,3\n4,6,9\n"), Options(), for_saving=True).X
    assert list(trained.columns) == ["a__1", "a__2", "b"]
    with pytest.raises(GpfcError, match="several were called 'a'"):
        read_table(saved("a,b\n2,3\n"), columns=["a__1"])


def test_repeated_names_that_only_add_to_a_total_are_in_no_doubt(saved):
    table = read_new_samples(saved("a,b,a\n1,2,3\n"), Options(), ["a__1", "a__2", "b"], ["b"])
    assert table.X.sum(axis=1).tolist() == [6]


def test_probes_tell_the_rows_of_a_gene_apart(saved):
    header, rows = "symbol,probe,s1,s2\n", ["A,p1,1,2\n", "A,p2,3,5\n", "B,p3,7,9\n"]
    trained = read(saved(header + "".join(rows)), IN_ROWS, for_saving=True).X
    assert list(trained.columns) == ["A__p1", "A__p2", "B"]
    for new in rows[::-1], rows[1:]:
        X = read_new_samples(saved(header + "".join(new)), IN_ROWS, ["A__p2", "B"]).X
        assert X.equals(trained[["A__p2", "B"]])


def test_a_column_that_is_really_called_like_a_repeat(saved):
    X, y = read_table(saved("a,a,a__2,y,y__2\n1,2,3,u,4\n"), "y", header_row=1)
    assert (list(X.columns), y.tolist()) == (["a", "a__3", "a__2", "y__2"], ["u"])
    assert read_table(saved("a,a,a__2\n1,2,3\n"), columns=["a__2"])[0].a__2.tolist() == [3]


def test_features_of_one_name_from_two_columns(saved):
    with pytest.raises(GpfcError, match="Two columns each make a feature 'a=b=c'"):
        read_table(saved("a,a=b\nb=c,c\nb=c,c\nd,e\n"), header_row=1)
    with pytest.raises(GpfcError, match=r"`ignore`=.'arm'."):
        read_table(saved("arm,arm=x\nx,7\n"), columns=["arm=x"])
