"""Where a period of a panel's times starts or ends."""

import contextlib
import datetime

from risq._native import Handle, encode, ffi, lib
from risq.factors._panel import Panel


def edge_of(panel: Panel, given: object, what: str) -> Handle:
    """A date, a time, a number or their text, for C. A time with no zone is in that of the panel's
    times, which C cannot place, having no rules of zones."""
    if given is None:
        return ffi.NULL
    import pyarrow.compute as pc

    if zone := getattr(panel._frame(lib.risq_panel_times)[panel.time].to_arrow().type, "tz", None):
        with contextlib.suppress(ValueError):
            if not (time := datetime.datetime.fromisoformat(str(given))).tzinfo:
                given = pc.assume_timezone(time, zone, ambiguous="earliest", nonexistent="latest")
    return encode(str(given), what)
