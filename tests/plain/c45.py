"""C4.5 by recursion. A row is (values, label, weight), and NaN is a gap."""

from dataclasses import dataclass
from math import isnan, log2, sqrt
from statistics import NormalDist

TIE = 1e-6
Z = NormalDist().inv_cdf(0.75)


@dataclass
class Node:
    rows: list
    feature: int = None
    threshold: float = None
    children: tuple = ()


def weight(rows):
    return sum(w for _, _, w in rows)


def class_weights(rows):
    weights = {}
    for _, label, w in rows:
        weights[label] = weights.get(label, 0) + w
    return weights


def errors(rows):
    return weight(rows) - max(class_weights(rows).values(), default=0)


def entropy(weights):
    total = sum(weights)
    return -sum(w / total * log2(w / total) for w in weights if w > TIE)


def information(rows):
    return weight(rows) * entropy(class_weights(rows).values())


def best_cut(rows, feature, n_classes):
    """The corrected gain, gain ratio and midpoint, or None."""
    known = sorted((r for r in rows if not isnan(r[0][feature])), key=lambda r: r[0][feature])
    least = min(max(0.1 * weight(known) / n_classes, 2), 25)
    best, best_gain, candidates = None, 0, 0
    for i in range(1, len(known)):
        below, above = known[i - 1][0][feature], known[i][0][feature]
        if below + 1e-5 >= above:
            continue
        left, right = known[:i], known[i:]
        if min(weight(left), weight(right)) > least - TIE:
            candidates += 1
            gain = (information(known) - information(left) - information(right)) / weight(rows)
            if gain > best_gain + TIE:
                best, best_gain = (weight(left), weight(right), (below + above) / 2), gain
    if best is None:
        return None
    gain = best_gain - log2(candidates) / weight(rows)
    parts = [best[0], best[1], weight(rows) - weight(known)]
    return (gain, gain / entropy(parts), best[2]) if gain > TIE else None


def fractions(node, rows):
    left = weight([r for r in rows if r[0][node.feature] <= node.threshold])
    right = weight([r for r in rows if r[0][node.feature] > node.threshold])
    return left / (left + right), right / (left + right)


def split(node, rows):
    shares = fractions(node, rows)
    sides = [], []
    for values, label, w in rows:
        if isnan(values[node.feature]):
            for side, share in zip(sides, shares, strict=True):
                side.append((values, label, w * share))
        else:
            sides[values[node.feature] > node.threshold].append((values, label, w))
    return sides


def grow(rows, training, n_classes):
    if weight(rows) < 4 - TIE or errors(rows) < TIE:
        return Node(rows)
    cuts = {f: cut for f in range(len(rows[0][0])) if (cut := best_cut(rows, f, n_classes))}
    if not cuts:
        return Node(rows)
    average = sum(gain for gain, _, _ in cuts.values()) / len(cuts)
    node, best_ratio = None, 0
    for feature, (gain, ratio, midpoint) in cuts.items():
        if gain >= average - 1e-3 and ratio > best_ratio + TIE:
            threshold = max(r[0][feature] for r in training if r[0][feature] <= midpoint + TIE)
            node, best_ratio = Node(rows, feature, threshold), ratio
    node.children = [grow(side, training, n_classes) for side in split(node, rows)]
    return node


def training_errors(node):
    return sum(map(training_errors, node.children)) if node.children else errors(node.rows)


def collapse(node):
    if training_errors(node) >= errors(node.rows) - 1e-3:
        node.children = ()
    for child in node.children:
        collapse(child)


def leaf_cost(n, e):
    if e < 1:
        flawless = n * (1 - 0.25 ** (1 / n))
        return flawless + e * (leaf_cost(n, 1) - flawless)
    if e + 0.5 >= n:
        return n
    f = (e + 0.5) / n
    spread = Z * sqrt(f / n - f * f / n + Z * Z / (4 * n * n))
    return n * (f + Z * Z / (2 * n) + spread) / (1 + Z * Z / n)


def cost(node, rows):
    if not node.children:
        return leaf_cost(weight(rows), errors(rows))
    return sum(map(cost, node.children, split(node, rows)))


def pruned(node, rows):
    if not node.children:
        return Node(rows)
    sides = split(node, rows)
    node = Node(rows, node.feature, node.threshold, list(map(pruned, node.children, sides)))
    heavier = node.children[0 if weight(sides[0]) > weight(sides[1]) + TIE else 1]
    as_leaf, as_subtree, as_branch = (cost(n, rows) for n in (Node(rows), node, heavier))
    if as_leaf < as_subtree + 0.1 + TIE and as_leaf < as_branch + 0.1 + TIE:
        return Node(rows)
    return pruned(heavier, rows) if as_branch < as_subtree + 0.1 + TIE else node


def fit(X, y, n_classes):
    rows = [(values, label, 1) for values, label in zip(X.tolist(), y.tolist(), strict=True)]
    tree = grow(rows, rows, n_classes)
    collapse(tree)
    return pruned(tree, rows)


def size(node):
    return 1 + sum(map(size, node.children))


def probabilities(node, values, n_classes):
    if not node.children:
        weights = class_weights(node.rows)
        return [weights.get(label, 0) / weight(node.rows) for label in range(n_classes)]
    if not isnan(values[node.feature]):
        return probabilities(
            node.children[values[node.feature] > node.threshold], values, n_classes
        )
    left, right = (probabilities(child, values, n_classes) for child in node.children)
    a, b = fractions(node, node.rows)
    return [a * p + b * q for p, q in zip(left, right, strict=True)]


def predict(tree, X, n_classes):
    rows = (probabilities(tree, values, n_classes) for values in X.tolist())
    return [next(c for c, p in enumerate(row) if p >= max(row) - TIE) for row in rows]
