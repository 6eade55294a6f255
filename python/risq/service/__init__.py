"""The HTTP service behind `risq serve`. docs/serving.md describes what it promises.

Its modules need the `serve` extra, apart from `address`.
"""
