"""How often the default `short_relations` finds the balances of a random flow network, and how its intervals cover.

python tests/studies/study_short_relations.py [DRAWS] [FIRST_SEED]
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
import frisch
from support.networks import are_the_balances, flow_network

CONDITIONS = {
    "1,000 rows": {},
    "200 rows": {"n_rows": 200},
    "noise of 0.02 to 0.6": {"noise": (0.02, 0.6)},
    "noise of 0.4 to 0.8": {"noise": (0.4, 0.8)},
    "pipes of sizes 1 to 10": {"decades": 1},
}


def study(seeds, condition):
    right_rank = found = 0
    rounded = []
    covered = []
    rejected = []
    for seed in seeds:
        random = np.random.default_rng(seed)
        meters = int(random.integers(6, 41))
        nodes = int(random.integers(max(3, meters // 4), meters * 3 // 4 + 1))
        rows, balances = flow_network(seed, nodes, meters, **condition)
        data = frisch.Dataset.from_observations(rows)
        own = [" ".join(f"{c:+g} {name}" for c, name in zip(b, data.names, strict=True) if c) for b in balances.T]
        result = frisch.short_relations(data, balances=own)
        right_rank += result.rank == meters - nodes
        rejected += [test.outcome != "holds" for test in result.tests]
        if are_the_balances(result.relations, balances):
            found += 1
            rounded += [kind == "round" for kind in result.kinds]
            free = result.lower < result.upper
            truth = np.sign(result.relations)
            covered += list(((result.lower <= truth) & (truth <= result.upper))[free])
    return (
        f"rank right {right_rank}, balances found {found} of {len(seeds)}; round {np.mean(rounded):.1%}; "
        f"intervals cover {np.mean(covered):.1%}; true balances doubted {np.mean(rejected):.1%}"
    )


def with_computed(seeds, n_columns):
    """Each computed column is a sum, a mean or a difference of meters, in any place, and half are rounded."""
    found = alone = 0
    for seed in seeds:
        random = np.random.default_rng(seed)
        meters = int(random.integers(6, 41))
        rows, balances = flow_network(seed, int(random.integers(max(3, meters // 4), meters * 3 // 4 + 1)), meters)
        columns = {f"m{i}": column for i, column in enumerate(rows.T)}
        alone += are_the_balances(frisch.short_relations(frisch.Dataset.from_observations(columns)).relations, balances)
        names = list(columns)
        for k in range(n_columns):
            weights = ([1, 1], [1, 1, 1], [0.5, 0.5], [1, -1])[random.integers(4)]
            computed = rows[:, random.permutation(meters)[: len(weights)]] @ weights
            columns[f"c{k}"] = computed.round(2) if seed % 2 else computed
            names.insert(random.integers(len(names) + 1), f"c{k}")
        result = frisch.short_relations(frisch.Dataset.from_observations({name: columns[name] for name in names}))
        of_meters = result.relations[[names.index(f"m{i}") for i in range(meters)]]
        found += are_the_balances(of_meters[:, np.array(result.kinds) != "identity"], balances)
    return f"balances found {found} of {len(seeds)}, and {alone} without the computed columns"


if __name__ == "__main__":
    draws, first = (int(word) for word in [*sys.argv[1:], *["100", "1000"][len(sys.argv) - 1 :]])
    for name, condition in CONDITIONS.items():
        print(f"{name}: {study(range(first, first + draws), condition)}", flush=True)
    for n_columns in (1, 3):
        print(f"{n_columns} computed: {with_computed(range(first, first + draws), n_columns)}", flush=True)
