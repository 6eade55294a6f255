"""A job's null_values in a table that did not come from its reader of files."""

from risq._native import Handle, lib
from risq._scoring.rewriting import TIME_TYPES, rewritten
from risq.files.sentinels import Sentinels


def with_blanks(frame: Handle, sentinels: Sentinels, id_field: str | None = None) -> Handle:
    def may_hold_one(name: str, kind: int) -> bool:
        if name == id_field or kind in (lib.RISQ_BOOL, *TIME_TYPES):
            return False
        return kind == lib.RISQ_TEXT or bool(sentinels.reals)

    if not sentinels.words:
        return frame
    return rewritten(frame, may_hold_one, lambda _name, values: sentinels.blanked(values))
