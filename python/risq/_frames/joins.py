"""A frame's joins."""

from typing import Literal, Self

from risq._arguments import as_list, checked_flag
from risq._frames.base import FrameBase
from risq._frames.convert import as_kept_frame
from risq._frames.hints import instead_of
from risq._frames.rows import Names
from risq._native import Handle, encode, encode_all, ffi, lib, with_defaults
from risq._units import Span, spelled_span
from risq.errors import InputError


def _pairs(**given: Names | None) -> list[tuple[Handle, Handle]]:
    """The keys' names in each frame, from three arguments: for both, the left and the right."""
    both, left, right = given
    passed = [name for name, value in given.items() if value is not None]
    if passed not in ([], [both], [left, right]):
        raise InputError(f"pass either {both}, or both {left} and {right}")
    sides = [encode_all(as_list(given[name]), f"a name in {name}") for name in passed] or [[]]
    if len(sides[0]) != len(sides[-1]):
        raise InputError(f"{left} and {right} must name equally many columns")
    return list(zip(sides[0], sides[-1], strict=True))


class Joins(FrameBase):
    def join(
        self,
        other: object,
        on: Names | None = None,
        how: Literal["inner", "left"] = "inner",
        *,
        left_on: Names | None = None,
        right_on: Names | None = None,
        suffix: str = "_right",
    ) -> Self:
        """Every pair of rows whose keys match, in this frame's order and then the other's.

        `other` is anything that Frame takes. Null matches nothing. With `how="left"`, a row with
        no match is kept, with nulls. The result has this frame's columns and then the other's
        without its keys, with `suffix` after a name that both have.
        """
        keys = _pairs(on=on, left_on=left_on, right_on=right_on)
        if not keys:
            raise InputError("a join needs keys: pass on, or left_on and right_on")
        options = with_defaults("join")
        options.how, options.suffix = _texts = encode(how, "how"), encode(suffix, "suffix")
        return self._derive(lib.risq_frame_join, as_kept_frame(other), keys, len(keys), options)

    @instead_of(strategy="direction=")
    def join_asof(
        self,
        other: object,
        on: str | None = None,
        *,
        left_on: str | None = None,
        right_on: str | None = None,
        by: Names | None = None,
        left_by: Names | None = None,
        right_by: Names | None = None,
        direction: Literal["backward", "forward"] = "backward",
        tolerance: Span = None,
        allow_exact_matches: bool = True,
        suffix: str = "_right",
    ) -> Self:
        """Each row with the other's last row at or before it, among those whose `by` keys match.

        `on` is a time or a number; neither frame has to be sorted. "forward" takes the first row
        at or after it. `tolerance` is the greatest distance: "5m", a timedelta or a number. A row
        with no match gets nulls.
        """
        axis = _pairs(on=on, left_on=left_on, right_on=right_on)
        if len(axis) != 1:
            raise InputError("an as-of join is on one column: pass on, or left_on and right_on")
        keys = _pairs(by=by, left_by=left_by, right_by=right_by)
        options = with_defaults("join_asof")
        limit = ffi.NULL if tolerance is None else encode(spelled_span(tolerance), "tolerance")
        texts = encode(direction, "direction"), encode(suffix, "suffix"), limit
        options.direction, options.suffix, options.tolerance = texts
        options.allow_exact_matches = checked_flag(allow_exact_matches, "allow_exact_matches")
        return self._derive(
            lib.risq_frame_join_asof, as_kept_frame(other), axis, keys, len(keys), options
        )
