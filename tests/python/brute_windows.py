"""Windows as plain loops over exact fractions, and random logs to run them on."""

import math
import random
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa

inf, nan = math.inf, math.nan

# Each kind of value leads the engine to another width of sums.
VALUE_MAKERS = [
    lambda rng: rng.randrange(-5, 6),
    lambda rng: round(rng.lognormvariate(3, 1), 2),
    lambda rng: rng.uniform(-1, 1) * 2.0 ** rng.randrange(-80, 63),
    lambda rng: rng.choice([None, nan, -0.0, 0.0, rng.gauss(0, 1), rng.gauss(1e9, 1)]),
    lambda rng: rng.choices([inf, -inf, None, rng.random()], [1, 1, 2, 30])[0],
    lambda rng: rng.randrange(-(2**63) + 1, 2**63),
]

# What each call is given, after its name.
CALLS = [
    *[
        (name, "v")
        for name in ["count", "sum", "mean", "var", "std", "min", "max", "distinct", "changes"]
    ],
    *[(name, "v") for name in ["first", "last", "is_new", "median", "rank", "skew"]],
    *[(name, "d") for name in ["first", "lag", "changes", "is_new"]],
    *[(name, "v", "u") for name in ("cov", "corr", "slope")],
    ("count",),
    ("since_last",),
    ("lag", "v", 3),
    ("quantile", "v", 0.9),
]


def make_log(rng: random.Random, rows, maker):
    return {
        "t": [rng.randrange(-40, 60) for _ in range(rows)],
        "a": [rng.choice(["x", "x", "x", "y", None]) for _ in range(rows)],
        "b": [rng.choice([-1, 2**40, 2**40]) for _ in range(rows)],
        "c": [rng.choice(["z", "y", "x", "x", None]) for _ in range(rows)],
        "d": [rng.choice([*"pqrstu", None]) for _ in range(rows)],
        "u": [rng.choice([None, *[round(rng.gauss(0, 9), 1)] * 9]) for _ in range(rows)],
        "v": [maker(rng) for _ in range(rows)],
        "w": [rng.choice([True, True, False, None]) for _ in range(rows)],
    }


def as_table(log):
    types = {"t": pa.timestamp("s"), "a": pa.string(), "c": pa.string(), "d": pa.string()}
    return pa.table({name: pa.array(values, types.get(name)) for name, values in log.items()})


class Window(NamedTuple):
    by: tuple
    of: tuple
    over: str
    delay: int
    with_self: bool
    where: bool
    is_foreign: bool

    @classmethod
    def draw(cls, rng):
        by, of = rng.choice(
            [(keys, keys) for keys in [(), ("a",), ("b",), ("a", "b")]]
            + [(("a",), ("c",)), (("c", "a"), ("a", "c"))]
        )
        over = rng.choice(["1s", "7s", "60s", "3", "5", "70", "all"])
        flags = [rng.random() < chance for chance in (0.6, 0.4, 0.25)]
        return cls(by, of, over, rng.choice([0, 0, 1, 9]), *flags)

    def spell(self, call):
        parts = [*map(str, call[1:]), f"over={self.over}", f"delay={self.delay}s"]
        parts += ["self=false"] * (not self.with_self) + ["where=w"] * self.where
        parts += [f"by=({', '.join(self.by)})"] * bool(self.by)
        parts += [f"of=({', '.join(self.of)})"] * (self.of != self.by)
        return f"{call[0]}({', '.join(parts + ['from=other'] * self.is_foreign)})"

    def rows(self, events, source, row, with_self):
        """Those of the source, in order; None if the row has no key."""
        key, now, times = [events[name][row] for name in self.of], events["t"][row], source["t"]
        if None in key:
            return None
        latest = (now - self.delay, inf) if self.delay else (now, -1 if self.is_foreign else row)
        seen = [
            other
            for other in sorted(range(len(times)), key=times.__getitem__)
            if [source[name][other] for name in self.by] == key
            and (times[other], other) <= latest
            and (with_self or self.is_foreign or other != row)
            and (not self.where or source["w"][other])
        ]
        if self.over.endswith("s"):
            return [i for i in seen if times[i] > now - self.delay - int(self.over[:-1])]
        return seen if self.over == "all" else seen[-int(self.over) :]

    def compute(self, events, other):
        """Each of CALLS as its text, with its value for each event."""
        source = other if self.is_foreign else events
        found = {self.spell(call): [] for call in CALLS}
        for row in range(len(events["t"])):
            usual, backward = (self.rows(events, source, row, s) for s in (self.with_self, False))
            for call, values in zip(CALLS, found.values(), strict=True):
                seen = backward if call[0] in ("lag", "since_last", "is_new") else usual
                itself = None if self.is_foreign else row
                asker = {name: column[row] for name, column in events.items()}
                values.append(None if seen is None else answer(call, source, seen, asker, itself))
        return found


def is_missing(value):
    return value is None or value != value


def as_feature(value):
    return None if is_missing(value) else value if isinstance(value, str) else float(value)


def scatter(xs, ys):
    """n^2 times the population covariance, of values in units of 2^-64."""
    return len(xs) * sum(x * y for x, y in zip(xs, ys, strict=True)) - sum(xs) * sum(ys)


def units_of(values):
    return [round(Fraction(value) * 2**64) for value in values]


def moment(name, values):
    count = len(values)
    if infinities := {value for value in values if math.isinf(value)}:
        return infinities.pop() if len(infinities) == 1 and name in ("sum", "mean") else None
    units = units_of(values)
    if name in ("sum", "mean"):
        return (
            sum(units) / (2**64 * (1 if name == "sum" else count))
            if count or name == "sum"
            else None
        )
    if count < (3 if name == "skew" else 2):
        return None
    second = scatter(units, units) / 2**128
    if name == "skew":
        third = sum((count * unit - sum(units)) ** 3 for unit in units) / (count * 2**192)
        adjusted = third / (second * math.sqrt(second) or nan) * math.sqrt(count * (count - 1))
        return as_feature(adjusted / (count - 2))
    variance = second / (count * (count - 1))
    return variance if name == "var" else math.sqrt(variance)


def paired(name, pairs):
    count = len(pairs)
    if count < 2 or any(math.isinf(value) for pair in pairs for value in pair):
        return None
    ys, xs = (units_of(side) for side in zip(*pairs, strict=True))
    joint, of_y, of_x = (scatter(a, b) / 2**128 for a, b in [(xs, ys), (ys, ys), (xs, xs)])
    divisor = {"cov": count * (count - 1), "slope": of_x, "corr": math.sqrt(of_x * of_y)}[name]
    if not divisor:
        return None
    return max(-1, min(1, joint / divisor)) if name == "corr" else joint / divisor


def quantile(values, level):
    ordered = sorted(map(float, values))
    below, fraction = divmod(level * (len(values) - 1), 1)
    lower, upper = ordered[int(below)], ordered[int(below) + (fraction > 0)]
    if lower == upper:
        return lower
    if fraction == 0.5 or math.isinf(upper - lower):
        return as_feature(lower * (1 - fraction) + upper * fraction)
    return lower + (upper - lower) * fraction


def answer(call, source, seen, asker, itself):
    name, *arguments = call
    if name == "since_last":
        return asker["t"] - source["t"][seen[-1]] if seen else None
    if not arguments:
        return len(seen)
    column, own = source[arguments[0]], asker[arguments[0]]
    if name == "lag":
        steps = arguments[1] if len(arguments) > 1 else 1
        return as_feature(column[seen[-steps]]) if len(seen) >= steps else None
    seen = [row for row in seen if not is_missing(column[row])]
    values = [column[row] for row in seen]
    match name:
        case "count":
            return len(values)
        case "distinct":
            return len(set(values))
        case "changes":
            return sum(a != b for a, b in pairwise(values))
        case "is_new":
            return None if is_missing(own) else own not in values
        case "sum" | "mean" | "var" | "std" | "skew":
            return moment(name, values)
        case "cov" | "corr" | "slope":
            second = source[arguments[1]]
            return paired(name, [(column[i], second[i]) for i in seen if second[i] is not None])
        case _ if not values or (name == "rank" and is_missing(own)):
            return None
        case "rank":
            others = [float(column[row]) for row in seen if row != itself]
            return 1 + sum(x < float(own) for x in others) + others.count(float(own)) / 2
        case "median" | "quantile":
            return quantile(values, 0.5 if name == "median" else arguments[1])
    picks = {"min": min, "max": max, "first": lambda v: v[0], "last": lambda v: v[-1]}
    return as_feature(picks[name](values))
