"""Graphs of accounts, devices or anything else with an id. docs/graphs.md gives the rules."""

from risq.graph._as_of import features_as_of
from risq.graph._graph import Graph

__all__ = ["Graph", "features_as_of"]
