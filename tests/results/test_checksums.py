"""Flipped bits in a results folder. The slow test flips a thousand."""

import random
import re
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from gpfc import GpfcError, read_results
from gpfc.results.documents import read_descriptions
from gpfc.results.reading import read_plan
from gpfc.results.schema import DESCRIBED, RunKey
from gpfc.results.status import StatusFile, SweepStatus, read_status
from gpfc.results.writing import Writer, writing

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def folder(tmp_path):
    """A folder with every kind of file, as a killed sweep leaves it."""
    folder = shutil.copytree(STORED / "results_2", tmp_path / "results")
    key, writer = RunKey("t", "m", "none", 0.0, False, 0, "0123456789ab", 0, 0), Writer(folder)
    writer.set_plan([(key, ["knn"])])
    writer.add_run(key, {"scores": [{"feature_set": "full", "classifier": "knn", "accuracy": 0.5}]})
    StatusFile(folder, 0).write(SweepStatus(1, 0))
    return folder


def read_everything(folder):
    read_plan(folder)
    read_status(folder)
    for kind in DESCRIBED:
        read_descriptions(folder, kind)
    read_results(folder)


def assert_flip_is_named(folder, file, bit):
    content = bytearray(original := file.read_bytes())
    content[bit // 8] ^= 1 << bit % 8
    file.write_bytes(content)
    with pytest.raises(GpfcError, match=re.escape(str(file))):
        read_everything(folder)
    file.write_bytes(original)


@pytest.mark.parametrize("n_flips", [60, pytest.param(1000, marks=pytest.mark.slow)])
def test_every_flipped_bit_is_an_error_that_names_the_file(n_flips, folder):
    read_everything(folder)
    files, draws = sorted(folder.rglob("*.*")), random.Random(n_flips)
    files = [file for file in files if file.stat().st_size]
    for flip in range(n_flips):
        file = files[flip % len(files)]
        assert_flip_is_named(folder, file, draws.randrange(8 * file.stat().st_size))


@pytest.mark.parametrize(
    ("name", "mark"),
    [("scores.parquet", b"gpfc_sha256"), ("pending/plan.json", b'version": 3, "sha256')],
)
def test_a_flip_cannot_switch_the_checksum_off(name, mark, folder):
    start = (folder / name).read_bytes().index(mark)
    for bit in range(8 * start, 8 * (start + len(mark) + 3)):
        assert_flip_is_named(folder, folder / name, bit)


def test_a_table_that_another_program_has_rewritten_is_refused_and_kept(folder):
    file = folder / "scores.parquet"
    pq.write_table(pq.read_table(file).slice(1), file)
    before = file.read_bytes()
    with pytest.raises(GpfcError, match="damaged or edited"), writing(folder):
        pass
    assert file.read_bytes() == before
