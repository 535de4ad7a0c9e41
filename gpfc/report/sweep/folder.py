"""One results folder, opened for a report. Only its scores are held in memory."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpfc.compiled import Ints
from gpfc.errors import GpfcError
from gpfc.results.reading import read_configs, read_plan
from gpfc.results.schema import CLASSIFIER, KEY, with_classifier_ids
from gpfc.results.tables import StoredTables


class Stretches(NamedTuple):
    """A table's consecutive rows that agree in some columns."""

    firsts: pd.DataFrame  # those columns, in the first row of each stretch
    lengths: Ints


def stretches(table: pa.Table, columns: Sequence[str]) -> Stretches:
    """Find the stretches of a sorted table, which is much faster than grouping it."""
    starts = np.arange(len(table)) == 0
    for name in columns:
        column = table[name].fill_null("") if table[name].null_count else table[name]
        starts[1:] |= pc.not_equal(column[1:], column[:-1]).to_numpy()
    positions = np.flatnonzero(starts)
    firsts = table.select(columns).take(positions).to_pandas()
    return Stretches(firsts, np.diff(positions, append=len(table)))


class Folder:
    """The runs of a folder are numbered by the rows of `runs`, which holds their keys.

    `only` limits it to some runs and classifiers. Its columns are the key and `classifier`.
    """

    def __init__(
        self, path: Path, label: str, stored: StoredTables, only: pd.DataFrame | None = None
    ) -> None:
        self.path, self.label, self._stored = path, label, stored
        scores = stored.table("scores")
        self.plan = read_plan(path)
        self.configs = read_configs(path, scores)
        if only is not None:
            found = with_classifier_ids(scores.select([*KEY, *CLASSIFIER]).to_pandas())
            scores = scores.take(found.reset_index().merge(only)["index"].to_numpy())
        self._may_have_other_runs = only is not None or not self.plan.empty
        self.runs, lengths = stretches(scores, KEY)
        self.require("configs folder", self.runs.config.isin(self.configs))
        self._keys = pd.MultiIndex.from_frame(self.runs)
        self.scores = with_classifier_ids(scores.drop_columns(KEY).to_pandas())
        self.scores["run"] = np.repeat(self.runs.index, lengths)

    def parts(
        self, name: str, columns: Sequence[str], within: Sequence[str] = ()
    ) -> Iterator[tuple[pa.Table, Stretches]]:
        """Yield a table in parts of whole runs, with its stretches of one run and one `within`.

        Their `run` is its number, or -1 for a run that is left out, or that finished after the
        scores were read.
        """
        for part in self._stored.parts(name, list(columns)):
            if len(part):
                firsts, lengths = stretches(part, [*KEY, *within])
                numbers = self._keys.get_indexer(pd.MultiIndex.from_frame(firsts[KEY]))
                self.require("scores.parquet", (numbers >= 0) | self._may_have_other_runs)
                yield part, Stretches(firsts[list(within)].assign(run=numbers), lengths)

    def require(self, what: str, present: pd.Series | np.ndarray) -> None:
        if not present.all():
            raise GpfcError(
                f"The {what} of {self.path} is gone, or lacks some runs. Restore it, or run the "
                "sweep again to make what it held."
            )

    def progress(self) -> dict[str, str | int]:
        """Count the runs that an unfinished sweep plans, and those that it still lacks."""
        if self.plan.empty:
            return {"folder": self.label, "planned": 0, "missing": 0}
        scored = self.scores[["run", "classifier"]].drop_duplicates().join(self.runs, on="run")
        found = self.plan.merge(scored, how="left")
        return {
            "folder": self.label,
            "planned": len(found[KEY].drop_duplicates()),
            "missing": len(found.loc[found.run.isna(), KEY].drop_duplicates()),
        }
