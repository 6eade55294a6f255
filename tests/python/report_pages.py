"""Loans to report on, and a page read back as text."""

from collections import defaultdict
from html.parser import HTMLParser
from pathlib import Path

import numpy as np

HOSTILE = [
    "</script><script>document.title='x'</script>",
    "$\\frac{x$",
    '<img src="x">',
    "収入 доход",
]


def loans(rows=4000, seed=0, shift=0.0):
    draw = np.random.default_rng(seed)
    debt, age = draw.normal(shift, 1, rows), draw.integers(18, 80, rows)
    region = draw.choice(["north", "south", "east"], rows)
    margin = debt - age / 40 + (region == "east") / 2 - 0.5
    return {
        "id": np.arange(rows),
        "day": np.datetime64("2024-01-01T00:00:00") + np.arange(rows) * np.timedelta64(1, "h"),
        "debt": debt,
        "age": age,
        "region": region,
        "amount": draw.integers(100, 9000, rows),
        "bad": (draw.random(rows) < 1 / (1 + np.exp(-margin))).astype(int),
    }


def figure(cell):
    return float(cell.replace(",", "").removesuffix("%")) / (100 if cell.endswith("%") else 1)


class Page(HTMLParser):
    """Each section's text, its tables' rows by their first cell, and the alerts."""

    def __init__(self, path):
        super().__init__()
        self.text, self.alerts, self.ids = defaultdict(str), [], set()
        self._rows, self._section, self._within = defaultdict(list), None, None
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.ids.add(attributes.get("id"))
        if tag == "section":
            self._section = attributes["id"]
        elif tag == "tr":
            self._rows[self._section].append([])
        elif tag in ("th", "td"):
            self._within = self._rows[self._section][-1]
            self._within.append("")
        elif tag == "li":
            self.alerts.append(self._within_alert(attributes["class"]))

    def _within_alert(self, level):
        self._within = [level, ""]
        return self._within

    def handle_endtag(self, tag):
        if tag in ("th", "td", "li"):
            self._within[-1] = " ".join(self._within[-1].split())
            self._within = None

    def handle_data(self, data):
        self.text[self._section] += data
        if self._within is not None:
            self._within[-1] += data

    def rows(self, section):
        return {first: rest for first, *rest in self._rows[section]}

    def column(self, section, title):
        """Of a section's first table."""
        titles, *rows = self._rows[section]
        return {
            row[0]: row[titles.index(title)]
            for row in rows
            if len(row) == len(titles) and row != titles
        }

    def said(self, *levels):
        return " ".join(text for level, text in self.alerts if level in levels or not levels)
