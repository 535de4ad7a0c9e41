"""The model that BoostedGPFC grows: a logistic regression on terms, each of which is a tree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gpfc.compiled import Floats
from gpfc.methods.boosted.regression import Regression
from gpfc.methods.boosted.score_test import squared_scales
from gpfc.methods.boosted.table import WorkingColumns
from gpfc.methods.boosted.terms import Tree

TERM_PENALTY = 0.05  # on a found term's weights, in units of its squared scale
_TINY = 1e-300


@dataclass(frozen=True)
class AdditiveModel:
    """The first terms are the panel: single columns, whose weights are shrunk strongly.

    The others were found by search. They had to show evidence, and are hardly shrunk until the end.
    """

    table: WorkingColumns
    regression: Regression  # its feature k + 1 is term k
    panel: tuple[Tree, ...] = ()
    found: tuple[Tree, ...] = ()

    @property
    def terms(self) -> tuple[Tree, ...]:
        return self.panel + self.found

    @property
    def loss(self) -> float:
        return self.regression.loss

    def wald_statistics(self) -> Floats:
        """Estimate how much the loss would rise without each term."""
        return self.regression.wald_statistics().sum(axis=0)[1:]

    def with_panel(
        self, columns: Sequence[int], penalty: Floats | float, least_variance: float
    ) -> Self:
        """Give a model that has no terms its panel. The penalty is on standardised weights."""
        panel = tuple(map(self.table.squashed, columns))
        values = self.table.values(panel)
        penalties = penalty * np.maximum(values.var(axis=1), least_variance)
        return replace(
            self, regression=self.regression.extended(values, penalties).fitted(), panel=panel
        )

    def with_term(self, tree: Tree, in_place_of: Tree | None = None) -> Self:
        """Return the model with a found term, or unchanged if that is constant or overflows."""
        values = self.table.values([tree])
        penalties = TERM_PENALTY * squared_scales(values)
        if not np.isfinite(penalties).all():
            return self
        regression = self.regression.extended(values, penalties)
        larger = replace(self, regression=regression, found=(*self.found, tree))
        gone = [k for k, term in enumerate(self.terms) if term in (tree, in_place_of)]
        return larger.without(gone) if gone else replace(larger, regression=regression.fitted())

    def without(self, places: Sequence[int]) -> Self:
        """Return the model without the terms at some places, fitted again."""
        return replace(
            self,
            regression=self.regression.without(np.add(places, 1)).fitted(),
            panel=tuple(tree for k, tree in enumerate(self.panel) if k not in places),
            found=tuple(t for k, t in enumerate(self.found, len(self.panel)) if k not in places),
        )

    def shrunk(self, costs: Floats) -> Self:
        """Shrink each found term by the share of its evidence that it may owe to chance.

        A term that won a search looks better than it is, by a part of its cost. As in Breiman's
        garrote, a term that barely pays keeps half of its weight, and a strong one nearly all.
        """
        regression, first = self.regression, len(self.panel)
        wald = self.wald_statistics()[first:]
        # Wald's statistic is far too low for a term that separates classes.
        rises = [self.without([place]).loss - self.loss for place in range(first, len(self.terms))]
        kept = 1 - costs / np.maximum(np.maximum(wald, rises), costs + _TINY) / 2
        squares = np.square(regression.coefficients[:, 1 + first :]).sum(axis=0)
        added = np.pad(wald / squares.clip(_TINY) * (1 / kept - 1), (1 + first, 0))
        regression = replace(regression, penalties=regression.penalties + added)
        return replace(self, regression=regression.fitted())
