"""What holds for every window function on seeded random logs."""

import random

import numpy as np
import pyarrow as pa
import pytest

import risq
from brute_windows import CALLS, VALUE_MAKERS, Window, as_table, make_log

pytestmark = pytest.mark.filterwarnings("ignore:the events run")


def compute(texts, events, other, device, **options):
    features = risq.Features({text: text for text in texts}, time="t", device=device, **options)
    sources = dict.fromkeys(features.sources, as_table(other))
    return pa.table(features.transform(as_table(events), sources=sources)).to_pydict()


def random_job(seed, sizes):
    rng = random.Random(seed)
    maker = VALUE_MAKERS[seed % len(VALUE_MAKERS)]
    events, other = (make_log(rng, rng.choice(sizes), maker) for _ in range(2))
    if seed % 4 == 0:
        events["t"].sort()
    return rng, events, other, [Window.draw(rng) for _ in range(4)]


def spelt(windows):
    return [window.spell(call) for window in windows for call in CALLS]


def joined(first, second):
    return {name: first[name] + second[name] for name in first}


@pytest.mark.parametrize("seed", range(20))
def test_random_logs_match_brute_force(device, seed):
    _, events, other, windows = random_job(seed, [3, 40, 120])
    expected = {}
    for window in windows:
        expected |= window.compute(events, other)
    assert compute(expected, events, other, device) == expected


@pytest.mark.parametrize("seed", range(12))
def test_later_rows_never_change_earlier_values(device, seed):
    rng, events, other, windows = random_job(seed, [200])
    later = make_log(rng, 100, VALUE_MAKERS[seed % len(VALUE_MAKERS)])
    later["t"] = [max(events["t"]) + time % 3 for time in later["t"]]
    later["u"][0] = 1e18
    before = compute(spelt(windows), events, other, device)
    after = compute(spelt(windows), joined(events, later), joined(other, later), device)
    assert {text: values[:200] for text, values in after.items()} == before


@pytest.mark.parametrize("seed", range(12))
def test_other_keys_change_nothing(device, seed):
    rng, events, other, windows = random_job(seed, [200])
    texts = spelt(w if w.by else w._replace(by=("a",), of=("c",)) for w in windows)
    strangers = make_log(rng, 100, VALUE_MAKERS[seed % len(VALUE_MAKERS)])
    strangers |= {"a": ["new"] * 100, "b": [5] * 100, "c": ["newer"] * 100}
    strangers["u"][0] = 1e18
    before = compute(texts, events, other, device)
    after = compute(texts, joined(strangers, events), joined(strangers, other), device)
    assert {text: values[100:] for text, values in after.items()} == before


@pytest.mark.parametrize("seed", range(6))
def test_a_window_of_a_window_reads_it_as_a_column(device, seed):
    _, events, other, windows = random_job(seed, [150])
    inner = windows[0]._replace(is_foreign=seed % 2).spell(("median", "u"))
    outer = spelt([windows[1]._replace(is_foreign=False)])
    nested = [text.replace("(v,", f"({inner},") for text in outer]
    plain = events | {"v": pa.array(compute([inner], events, other, device)[inner], pa.float64())}
    found = compute(nested, events, other, device)
    assert list(found.values()) == list(compute(outer, plain, other, device).values())


def test_long_windows_agree_with_pandas(device):
    pandas = pytest.importorskip("pandas")
    rng = np.random.default_rng(3)
    table = pandas.DataFrame({"x": rng.lognormal(0, 1, 5000).round(2), "y": rng.normal(size=5000)})
    table["t"] = np.arange(5000).astype("datetime64[s]")
    x, y = table["x"].rolling(700, min_periods=1), table["y"]
    expected = {
        "median(x, over=700)": x.median(),
        "quantile(x, 0.97, over=700)": x.quantile(0.97),
        "rank(x, over=700)": x.rank(),
        "skew(x, over=700)": x.skew(),
        "cov(x, y, over=700)": x.cov(y),
        "corr(x, y, over=700)": x.corr(y),
        "slope(y, x, over=700)": x.cov(y) / x.var(),
        "lag(x, 699)": table["x"].shift(699),
    }
    found = risq.Features({t: t for t in expected}, time="t", device=device).transform(table)
    for text, values in expected.items():
        np.testing.assert_allclose(found[text].to_numpy(), values, 1e-8, 1e-10, err_msg=text)
