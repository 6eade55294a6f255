"""Sums over all ranks, through the host.

Ranks pair up by the bits of their numbers. Small arrays are swapped whole at each step. Large ones
are halved on the way down and put together on the way up, so that a rank sends less than twice the
array however many there are. Each rank beyond a power of two leans on one within it, its partner.
"""

import itertools
import pickle
import zlib
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from risq.dask._links import NOTHING, Links
from risq.errors import WorkerError

Words: TypeAlias = NDArray[np.int64]

_WHOLE_WORDS = 1 << 13
"""Up to this many, one more message costs more than halving saves."""
_MOST_WORDS = 1 << 18
"""At a time, so that what arrives is still in the cache when it is added."""


class Sums:
    """Every rank must make the same calls. None returns before all have made it."""

    def __init__(self, links: Links, rank: int, addresses: Sequence[str]) -> None:
        self._links, self._rank, self._count = links, rank, len(addresses)
        core = 1 << self._count.bit_length() - 1
        bits = range(core.bit_length() - 1 if rank < core else 0)
        self._peers = [rank ^ 1 << bit for bit in bits]
        self._partners = [rank ^ core] if rank ^ core < self._count else []
        self._spare: Words = np.empty(_MOST_WORDS, np.int64)
        links.open(rank, self._peers + self._partners, addresses)

    def _swap(self, peer: int, outgoing: Words, incoming: Words) -> Words:
        self._links.swap(peer, outgoing.view(np.uint8).data, incoming.view(np.uint8).data)
        return incoming

    def _add(self, peer: int, outgoing: Words, own: Words) -> None:
        own += self._swap(peer, outgoing, self._spare[: len(own)])

    def _sum_among(self, peers: Sequence[int], values: Words) -> None:
        if len(values) <= _WHOLE_WORDS or len(peers) < 2:
            for peer in peers:
                self._add(peer, values, values)
            return
        peer, halves = peers[0], np.array_split(values, 2)
        own, other = halves if self._rank < peer else reversed(halves)
        self._add(peer, other, own)
        self._sum_among(peers[1:], own)
        self._swap(peer, own, other)

    def _sum(self, values: Words) -> None:
        nothing = values[:0]
        for partner in self._partners:
            if partner < self._rank:
                self._swap(partner, values, nothing)
                self._swap(partner, nothing, values)
                return
            self._add(partner, nothing, values)
        self._sum_among(self._peers, values)
        for partner in self._partners:
            self._swap(partner, values, nothing)

    def _require_in_step(self, topic: str, size: int) -> None:
        """Otherwise ranks would misread one another's bytes, or wait for ever."""
        own = np.array([zlib.crc32(topic.encode()), size], np.int64).data.cast("B")
        neighbours, heard = self._peers + self._partners, memoryview(bytearray(len(own)))
        for peer in neighbours:
            self._links.swap(peer, own, NOTHING)
        for peer in neighbours:
            self._links.swap(peer, NOTHING, heard)
            if heard != own:
                raise WorkerError("the workers are out of step. Give them one version of risq.")

    def sum(self, values: Words, topic: str = "a sum") -> None:
        """In place."""
        self._require_in_step(topic, len(values))
        for start in range(0, len(values), _MOST_WORDS):
            self._sum(values[start : start + _MOST_WORDS])

    def meet(self, topic: str) -> None:
        self.sum(np.zeros(1, np.int64), topic)

    def gather(self, value: object) -> list[Any]:
        """Every rank's value, by rank. Each writes its own part of an array of zeros."""
        own = pickle.dumps(value)
        sizes = np.zeros(self._count, np.int64)
        sizes[self._rank] = len(own)
        self.sum(sizes, "a gathering")
        starts = [0, *itertools.accumulate(sizes.tolist())]
        words = np.zeros(starts[-1] // 8 + 1, np.int64)
        view = words.data.cast("B")
        view[starts[self._rank] : starts[self._rank + 1]] = own
        self.sum(words, "a gathering")
        return [pickle.loads(view[start:stop]) for start, stop in itertools.pairwise(starts)]
