"""Graphs against NetworkX and brute force."""

import datetime
import itertools
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.exceptions import ConvergenceWarning

import risq
from risq.graph import Graph, features_as_of

nx = pytest.importorskip("networkx")

METHODS = ("edges", "degree", "components", "pagerank", "louvain", "cores", "triangles")


def rows(frame):
    return [tuple(row.values()) for row in pa.table(frame).to_pylist()]


def by_node(frame, name):
    return dict(rows(frame[["node", name]]))


def groups(frame, name):
    table = frame.to_pandas()
    assert (table.groupby(name)["node"].transform("size") == table[f"{name}_size"]).all()
    return {frozenset(members) for _, members in table.groupby(name)["node"]}


def skewed(count, nodes, seed=0):
    """With loops, repeats and weights of 0."""
    rng = np.random.default_rng(seed)
    ends = rng.permutation(nodes)[(rng.random((2, count)) ** 3 * nodes).astype(int)]
    return pd.DataFrame({"a": ends[0], "b": ends[1], "w": rng.lognormal(0, 2, count).round(1)})


def peer_of(edges, *, directed=False, weighted=False):
    graph = nx.DiGraph() if directed else nx.Graph()
    for a, b, weight in edges[["a", "b", "w"]].itertuples(index=False):
        before = graph.get_edge_data(a, b, {"weight": 0})["weight"]
        graph.add_edge(a, b, weight=before + weight if weighted else 1)
    return graph


def check_against_networkx(edges, directed, weighted, device):
    graph = Graph(
        edges, "a", "b", weight="w" if weighted else None, directed=directed, device=device
    )
    peer = peer_of(edges, directed=directed, weighted=weighted)
    assert (graph.n_nodes, graph.n_edges) == (len(peer), peer.number_of_edges())
    degrees = graph.degree()
    assert degrees["node"].to_numpy().tolist() == sorted(peer)
    for side in ("", "in_", "out_") if directed else ("",):
        degree = getattr(peer, f"{side}degree")
        assert by_node(degrees, f"{side}degree") == dict(degree)
        if weighted:
            assert by_node(degrees, f"{side}strength") == pytest.approx(
                dict(degree(weight="weight"))
            )

    seeds = dict(zip(sorted(peer)[::97], itertools.count(1)))
    for starts in (None, seeds):
        ranks = by_node(graph.pagerank(personalization=starts), "pagerank")
        expected = nx.pagerank(peer, personalization=starts, tol=1e-14, max_iter=1000)
        assert sum(abs(ranks[node] - rank) for node, rank in expected.items()) < 1e-8

    plain = nx.Graph(list(peer.edges))
    for direction, walked in (
        ("out", peer),
        ("in", nx.reverse_view(peer) if directed else peer),
        ("both", plain),
    ):
        layers = nx.bfs_layers(walked, list(seeds))
        steps = {node: depth for depth, layer in enumerate(layers) for node in layer}
        nearer = walked.pred if walked.is_directed() else walked.adj
        for node, distance, parent in rows(graph.bfs(seeds, direction=direction)):
            assert distance == steps.get(node)
            before = (
                other for other in nearer[node] if distance and steps.get(other) == distance - 1
            )
            assert parent == min(before, default=None)

    plain.remove_edges_from(list(nx.selfloop_edges(plain)))
    assert groups(graph.components(), "component") == set(
        map(frozenset, nx.connected_components(plain))
    )
    assert by_node(graph.cores(), "core") == nx.core_number(plain)
    triangles, expected = graph.triangles(), nx.triangles(plain)
    assert by_node(triangles, "triangles") == expected
    shares = {node: 2 * expected[node] / max(d * (d - 1), 1) for node, d in plain.degree}
    assert by_node(triangles, "clustering") == shares


def check_louvain(edges, weighted, device, resolution=1):
    graph = Graph(edges, "a", "b", weight="w" if weighted else None, device=device)
    peer = peer_of(edges, weighted=weighted)
    found = graph.louvain(resolution)
    communities = groups(found, "community")
    ours = nx.community.modularity(peer, communities, resolution=resolution)
    theirs = nx.community.louvain_communities(peer, resolution=resolution, seed=0)
    assert ours >= 0.99 * nx.community.modularity(peer, theirs, resolution=resolution)
    assert graph.modularity(found, resolution=resolution) == pytest.approx(ours, abs=1e-12)
    assert all(nx.is_connected(peer.subgraph(members)) for members in communities)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_skewed_graph_agrees_with_networkx(directed, weighted, device):
    check_against_networkx(skewed(2500, 1200), directed, weighted, device)


@pytest.mark.parametrize(("weighted", "resolution"), [(False, 1), (True, 1), (False, 3)])
def test_louvain_is_as_modular_as_networkx(weighted, resolution, device):
    check_louvain(skewed(3000, 600), weighted, device, resolution)


@pytest.mark.parametrize(("name", "weighted"), [("alpha", True), ("otc", False)])
def test_the_bitcoin_graphs_agree_with_networkx(shared, name, weighted, device):
    path = shared / "data" / "events" / f"soc-sign-bitcoin{name}.csv.gz"
    edges = pd.read_csv(path, names=["a", "b", "w", "time"]).assign(w=lambda t: t["w"] + 10)
    check_against_networkx(edges, True, weighted, device)
    check_louvain(edges, weighted, device)


def test_louvain_finds_planted_groups_and_repeats_with_its_seed(device):
    peer = nx.planted_partition_graph(30, 20, 0.6, 0.004, seed=1)
    found = Graph(nx.to_pandas_edgelist(peer), device=device).louvain()
    assert groups(found, "community") == set(map(frozenset, peer.graph["partition"]))
    graph = Graph(skewed(20000, 3000), "a", "b", device=device)
    first, again, other = (rows(graph.louvain(random_state=seed)) for seed in (4, 4, 5))
    assert first == again != other


@pytest.mark.parametrize("weight", [None, "w"])
def test_results_have_the_same_bits_on_any_device_and_threads(weight, device):
    edges = skewed(150_000, 20_000)
    one, other = (
        Graph(edges, "a", "b", weight=weight, directed=True, device=where, n_jobs=threads)
        for where, threads in (("cpu", 1), (device, 3))
    )
    for method in METHODS:
        assert pa.table(getattr(one, method)()) == pa.table(getattr(other, method)()), method


def test_device_data_in_gives_device_data_out(cuda):
    edges = skewed(100, 30)
    resident = Graph(risq.Frame(edges, device=cuda), "a", "b").pagerank()
    assert risq.last_usage().bytes_uploaded == 0
    sent = Graph(edges, "a", "b", device=cuda).pagerank()
    assert (resident.device, sent.device, sent.computed_on) == ("cuda:0", "cpu", "cuda:0")


def test_a_long_path_a_star_and_a_clique(device):
    count = 5000
    path = Graph({"source": range(count - 1), "target": range(1, count)}, device=device)
    assert path.bfs(0)["distance"].to_numpy().tolist() == list(range(count))
    assert rows(path.bfs(2, max_depth=1).drop_nulls("distance")) == [
        (1, 1, 2),
        (2, 0, None),
        (3, 1, 2),
    ]
    assert len(path.bfs(2, max_depth=0).drop_nulls("distance")) == 1
    star = Graph({"source": [0] * count, "target": range(1, count + 1)}, device=device)
    for graph in (path, star):
        assert set(graph.cores()["core"]) == {1}
        assert set(graph.components()["component"]) == {0}
    assert set(star.louvain()["community"]) == {0}
    size = 200 if device == "cpu" else 1700  # a card takes the longest lists in two passes
    clique = Graph(
        dict(zip(("source", "target"), np.triu_indices(size, 1), strict=True)), device=device
    )
    assert set(clique.triangles()["triangles"]) == {(size - 1) * (size - 2) // 2}
    assert set(clique.cores()["core"]) == {size - 1}


@pytest.mark.parametrize(
    "ids",
    [
        pa.array(["007", "7", "é", "ü"]),
        pa.array([-(2**63), 2**53, 2**53 + 1, 2**63 - 1]),
        pa.array([0, 1, 2**63, 2**64 - 1], pa.uint64()),
        pa.array([-128, -127, -126, -125], pa.int8()),
        pa.array([-np.inf, -0.5, 0, 1e300]),
        pa.array([datetime.date(2025, 1, day) for day in (1, 2, 3, 30)]),
    ],
    ids=lambda ids: str(ids.type),
)
def test_ids_of_any_type_come_back_and_join_to_the_events(ids, device):
    edges = risq.Frame({"a": ids.take([3, 1, 1, None]), "b": ids.take([1, 0, None, 2])})
    degrees = Graph(edges, "a", "b", device=device).degree()
    assert rows(degrees) == list(zip(ids.to_pylist(), [1, 2, 0, 1], strict=True))
    joined = edges.join(degrees, left_on="a", right_on="node", how="left")
    assert joined["degree"].to_arrow().to_pylist() == [1, 2, 2, None]


def test_an_integer_is_its_plain_text_and_nan_is_no_id(device):
    graph = Graph({"source": [7, 8], "target": ["8", "x"]}, nodes=["z"], device=device)
    assert rows(graph.components()) == [("7", 0, 3), ("8", 0, 3), ("x", 0, 3), ("z", 1, 1)]
    assert by_node(graph.bfs(7), "distance") == {"7": 0, "8": 1, "x": 2, "z": None}
    floats = Graph({"source": np.array([0.0, np.nan]), "target": [-0.0, 2.0]}, device=device)
    assert rows(floats.degree()) == [(0, 2), (2, 0)]


@pytest.mark.parametrize("nodes", [[], ["a", "b"]])
@pytest.mark.parametrize("directed", [False, True])
def test_a_graph_with_no_edges(nodes, directed, device):
    edges = {"source": [], "target": [], "w": []}
    graph = Graph(edges, weight="w", directed=directed, nodes=nodes, device=device)
    assert [len(getattr(graph, method)()) for method in METHODS] == [0] + [len(nodes)] * 6
    assert rows(graph.pagerank()) == [(node, 0.5) for node in nodes]
    assert rows(graph.louvain()) == [(node, i, 1) for i, node in enumerate(nodes)]
    assert rows(graph.bfs([])) == [(node, None, None) for node in nodes]
    assert np.isnan(graph.modularity(graph.louvain()))
    assert Graph.from_shared(edges, "source", "target", device=device).n_nodes == 0


def test_weights_keep_their_precision_at_any_scale(device):
    many = 300_000
    edges = {"source": [1, 1, 2, 3, *[4] * many], "target": [2, 3, 1, 1, *[1] * many]}
    edges["w"] = [1e-310, 3e-310, 1e300, 1, *[0.1] * many]
    graph = Graph(edges, weight="w", directed=True, device=device)
    assert rows(graph.edges())[-1] == (4, 1, pytest.approx(many / 10, rel=1e-14))
    plain = nx.DiGraph([(1, 2), (1, 3, {"weight": 3}), (2, 1), (3, 1), (4, 1)])
    expected = nx.pagerank(plain, tol=1e-12, max_iter=1000)
    assert by_node(graph.pagerank(), "pagerank") == pytest.approx(expected, abs=1e-8)


def test_personalization_takes_ids_a_dict_or_a_table(device):
    graph = Graph({"source": [1, 2, 3], "target": [2, 3, 4]}, device=device)
    forms = (
        [1, 4, 4],
        np.array([4, 1, 4]),
        {1: 0.5, 4: 1},
        pd.DataFrame({"n": [2, 1], "node": [4, 1]}),
        {"node": [4, 1], "n": [2, 1]},
    )
    expected = nx.pagerank(nx.path_graph([1, 2, 3, 4]), 0.5, {1: 1, 4: 2}, tol=1e-12)
    for form in forms:
        ranks = graph.pagerank(0.5, personalization=form)
        assert by_node(ranks, "pagerank") == pytest.approx(expected)
    with pytest.warns(risq.InputWarning, match="left out 1 of its 3 ids"):
        ranks = graph.pagerank(0.5, personalization={1: 1e-8, 4: 2e-8, 9: 1e10})
    assert by_node(ranks, "pagerank") == pytest.approx(expected)
    with pytest.warns(ConvergenceWarning, match="2 iterations"):
        graph.pagerank(max_iter=2)


@pytest.mark.parametrize("cap", [2, 5, 6, 1000])
def test_shared_values_link_their_holders_unless_they_are_hubs(cap, device):
    rng = np.random.default_rng(2)
    table = pd.DataFrame(
        {
            "card": pd.Series(rng.integers(0, 80, 400)).where(rng.random(400) > 0.05),
            "phone": pd.Series(rng.geometric(0.02, 400)).astype(str).where(rng.random(400) > 0.1),
            "ip": rng.geometric(0.01, 400),
        }
    )
    holders = [
        sorted(set(cards.dropna()))
        for by in ("phone", "ip")
        for _, cards in table.groupby(by)["card"]
    ]
    pairs = [
        pair for cards in holders if len(cards) <= cap for pair in itertools.combinations(cards, 2)
    ]
    graph = Graph.from_shared(table, "card", ["phone", "ip"], max_shared=cap, device=device)
    assert rows(graph.edges()) == [(*pair, pairs.count(pair)) for pair in sorted(set(pairs))]
    assert graph.n_nodes == table["card"].nunique()
    assert graph.n_hubs == sum(len(cards) > cap for cards in holders)


EDGES = {"source": [1, 2], "target": [2, 3], "day": np.array([0, 1], "M8[D]"), "w": [1, None]}
CROWD = {"card": range(50_000), "ip": [0] * 50_000}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: Graph(EDGES, "sorce"), 'Did you mean "source"'),
        (lambda _: Graph(EDGES, weight="dya"), 'Did you mean "day"'),
        (lambda _: Graph(EDGES, "day"), "ids cannot match"),
        (lambda d: Graph(EDGES, weight="w", device=d), 'weight "w": row 2 is null or NaN'),
        (lambda d: Graph(EDGES, weight="1 - source", device=d), "row 2 is negative"),
        (lambda d: Graph(EDGES, weight="exp(source * 1000)", device=d), "row 1 is infinite"),
        (lambda d: Graph(EDGES, weight="source * 1e307", device=d), "add up to more"),
        (lambda _: Graph(EDGES, weight="day"), "must be numbers, not date"),
        (lambda _: Graph(EDGES, directed="no"), "True or False"),
        (lambda _: Graph(EDGES).bfs(9), "none of its ids is a node"),
        (lambda _: Graph(EDGES).bfs(EDGES["day"]), "its ids are date"),
        (lambda _: Graph(EDGES).bfs(1, direction="up"), "direction must be"),
        (lambda _: Graph(EDGES).pagerank(1), "damping"),
        (lambda _: Graph(EDGES).pagerank(tol=np.nan), "tol"),
        (lambda _: Graph(EDGES).pagerank(personalization=[]), "a weight above 0"),
        (lambda _: Graph(EDGES).pagerank(personalization={1: 0}), "a weight above 0"),
        (lambda _: Graph(EDGES).pagerank(personalization={1: -1}), "row 1 is negative"),
        (lambda _: Graph(EDGES).louvain(-1), "resolution"),
        (
            lambda _: Graph(EDGES).modularity({"node": [1], "community": [0]}),
            "each of the graph's 3",
        ),
        (lambda _: Graph(EDGES).modularity({"node": [1, 1, 2], "g": [0] * 3}, "g"), "twice"),
        (lambda _: Graph(EDGES).modularity({"node": [1, 2, 3], "g": [0, None, 0]}, "g"), "row 2"),
        (lambda _: Graph.from_shared(EDGES, "source", []), "at least one"),
        (lambda _: Graph.from_shared(EDGES, "source", ["w", "w"]), "twice"),
        (lambda _: Graph.from_shared(EDGES, "source", "w", max_shared=1), "2 or more"),
        (lambda d: Graph.from_shared(CROWD, "card", "ip", max_shared=10**6, device=d), "Lower max"),
        (lambda _: features_as_of(EDGES, 1, time="w"), r"null in 1 row\b"),
        (lambda _: features_as_of(EDGES, 1, time="source", features="rank"), 'not "rank"'),
        (lambda _: features_as_of(EDGES, 1, time="source", fraud="w"), "needs delay"),
        (
            lambda _: features_as_of(EDGES, "2025-01-01", time="day", fraud="w", delay="-1d"),
            "0 or more",
        ),
        (lambda _: features_as_of(EDGES, "2025-01-01", time="day", window=7), "a duration"),
        (lambda _: features_as_of(EDGES, 1, time="source", window="7d"), "a number"),
        (lambda _: Graph(EDGES).pagerank(personalization=pd.Series({1: 2})), "to_dict"),
        (lambda _: Graph(EDGES).pagerank(personalization={"a": [1], "b": [2]}), 'column "node"'),
        (lambda _: Graph(EDGES).modularity([{1, 2}, {3}]), "as a table"),
        (lambda _: Graph(EDGES, nodes="source"), "not its name"),
        (lambda d: Graph({"source": [-(2**53) - 1], "target": [1.0]}, device=d), "beyond 2"),
        (lambda d: Graph({"source": [2**53 + 1], "target": [1]}, device=d).bfs(1.0), "beyond 2"),
        (lambda _: features_as_of(EDGES, "2025-01-01", time="source"), "holds int64"),
        (lambda _: features_as_of(EDGES, 1, time="source", widow=1), "cannot take widow="),
        (lambda _: features_as_of(EDGES, 1, time="source", node="w"), "both node and by"),
        (
            lambda _: features_as_of(
                EDGES, 1, time="source", weight="1 - w", fraud="w > 0", delay=1
            ),
            'weight reads "w"',
        ),
        (lambda _: features_as_of(EDGES, [None], time="day"), "date"),
        (lambda _: features_as_of(EDGES, [], time="day"), "at least one date"),
        (lambda _: features_as_of(EDGES, [1, "2025-01-01"], time="day"), "all be of one kind"),
        (lambda _: features_as_of(EDGES, 1, time="source", features=[]), "at least one feature"),
        (lambda _: features_as_of(EDGES, 1, time="source", delay=1), "describe fraud"),
        (lambda _: features_as_of(EDGES, 1, time="source", window=-1), "0 or more"),
        (lambda _: features_as_of(EDGES, 1, time="source", window="1 or true"), "a number"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message, device):
    with pytest.raises(risq.InputError, match=message):
        call(device)


@pytest.mark.parametrize("method", ["pagerank", "louvain", "cores", "triangles"])
def test_a_progress_hook_can_cancel(method, device):
    def stop(*_):
        raise KeyboardInterrupt

    graph = Graph(EDGES, device=device)
    with risq.progress(stop), pytest.raises(KeyboardInterrupt):
        getattr(graph, method)()
    assert len(getattr(graph, method)()) == 3


def payments():
    rng = np.random.default_rng(3)
    days = pd.to_timedelta(rng.integers(0, 30, 600), "D")
    return skewed(600, 200).assign(
        time=pd.Timestamp("2025-01-01") + days, bad=rng.random(600) < 0.05
    )


def test_features_as_of_a_date_are_those_of_the_graph_before_it(device):
    events, dates = payments(), ["2024-12-01", "2025-01-03", pd.Timestamp("2025-01-20")]
    options = {"window": "10d", "fraud": "bad", "delay": datetime.timedelta(5), "fraud_node": "b"}
    table = features_as_of(events, dates, source="a", target="b", device=device, **options)
    assert table.device == "cpu"
    table = table.to_pandas().set_index("node")
    assert set(table["as_of"]) == set(map(pd.Timestamp, dates[1:]))
    for date, found in table.groupby("as_of"):
        age = (date - events["time"]).dt.days
        peer = peer_of(events[(age > 0) & (age <= 10)])
        seeds = set(events["b"][(age > 5) & events["bad"]]) & set(peer)
        assert found["degree"].to_dict() == dict(peer.degree)
        steps = {node: n for n, layer in enumerate(nx.bfs_layers(peer, seeds)) for node in layer}
        assert found["fraud_distance"].dropna().to_dict() == steps
        risk = dict.fromkeys(peer, 0)
        if seeds:
            risk = nx.pagerank(
                peer, personalization=dict.fromkeys(seeds, 1), tol=1e-13, max_iter=999
            )
        assert found["fraud_pagerank"].to_dict() == pytest.approx(risk, abs=1e-8)


def test_as_of_has_the_zone_of_the_times_and_louvain_its_resolution(device):
    events = payments().assign(time=lambda table: table["time"].dt.tz_localize("Asia/Tokyo"))
    options = {"source": "a", "target": "b", "features": "louvain", "device": device}
    found = features_as_of(events, "2025-03-01", resolution=4, **options).to_pandas()
    assert str(found["as_of"][0]) == "2025-03-01 09:00:00+09:00"
    expected = Graph(events, "a", "b").louvain(4)["community_size"]
    assert found["community_size"].tolist() == list(expected)


def test_empty_text_links_with_a_warning(device):
    with pytest.warns(risq.InputWarning, match='"phone" has empty text'):
        graph = Graph.from_shared(
            {"n": [1, 2, 3], "phone": ["x", "", ""]}, "n", "phone", device=device
        )
    assert rows(graph.edges()) == [(2, 3, 1)]


def test_changing_the_future_changes_no_feature(device):
    events, date = payments(), pd.Timestamp("2025-01-15")
    changed = events.assign(
        a=events["a"].where(events["time"] < date, 999),
        bad=events["bad"] | (events["time"] >= date - pd.Timedelta("3D")),
    )
    options = {"node": "a", "by": "b", "fraud": "bad", "delay": "3d", "device": device}
    same, later = (
        [rows(features_as_of(each, when, **options)) for each in (events, changed)]
        for when in (date, date + pd.Timedelta("1s"))
    )
    assert same[0] == same[1] != []
    assert later[0] != later[1]


def test_the_example_finds_its_rings_and_gains_precision(tmp_path):
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "rings.py")
    picture = tmp_path / "rings.png"
    outcome = example["main"](["--rows", "60000", "-o", str(picture)])
    assert outcome["found"] >= 0.8 * outcome["planted"]
    assert outcome["with graph"] > outcome["without"] + 0.03
    assert picture.read_bytes().startswith(b"\x89PNG")
