"""What a sweep does about counts, and about a test file that is not independent."""

import numpy as np
import pandas as pd
import pytest
from tables import DEFAULTS

from gpfc import GpfcError
from gpfc.experiment.data_sources import Reading, Source, load_sources
from gpfc.io.options import Options


@pytest.fixture
def load(tmp_path):
    def load_tables(training, test=None, normalize=None, **options):
        paths = tmp_path / "training.csv", None if test is None else tmp_path / "test.csv"
        training.to_csv(paths[0], index=False)
        if test is not None:
            test.to_csv(paths[1], index=False)
        reading = Reading(Options(target="status", **options), paths[1], normalize)
        source = Source(None, paths[:1], reading=reading)
        return load_sources([source], [], [])[source][0].data

    return load_tables


def test_counts_whose_depth_tells_the_class_need_a_choice_that_reaches_the_test_file(load):
    counts = pd.read_table(DEFAULTS / "depth_only.tsv", index_col=0).T
    table = counts.assign(status=["normal", "tumour"] * 12)
    with pytest.raises(GpfcError, match=r"Set dataset\.normalize=cpm"):
        load(table)
    assert load(table.assign(status=["normal"] * 12 + ["tumour"] * 12)).X.max().max() > 1_000
    assert len({load(table, normalize=n).digest for n in ("none", "cpm", "clr", "rank")}) == 4
    table.iloc[-1, :-1] = 0
    X = load(table[:16], table[16:], "cpm").X
    np.testing.assert_allclose(np.expm1(X[:-1]).sum(axis=1), 1e6)
    np.testing.assert_allclose(X.iloc[-1], X[:16].mean())


@pytest.mark.parametrize(
    ("name", "shared"),
    [("repeats.csv", "subjects in 'patient_id'"), ("duplicates.csv", "identical")],
)
def test_a_test_file_must_not_share_subjects_or_rows(name, shared, load):
    table = pd.read_csv(DEFAULTS / name).sort_values("g0")
    assert load(table).groups.max() + 1 in (30, 40)
    with pytest.raises(GpfcError, match=f"{shared}.*set dataset.groups=none"):
        load(table[::2], table[1::2])
    assert load(table[::2], table[1::2], groups="none").n_test_rows == len(table) / 2


def test_a_test_file_of_other_subjects_is_taken(load):
    table = pd.read_csv(DEFAULTS / "repeats.csv")
    assert load(table[:80], table[80:]).n_test_rows == 40


def test_an_unseen_category_is_a_gap_where_training_has_gaps(load):
    table = pd.DataFrame({"x": [1, None, 3, 4, 5, 6], "arm": [*"abaacb"], "status": [*"uvuvuv"]})
    X = load(table[:4], table[4:]).X
    np.testing.assert_array_equal(X[4:], [[5, np.nan, np.nan], [6, 0, 1]])
