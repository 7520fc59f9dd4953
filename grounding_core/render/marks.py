"""Cuts an answer into pieces, each shown under the one claim that matters most there."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from grounding_core.model import Claim


class Piece(NamedTuple):
    """A stretch of the answer. Claims are given by their position in the list.

    Attributes:
        top: The worst, then shortest, claim that covers the stretch.
        ending: The claims that end with it.
    """

    text: str
    top: int | None
    ending: list[int]


def pieces(answer: str, claims: Sequence[Claim]) -> Iterator[Piece]:
    """The whole answer, in order. Claims may nest and overlap."""
    starting: defaultdict[int, list[int]] = defaultdict(list)
    ending: defaultdict[int, list[int]] = defaultdict(list)
    for position, claim in enumerate(claims):
        starting[claim.start].append(position)
        ending[claim.end].append(position)
    covering: list[tuple[int, int, int]] = []
    for start, end in pairwise(sorted({0, len(answer), *starting, *ending})):
        for position in starting[start]:
            claim = claims[position]
            heapq.heappush(covering, (-claim.status.severity, len(claim.text), position))
        while covering and claims[covering[0][2]].end <= start:
            heapq.heappop(covering)
        yield Piece(answer[start:end], covering[0][2] if covering else None, ending[end])
