"""C4.5 for many small, complete tables that share their labels and their splits.

It makes the same trees as the general version. With no gaps every weight is 1, so a node's
samples are a bit mask, a class count is an AND and a popcount, and entropies and leaf costs
are looked up. Held-out samples ride along in each mask, and are masked out of the counts.
"""

from typing import NamedTuple

import numpy as np

from gpfc.compiled import Floats, Ints, Words, allocating_kernel, helper, kernel
from gpfc.learners.c45 import rules
from gpfc.learners.c45.masks import (
    Layout,
    Levels,
    find_levels,
    layout_of,
    mask_of,
    popcount,
    room_for_levels,
)
from gpfc.learners.c45.rules import LEAF, TIE


class Tables(NamedTuple):
    x_log_x: Floats
    log2: Floats
    leaf_cost: Floats  # [rows, errors]


class Tree(NamedTuple):
    left: Ints
    level: Ints  # the samples up to this level go left
    samples: Words  # [node, word]
    rows: Ints
    majority: Ints
    errors: Floats
    cost: Floats
    stack: Ints


class Cuts(NamedTuple):
    """One node's counts at every level, and each feature's best cut."""

    rows_up_to: Ints
    class_rows_up_to: Ints
    class_terms: Floats  # the sum of x_log_x over both sides and all classes
    gain: Floats
    ratio: Floats
    below: Ints  # the levels next to the best cut that the node holds
    above: Ints


class Work(NamedTuple):
    layout: Layout
    tables: Tables
    levels: Levels
    tree: Tree
    cuts: Cuts


class MaskedSplits:
    """Cross-validates C4.5, where `held_out[split, sample]` marks the samples to predict."""

    def __init__(self, labels: Ints, held_out: np.ndarray) -> None:
        self._layout = layout_of(labels)
        self._training = np.array([mask_of(~split, self._layout) for split in held_out])
        self._all = mask_of(np.ones(len(labels), dtype=bool), self._layout)
        self._tables = _tabulate(len(labels))

    def hits(self, outputs: Floats) -> Ints:
        """Right predictions by table, split and class, for `outputs[table, feature, sample]`."""
        n_tables, n_features, n_samples = outputs.shape
        n_classes, n_words = len(self._layout.first_word) - 1, self._layout.first_word[-1]
        n_nodes, n_levels = n_samples + 2, n_features * n_samples
        left, level, rows, majority = np.empty((4, n_nodes), dtype=np.int64)
        samples = np.empty((n_nodes, n_words), dtype=np.uint64)
        samples[0] = self._all
        errors, cost = np.empty((2, n_nodes))
        stack = np.empty(3 * n_nodes, dtype=np.int64)
        rows_up_to, class_rows_up_to = np.zeros((2, n_levels), dtype=np.int64)
        gain, ratio = np.empty((2, n_features))
        below, above = np.empty((2, n_features), dtype=np.int64)
        work = Work(
            self._layout,
            self._tables,
            room_for_levels(n_features, self._layout),
            Tree(left, level, samples, rows, majority, errors, cost, stack),
            Cuts(rows_up_to, class_rows_up_to, np.empty(n_levels), gain, ratio, below, above),
        )
        hits = np.zeros((n_tables, len(self._training), n_classes), dtype=np.int64)
        _cross_validate(outputs, self._training, work, hits)
        return hits


@allocating_kernel
def _tabulate(n_samples: int) -> Tables:
    size = n_samples + 1
    tables = Tables(np.zeros(size), np.zeros(size), np.zeros((size, size)))
    for rows in range(1, size):
        tables.x_log_x[rows], tables.log2[rows] = rules.x_log_x(float(rows)), np.log2(rows)
        for errors in range(rows):
            tables.leaf_cost[rows, errors] = rules.leaf_cost(float(rows), float(errors))
    return tables


@helper
def _class_rows(samples: Words, training: Words, label: int, first_word: Ints) -> int:
    word = first_word[label]
    rows = popcount(samples[word] & training[word])
    while word + 1 < first_word[label + 1]:
        word += 1
        rows += popcount(samples[word] & training[word])
    return rows


@helper
def _count(node: int, training: Words, first_word: Ints, tree: Tree) -> None:
    """Set a node's rows, majority class and errors as a leaf."""
    rows, most, majority = 0, -1, 0
    for label in range(len(first_word) - 1):
        count = _class_rows(tree.samples[node], training, label, first_word)
        rows += count
        if count > most:
            most, majority = count, label
    tree.rows[node], tree.majority[node], tree.errors[node] = rows, majority, rows - most


@helper
def _send_down(node: int, up_to: Words, tree: Tree) -> None:
    left, level = tree.left[node], tree.level[node]
    for word in range(len(up_to)):
        tree.samples[left, word] = tree.samples[node, word] & up_to[word, level]
        tree.samples[left + 1, word] = tree.samples[node, word] & ~up_to[word, level]


@helper
def _count_cuts(samples: Words, training: Words, work: Work) -> float:
    """Fill the counts at every level, and return the node's own sum of x_log_x over classes."""
    first_word, up_to, x_log_x = work.layout.first_word, work.levels.up_to, work.tables.x_log_x
    rows_up_to, class_rows_up_to, class_terms = work.cuts[:3]
    n_levels = work.levels.first[-1]
    for level in range(n_levels):
        rows_up_to[level], class_terms[level] = 0, 0.0
    node_terms = 0.0
    for label in range(len(first_word) - 1):
        class_rows = _class_rows(samples, training, label, first_word)
        if class_rows == 0:
            continue
        node_terms += x_log_x[class_rows]
        last_word = first_word[label + 1] - 1
        for word in range(first_word[label], last_word):
            mask = samples[word] & training[word]
            for level in range(n_levels):
                class_rows_up_to[level] += popcount(up_to[word, level] & mask)
        mask = samples[last_word] & training[last_word]
        for level in range(n_levels):
            left = class_rows_up_to[level] + popcount(up_to[last_word, level] & mask)
            class_rows_up_to[level] = 0
            rows_up_to[level] += left
            # Unsigned indices spare the test for a negative one.
            class_terms[level] += x_log_x[np.uint64(left)] + x_log_x[np.uint64(class_rows - left)]
    return node_terms


@helper
def _best_cut(feature: int, rows: int, node_terms: float, work: Work) -> None:
    """Set a feature's corrected gain, its gain ratio, and the levels next to its cut."""
    cuts, value, x_log_x = work.cuts, work.levels.value, work.tables.x_log_x
    least = int(np.ceil(rules.least_side(float(rows), len(work.layout.first_word) - 1)))
    before, tie = x_log_x[rows] - node_terms, TIE * rows  # gains are kept multiplied by rows
    candidates, best_gain, best_below, best_above = 0, 0.0, 0, 0
    previous, left = 0, 0
    for level in range(work.levels.first[feature], work.levels.first[feature + 1]):
        if cuts.rows_up_to[level] == left:
            continue
        if left >= least and value[previous] + rules.LEAST_GAP < value[level]:
            candidates += 1
            gain = before - (x_log_x[left] + x_log_x[rows - left] - cuts.class_terms[previous])
            if gain > best_gain + tie:
                best_gain, best_below, best_above = gain, previous, level
        previous, left = level, cuts.rows_up_to[level]
        if rows - left < least:
            break
    gain, left = best_gain - work.tables.log2[candidates], cuts.rows_up_to[best_below]
    cuts.gain[feature] = gain / rows
    cuts.ratio[feature] = gain / (x_log_x[rows] - x_log_x[left] - x_log_x[rows - left])
    cuts.below[feature], cuts.above[feature] = best_below, best_above


@helper
def _threshold_level(below: int, above: int, training: Words, levels: Levels) -> int:
    """The highest level up to the cut's midpoint that any training sample has."""
    bound = rules.threshold_bound(levels.value[below], levels.value[above])
    for level in range(above - 1, below, -1):
        if levels.value[level] <= bound:
            for word in range(len(training)):
                if (levels.up_to[word, level] ^ levels.up_to[word, level - 1]) & training[word]:
                    return level
    return below


@helper
def _grow(training: Words, work: Work) -> int:
    tree, cuts = work.tree, work.cuts
    node, n_nodes = -1, 1
    while node + 1 < n_nodes:
        node += 1
        tree.left[node] = LEAF
        _count(node, training, work.layout.first_word, tree)
        if tree.rows[node] < 2 * rules.LEAST_LEAF or tree.errors[node] == 0:
            continue
        node_terms = _count_cuts(tree.samples[node], training, work)
        for feature in range(len(cuts.gain)):
            _best_cut(feature, tree.rows[node], node_terms, work)
        best = rules.choose_feature(cuts.gain, cuts.ratio)
        if best >= 0:
            tree.left[node] = n_nodes
            tree.level[node] = _threshold_level(
                cuts.below[best], cuts.above[best], training, work.levels
            )
            _send_down(node, work.levels.up_to, tree)
            n_nodes += 2
    return n_nodes


@helper
def _cost_as_leaf(node: int, work: Work) -> float:
    return work.tables.leaf_cost[work.tree.rows[node], int(work.tree.errors[node])]


@helper
def _cost_given(root: int, node: int, training: Words, stack: Ints, work: Work) -> float:
    """The cost of the subtree at `root` given the samples of `node`, which it then keeps."""
    tree = work.tree
    for word in range(len(training)):
        tree.samples[root, word] = tree.samples[node, word]
    cost, top = 0.0, 0
    stack[0] = root
    while top >= 0:
        at = stack[top]
        if tree.left[at] == LEAF:
            _count(at, training, work.layout.first_word, tree)
            cost += _cost_as_leaf(at, work)
            top -= 1
        else:
            _send_down(at, work.levels.up_to, tree)
            stack[top], stack[top + 1] = tree.left[at], tree.left[at] + 1
            top += 1
    return cost


@helper
def _prune(training: Words, work: Work) -> None:
    """Prune from the leaves up. `~node` on the stack is a node whose children are pruned."""
    tree, stack = work.tree, work.tree.stack
    top = stack[0] = 0
    while top >= 0:
        node = stack[top]
        top -= 1
        if node >= 0:
            _count(node, training, work.layout.first_word, tree)
            tree.cost[node] = _cost_as_leaf(node, work)
            if tree.left[node] != LEAF:
                _send_down(node, work.levels.up_to, tree)
                stack[top + 1], stack[top + 2] = ~node, tree.left[node]
                stack[top + 3] = tree.left[node] + 1
                top += 3
            continue
        node = ~node
        left = tree.left[node]
        heavier = left if tree.rows[left] > tree.rows[left + 1] else left + 1
        as_leaf, as_subtree = tree.cost[node], tree.cost[left] + tree.cost[left + 1]
        as_branch = as_leaf
        if tree.left[heavier] != LEAF:
            as_branch = _cost_given(heavier, node, training, stack[top + 1 :], work)
        choice = rules.pruning_choice(as_leaf, as_subtree, as_branch)
        if choice == rules.MAKE_LEAF:
            tree.left[node] = LEAF
        elif choice == rules.RAISE_BRANCH:
            tree.left[node], tree.level[node] = tree.left[heavier], tree.level[heavier]
            top += 1
            stack[top] = node
        else:
            tree.cost[node] = as_subtree


@helper
def _add_hits(training: Words, work: Work, hits: Ints) -> None:
    """Send the samples down the pruned tree, and count the held-out ones of each leaf's class."""
    tree, stack, first_word = work.tree, work.tree.stack, work.layout.first_word
    top = stack[0] = 0
    while top >= 0:
        node = stack[top]
        if tree.left[node] == LEAF:
            _count(node, training, first_word, tree)
            label = tree.majority[node]
            for word in range(first_word[label], first_word[label + 1]):
                hits[label] += popcount(tree.samples[node, word] & ~training[word])
            top -= 1
        else:
            _send_down(node, work.levels.up_to, tree)
            stack[top], stack[top + 1] = tree.left[node], tree.left[node] + 1
            top += 1


@kernel
def _cross_validate(outputs: Floats, training: Words, work: Work, hits: Ints) -> None:
    for table in range(len(outputs)):
        find_levels(outputs[table], work.layout, work.levels)
        for split in range(len(training)):
            n_nodes = _grow(training[split], work)
            rules.collapse(work.tree.left, work.tree.errors, n_nodes)
            _prune(training[split], work)
            _add_hits(training[split], work, hits[table, split])
