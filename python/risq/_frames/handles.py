"""Putting C frames together and taking them apart, for code that holds only their handles."""

from collections.abc import Iterable

from risq._native import Handle, create, decode, device_name, encode_all, lib


def names_of(frame: Handle) -> list[str]:
    return [decode(lib.risq_frame_name(frame, i)) for i in range(lib.risq_frame_width(frame))]


def place_names(width: int) -> list[str]:
    """Those that the columns of a bare matrix get."""
    return [f"x{place}" for place in range(width)]


def are_places(names: list[str]) -> bool:
    return names == place_names(len(names))


def assemble(names: Iterable[object], columns: list[Handle]) -> Handle:
    encoded = encode_all(names, "a column's name")
    return create("frame", lib.risq_frame_create, encoded, columns, len(columns))


def one_column(column: Handle) -> Handle:
    """As a frame, under the name of a bare matrix's first column."""
    return assemble(["x0"], [column])


def columns_of(frame: Handle) -> list[Handle]:
    """Borrowed from the frame."""
    return [lib.risq_frame_column(frame, i) for i in range(lib.risq_frame_width(frame))]


def column_at(frame: Handle, index: int) -> Handle:
    return create("column", lib.risq_frame_get, frame, lib.risq_frame_name(frame, index))


def moved(column: Handle, device: int) -> Handle:
    alone = one_column(column)
    return column_at(create("frame", lib.risq_frame_move, alone, device=device_name(device)), 0)


def copied(frame: Handle) -> Handle:
    """For what outlives a call, and so must not see later changes to the caller's memory."""
    return create("frame", lib.risq_frame_copy, frame)


def copied_column(column: Handle) -> Handle:
    return column_at(copied(one_column(column)), 0)


def taken(frame: Handle, rows: Handle) -> Handle:
    return create("frame", lib.risq_frame_take, frame, rows)


def taken_column(column: Handle, rows: Handle) -> Handle:
    return column_at(taken(one_column(column), rows), 0)
