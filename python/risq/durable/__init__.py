"""Live scoring with a log: what is answered is on the disk first. docs/log.md has the rules."""

from risq.durable.engine import DurableLive, Status
from risq.durable.errors import ConflictError, StorageError, UnknownIdError
from risq.durable.exporting import export
from risq.durable.messages import Labels, Observe, Reply, Request, Score
from risq.durable.strict_json import MOST_BYTES, decode_json
from risq.durable.swapping import Swap

__all__ = [
    "MOST_BYTES",
    "ConflictError",
    "DurableLive",
    "Labels",
    "Observe",
    "Reply",
    "Request",
    "Score",
    "Status",
    "StorageError",
    "Swap",
    "UnknownIdError",
    "decode_json",
    "export",
]
