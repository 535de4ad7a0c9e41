"""Stepwise selection: terms enter while they pay their cost, and leave once they no longer do."""

from collections.abc import Iterator, Sequence

import numpy as np

from gpfc.compiled import Floats
from gpfc.gp.evolution.search import Search
from gpfc.methods.base.search_builder import SearchBuilder
from gpfc.methods.boosted import terms
from gpfc.methods.boosted.additive import AdditiveModel
from gpfc.methods.boosted.costs import Costs
from gpfc.methods.boosted.proposals import Proposals
from gpfc.methods.boosted.terms import Tree, columns_in

SEARCHES_PER_FORMULA = 3
_PATIENCE = 2  # searches in a row that may fail before a class is done
_FITS_PER_SEARCH = 2
_COLUMNS_PER_SEARCH = 40
_CLASS_COST = 1.0  # of a term's weight for each class beyond two


class Stepwise:
    """Grows `model` within a `budget` of columns. Every search considers the trees in `seeds`.

    While it grows, costs are multiplied by `discount`. That gives a doubtful term the chance to be
    refined into a good one. In the end, every term must pay its full cost.
    """

    def __init__(
        self,
        builder: SearchBuilder,
        model: AdditiveModel,
        budget: int,
        seeds: Sequence[Tree],
        discount: float = 1.0,
    ) -> None:
        self.model, self._builder, self._budget, self._seeds = model, builder, budget, seeds
        self._max_terms = builder.settings["max_formulas"]
        free = frozenset([terms.ZERO, terms.ONE, *(tree[-1] for tree in model.table.positives)])
        n_columns, parsimony = len(builder.columns), builder.settings["parsimony"]
        self._current_costs = Costs.of(n_columns, discount * parsimony, free)
        self._full_costs = Costs.of(n_columns, parsimony, free)
        self._weights_cost = _CLASS_COST * max(0, len(model.regression.coefficients) - 2)
        self._tried: set[Tree] = set()
        self._last_refined: dict[Tree, int] = {}

    def __iter__(self) -> Iterator[Search]:
        """Each search is for the class that gained most from its last one."""
        gains = np.full(len(self.model.regression.coefficients), np.inf)
        failures = np.zeros(len(gains))
        for number in range(SEARCHES_PER_FORMULA * self._max_terms):
            if failures.min() >= _PATIENCE:
                break
            label = int(np.where(failures < _PATIENCE, gains, -np.inf).argmax())
            candidates = yield from self._proposals(label).new_terms(self._seeds)
            gains[label] = self._add_one_of(candidates)
            failures[label] = 0 if gains[label] else failures[label] + 1
            for _ in range(bool(self.model.found) + bool(gains[label])):
                self._refine(
                    min(self.model.found, key=lambda t: self._last_refined.get(t, -1)), number
                )
        self._current_costs = self._full_costs
        self.model = self._pruned(self.model)

    def description_length(self) -> float:
        """Return the loss plus what the found terms cost, a cautious estimate of the test loss."""
        return self.model.loss + self.term_costs(self.model).sum()

    def term_costs(self, model: AdditiveModel) -> Floats:
        return np.array([self._cost(tree, model) for tree in model.found])

    def _costs(self, model: AdditiveModel, excepted: Tree | None) -> Costs:
        return self._current_costs.beside([tree for tree in model.found if tree != excepted])

    def _cost(self, tree: Tree, model: AdditiveModel) -> float:
        return self._costs(model, tree)(tree) + self._weights_cost

    def _proposals(self, label: int, replaced: Tree | None = None) -> Proposals:
        """They read a random choice of columns, which favours those that have shown some use."""
        model, used = self.model, columns_in(self.model.found)
        columns = np.arange(len(model.table.features))
        columns = np.array(sorted(used)) if len(used) >= self._budget else columns
        strong = [
            t for t, wald in zip(model.terms, model.wald_statistics(), strict=True) if wald > 4
        ]
        draws = self._builder.random.random_sample(len(columns))
        draws[np.isin(columns, [*used, *columns_in([*strong, *self._seeds])])] /= 4
        chosen = columns[np.argsort(draws, kind="stable")[:_COLUMNS_PER_SEARCH]].tolist()
        place = None if replaced is None else model.terms.index(replaced)
        return Proposals(self._builder, model, label, self._costs(model, replaced), chosen, place)

    def _is_new_and_affordable(self, tree: Tree) -> bool:
        found = self.model.found
        return tree not in found and len(columns_in([tree, *found])) <= self._budget

    def _add_one_of(self, trees: list[Tree]) -> float:
        """Add the first tree that pays its cost, and return by how much it does, or else 0."""
        trees = [t for t in trees if t not in self._tried and self._is_new_and_affordable(t)]
        for tree in trees[:_FITS_PER_SEARCH]:
            self._tried.add(tree)
            larger = self.model.with_term(tree)
            gain = self.model.loss - larger.loss - self._cost(tree, self.model)
            if gain > 0:
                self.model = self._within_budget(self._pruned(larger))
                return gain if tree in self.model.found else 0.0
        return 0.0

    def _refine(self, tree: Tree, number: int) -> None:
        """Replace a term by a better relative, for the class that depends on it most."""
        model, costs = self.model, self._costs(self.model, tree)
        label = int(model.regression.wald_statistics()[:, 1 + model.terms.index(tree)].argmax())
        better = self._proposals(label, tree).refined(tree)
        self._last_refined[tree] = self._last_refined[better] = number
        if self._is_new_and_affordable(better):
            changed = model.with_term(better, in_place_of=tree)
            if changed is not model and changed.loss + costs(better) < model.loss + costs(tree) - 1:
                self.model = self._within_budget(self._pruned(changed))

    def _pruned(self, model: AdditiveModel) -> AdditiveModel:
        """Remove the found terms that the others have made unnecessary, or that are too many."""
        while model.found:
            costs = self.term_costs(model)
            margins = model.wald_statistics()[len(model.panel) :] - costs
            weakest, is_full = int(margins.argmin()), len(model.found) > self._max_terms
            if margins[weakest] > 0 and not is_full:
                break
            smaller = model.without([len(model.panel) + weakest])
            if smaller.loss - model.loss > costs[weakest] and not is_full:
                break
            model = smaller
        return model

    def _within_budget(self, model: AdditiveModel) -> AdditiveModel:
        """Remove the weakest columns of the panel, to make room for those of the found terms."""
        excess, used = len(columns_in(model.terms)) - self._budget, columns_in(model.found)
        if excess <= 0:
            return model
        order = np.argsort(model.wald_statistics()[: len(model.panel)], kind="stable").tolist()
        return model.without([k for k in order if model.panel[k][-1] not in used][:excess])
