"""Plants fraud rings in simulated payments, finds them, draws them, and trains on graph features.

    python examples/rings.py --rows 1000000 -o rings.png

A ring's cards look ordinary until each in turn is run up for three days. They give themselves away
only by sharing phones, two cards to a phone. Households do that too, and kiosks serve everybody, so
no one device is suspicious: the shape of the graph is.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import risq
from risq.graph import Graph, features_as_of

FIRST_DAY = np.datetime64("2025-01-01", "D")
DELAY = "7d"  # until a payment is known to be a fraud
TRAINS = "time >= '2025-01-15' and time < '2025-02-26'"
TESTS = "time >= '2025-03-05'"
LINKS = {"node": "card", "by": "device", "max_shared": 10}
LEAST_RING = 6
WINDOWS = {
    "amount": "amount",
    "against_habit": "amount / mean(amount, by=card, over=30d, self=false)",
    "recent_against_habit": "mean(amount, by=card, over=2d) / mean(amount, by=card, over=30d)",
    "payments_today": "count(by=card, over=1d)",
    "new_device": "is_new(device, by=card, over=all)",
    "cards_on_device": "distinct(card, by=device, over=all)",
    **{
        f"{key}_risk": f"mean(fraud, by={key}, over=30d, delay={DELAY})"
        for key in ("card", "device", "terminal")
    },
}


def plant_rings(rows, rng):
    """The payments, and each ring's cards."""
    simulated = risq.datasets.simulate_payments(rows)
    table = {name: simulated[name].to_numpy().copy() for name in simulated}
    day = (table["time"] - FIRST_DAY) / np.timedelta64(1, "D")
    cards, counts = np.unique(table["card"], return_counts=True)
    order = np.argsort(table["card"], kind="stable")
    rows_of = dict(zip(cards, np.split(order, counts.cumsum()[:-1]), strict=True))
    unused = iter(rng.permutation(cards))
    new_devices = iter(range(table["device"].max() + 1, 2**31))

    def share_a_device(holders, payments_each):
        device = next(new_devices)
        for card in holders:
            table["device"][rng.choice(rows_of[card], payments_each)] = device

    rings = [[next(unused) for _ in range(rng.integers(7, 13))] for _ in range(len(cards) // 80)]
    for ring in rings:
        for place, card in enumerate(ring):
            share_a_device([card, ring[place - 1]], 6)
            share_a_device([card, rng.choice(ring)], 6)
            own, start = rows_of[card], rng.uniform(20, 90)
            spree = own[(day[own] >= start) & (day[own] < start + 3)]
            table["amount"][spree] = (table["amount"][spree] * 2.5).round(2)
            table["fraud"][spree] = 1
    for _ in range(len(cards) // 8):  # households
        share_a_device([next(unused) for _ in range(rng.integers(2, 5))], 6)
    for _ in range(len(cards) // 20):  # phones that were sold on
        share_a_device(rng.choice(cards, 2), 2)
    for _ in range(len(cards) // 300):  # kiosks
        share_a_device(rng.choice(cards, 200), 1)
    return table, [set(ring) for ring in rings]


def find_rings(graph):
    """With no labels: large communities, less the cards that hang on by one link."""
    resolution = max(graph.n_edges / 200, 1)  # at 1, a large graph's small groups get merged
    cards = graph.louvain(resolution).join(graph.cores(), "node").filter("core >= 2")
    sizes = cards.group_by("community").agg(cards="count()").filter(f"cards >= {LEAST_RING}")
    return [
        set(cards.filter(f"community == {community}")["node"])
        for community in sizes.sort("cards", descending=True)["community"]
    ]


def draw(graph, suspects, mules, path):
    edges = graph.edges()
    pairs = list(zip(edges["source"], edges["target"], strict=True))
    figure = Figure(figsize=(10, 8), layout="constrained")
    figure.suptitle("Suspected rings: cards that share devices. Red cards were planted as mules.")
    shown = suspects[:: max(len(suspects) // 12, 1)]
    for place, axes in enumerate(figure.subplots(3, 4).flat):
        axes.set(aspect="equal", xlim=(-1.3, 1.3), ylim=(-1.3, 1.3))
        axes.set_axis_off()
        if place >= len(shown):
            continue
        cards = sorted(shown[place])
        spots = {card: np.exp(2j * np.pi * i / len(cards)) for i, card in enumerate(cards)}
        for ends in ([spots[a], spots[b]] for a, b in pairs if a in spots and b in spots):
            axes.plot(np.real(ends), np.imag(ends), color="0.7", linewidth=1, zorder=1)
        points = list(spots.values())
        colours = ["tab:red" if card in mules else "tab:blue" for card in cards]
        axes.scatter(np.real(points), np.imag(points), 70, colours, zorder=2)
        axes.set_title(f"{len(cards)} cards", fontsize=10)
    figure.savefig(path)


def with_graph_features(payments, table):
    """Each payment gets its card's features from the latest weekly graph, which is all past."""
    weeks = FIRST_DAY + np.arange(7, 90, 7)
    snapshots = features_as_of(payments, weeks, fraud="fraud", delay=DELAY, **LINKS)
    keys = {"left_on": "time", "right_on": "as_of", "left_by": "card", "right_by": "node"}
    return table.join_asof(snapshots, **keys).drop("as_of")


def precision_out_of_time(table, device):
    train, test = table.filter(TRAINS), table.filter(TESTS)
    names = table.drop("time", "card", "fraud").columns
    model = risq.BoostedClassifier(n_estimators=100, max_depth=4, learning_rate=0.1, device=device)
    scores = model.fit(train[names], train["fraud"]).predict_proba(test[names])
    return risq.metrics.average_precision_score(test["fraud"], np.asarray(scores)[:, 1])


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--device", default="cpu", help="cpu, or cuda")
    parser.add_argument("-o", "--output", type=Path, default=Path("rings.png"), help="a picture")
    given = parser.parse_args(arguments)
    columns, rings = plant_rings(given.rows, np.random.default_rng(0))
    payments = risq.Frame(columns, device=given.device)

    graph = Graph.from_shared(payments, **LINKS, device=given.device)
    suspects = find_rings(graph)
    found = sum(any(len(ring & s) > len(ring | s) / 2 for s in suspects) for ring in rings)
    draw(graph, suspects, set().union(*rings), given.output)
    print(f"{graph}, without {graph.n_hubs} hubs")
    print(f"{len(suspects)} suspects match {found} of {len(rings)} rings; see {given.output}")

    table = payments.select("time", "card", "fraud", WINDOWS, time="time")
    without = precision_out_of_time(table, given.device)
    with_graph = precision_out_of_time(with_graph_features(payments, table), given.device)
    print(f"average precision out of time: {without:.3f}, and {with_graph:.3f} with graph features")
    return {"planted": len(rings), "found": found, "without": without, "with graph": with_graph}


if __name__ == "__main__":
    main()
