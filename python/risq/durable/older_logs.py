"""What a log of an earlier version may hold that would now mean something else."""

import orjson

from risq._quoting import quoted
from risq.durable.log import Log
from risq.durable.model import logged_feed
from risq.errors import InputError

_ENTRIES_A_READ = 4096


def require_same_meaning(log: Log) -> None:
    """Version 1 took a point in text for the decimal mark, whatever the model's `decimal`."""
    if log.opened_version != 1:
        return
    feed = logged_feed(log, None, log.last_position())
    if feed is None or feed.input.decimal != ",":
        return
    numbers = [name for name, field in feed.fields.items() if field.kind in ("number", "integer")]
    after = 0
    while entries := log.requests(after, _ENTRIES_A_READ):
        after = entries[-1].position
        for record in (orjson.loads(entry.body) for entry in entries):
            for name in numbers:
                if isinstance(text := record.get(name), str) and "." in text:
                    raise InputError(
                        f"{log.folder}: an earlier risq logged {quoted(name)} as the text "
                        f"{quoted(text)} and read it with a decimal point, which the model's "
                        'decimal = "," now rules out. Export the log to Parquet with that risq, '
                        "and start a new state folder with it as --history."
                    )
