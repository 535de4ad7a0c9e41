"""Raw sequencing counts are told from other whole numbers."""

import numpy as np
import pandas as pd
import pytest

from gpfc.io.counts import ready_to_normalize, sequencing_counts

Y = np.arange(40) % 2


def reads(random, n_genes, mean=3.0, spread=2.0, depths=None):
    depths = random.lognormal(0, 0.5, 40) if depths is None else depths
    expected = np.outer(depths, random.lognormal(mean, spread, n_genes))
    return random.poisson(expected * random.gamma(5, 0.2, expected.shape))


def intensities(random, brightness=0.15):
    logs = random.normal(6, 1.3, 300) + random.normal(0, 0.4, (40, 300))
    return np.exp(logs + random.normal(0, brightness, (40, 1))).round()


COUNTS = {
    "RNA": lambda r: reads(r, 300),
    "of one depth": lambda r: reads(r, 300, depths=np.ones(40)),
    "sparse": lambda r: reads(r, 300, mean=-2),
    "only abundant genes": lambda r: reads(r, 60, 5.5, 0.7, depths=1 + Y),
    "a few genes": lambda r: r.poisson(np.outer(1 + Y, r.uniform(50, 600, 12))),
    "estimated": lambda r: reads(r, 300) * np.where(r.random((40, 300)) < 0.5, 1, 0.917),
    "all estimated": lambda r: reads(r, 300) * r.uniform(0.9, 1.1, (40, 300)),
}
OTHERS = {
    "intensities": intensities,
    "intensities less a background": lambda r: intensities(r) - 100,
    "intensities cut off at zero": lambda r: (intensities(r) - 100).clip(0),
    "peak areas": lambda r: 1_000 * intensities(r, 0.5) * (r.random((40, 300)) < 0.8),
    "genotypes": lambda r: r.binomial(2, r.uniform(0.05, 0.5, 300), (40, 300)),
    "answers": lambda r: r.integers(1, 8, (40, 80)),
    "pixels": lambda r: reads(r, 300).clip(0, 255),
    "per million": lambda r: 1e6 * (counts := reads(r, 300)) / counts.sum(axis=1, keepdims=True),
    "logarithms": lambda r: np.log2(1 + reads(r, 300)),
    "sizes": lambda r: (
        np.outer(1 + Y, r.uniform(50, 900, 14)) * r.normal(1, 0.2, (40, 14))
    ).round(),
}


@pytest.mark.parametrize("kind", COUNTS | OTHERS)
def test_only_counts_are_taken_for_counts(kind, for_folds, random):
    table = for_folds(pd.DataFrame((COUNTS | OTHERS)[kind](random)).add_prefix("g").assign(y=Y))
    assert (sequencing_counts(table) is not None) == (kind in COUNTS)


def test_covariates_beside_the_counts_and_a_sample_without_a_read(for_folds, random):
    rows = pd.DataFrame(reads(random, 100, depths=(1 + Y) * (np.arange(40) != 6))).add_prefix("g")
    others = {"age": random.integers(20, 80, 40), "CRP": random.random(40), "children": Y // 2}
    table = for_folds(rows.assign(**others, sex=random.choice(["f", "m"], 40), y=Y))
    counts = sequencing_counts(table)
    assert counts.depth_tells_class
    ready = ready_to_normalize(table, counts)
    assert (ready.covariates, len(ready.X), len(ready.y)) == ([*others], 39, 39)
    assert ready.read_log[-1] == "Left out the samples with only zeros (1): 7."
