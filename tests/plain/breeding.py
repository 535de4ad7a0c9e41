"""Selection and variation on nested lists, [node, *children], with the same random numbers."""

from gpfc.gp.trees import nodes

ARITIES = {node: row.arity for node, row in nodes.PRIMITIVES.items()} | {nodes.custom_node(0, 5): 5}
GOLDEN = 0x9E3779B97F4A7C15


def mix(word):
    word %= 2**64
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
    return word ^ word >> 31


class Stream:
    def __init__(self, key, generation, slot, purpose):
        self.state = mix(mix(mix(key) + GOLDEN * (2 * generation + purpose)) + GOLDEN * slot)

    def uniform(self):
        self.state += GOLDEN
        return (mix(self.state) >> 32) / 2**32

    def choice(self, items):
        return items[int(self.uniform() * len(items))]


def flat(tree):
    return [tree[0], *(node for child in tree[1:] for node in flat(child))]


def depth(tree):
    return 1 + max(map(depth, tree[1:]), default=0)


def random_tree(number, levels, leaf_rate, primitives, stream):
    if levels > 1 and stream.uniform() >= leaf_rate:
        function = stream.choice(primitives.functions.tolist())
        children = range(ARITIES.get(function, 2))
        return [
            function,
            *(random_tree(number, levels - 1, leaf_rate, primitives, stream) for _ in children),
        ]
    if primitives.constant_rate and stream.uniform() < primitives.constant_rate:
        return [primitives.first_constant + stream.choice(range(primitives.n_constants))]
    return [stream.choice(primitives.features[number % len(primitives.features)].tolist())]


def first_individual(slot, primitives, breeding, key):
    stream, trees = Stream(key, 0, slot, 1), []
    for number in range(breeding.n_trees):
        levels = stream.choice(range(breeding.min_initial_depth, breeding.max_initial_depth + 1))
        leaf_rate = breeding.leaf_rate if stream.uniform() < 0.5 else 0
        trees.append(random_tree(number, levels, leaf_rate, primitives, stream))
    return trees


def tournaments(fitness, size, key, generation, slot):
    stream, slots = Stream(key, generation, slot, 0), range(len(fitness))
    return [max([stream.choice(slots) for _ in range(size)], key=fitness.item) for _ in range(2)]


def walk(tree, path=()):
    yield path, tree
    for place, child in enumerate(tree[1:], 1):
        yield from walk(child, (*path, place))


def pick(tree, breeding, stream):
    inner = stream.uniform() < breeding.inner_node_rate and len(tree) > 1
    return stream.choice([pair for pair in walk(tree) if (len(pair[1]) > 1) == inner])


def replaced(tree, path, subtree):
    if not path:
        return subtree
    return [*tree[: path[0]], replaced(tree[path[0]], path[1:], subtree), *tree[path[0] + 1 :]]


def child(parent, donor, slot, primitives, breeding, key, generation):
    stream = Stream(key, generation, slot, 1)
    operator, changed = stream.uniform(), stream.choice(range(len(parent)))
    if slot in range(*breeding.neighbours):
        subtree = random_tree(changed, 1, 0, primitives, stream)
        breeding = breeding._replace(inner_node_rate=0)
    elif operator < breeding.crossover_rate:
        gift = donor[changed] if breeding.pairs_by_place else stream.choice(donor)
        subtree = pick(gift, breeding, stream)[1]
    elif operator < breeding.crossover_rate + breeding.mutation_rate:
        subtree = random_tree(
            changed, breeding.mutation_depth, breeding.leaf_rate, primitives, stream
        )
    else:
        return parent
    tree = replaced(parent[changed], pick(parent[changed], breeding, stream)[0], subtree)
    if depth(tree) > breeding.max_depth:
        return parent
    return [*parent[:changed], tree, *parent[changed + 1 :]]
