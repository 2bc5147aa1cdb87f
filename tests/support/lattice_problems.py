"""Random word lattices, with every path of each."""

from engine.corpus import Arc, WordLattice


def generate_lattice(rng, words, max_node_count=4):
    """Return a lattice of log values, with dead ends and at most one run of *EPS* arcs per span."""
    count = rng.randint(1, max_node_count)

    def create_arc(start, end, word):
        features = (("g", rng.randint(-8, 8) / 8),) * (rng.random() < 0.3)
        return Arc(start, end, word, (-rng.randint(0, 32) / 16,), features)

    arcs = [create_arc(0, count, rng.choice(words))]
    for start in range(count):
        if rng.random() < 0.9:
            arcs.append(create_arc(start, start + 1, rng.choice(words)))
        if rng.random() < 0.4:
            arcs.append(create_arc(start, rng.randint(start + 1, count), rng.choice(words)))
        if rng.random() < 0.2:
            arcs.append(create_arc(start, start + 1, "*EPS*"))
    return WordLattice(tuple(arcs))


def enumerate_paths(lattice, node=0):
    """Yield the arcs of each path from `node` to the end of `lattice`."""
    if node == lattice.final_node:
        yield ()
    for arc in lattice.arcs:
        if arc.start == node:
            yield from ((arc, *suffix) for suffix in enumerate_paths(lattice, arc.end))


def get_path_words(path):
    return tuple(arc.word for arc in path if arc.word != "*EPS*")


def compute_path_score(path, weights):
    return sum(
        weights["lattice"] * arc.values[0] + sum(weights[name] * v for name, v in arc.features)
        for arc in path
    )
