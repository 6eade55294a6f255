"""XGBoost's JSON model, both ways (docs/model-exchange.md)."""

import json
from collections.abc import Mapping
from typing import Any

from risq.errors import DamagedFileError, InputError
from risq.xgboost._json_reader import model_from_json
from risq.xgboost._json_writer import model_to_json

__all__ = ["decode_document", "encode_document", "model_from_json", "model_to_json"]

_OLD_BINARY_START = b"binf"


def encode_document(document: Mapping[str, Any]) -> bytes:
    """Text stays UTF-8, because XGBoost does not decode \\u escapes."""
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()


def decode_document(saved: bytes | bytearray) -> Any:
    if saved.startswith(_OLD_BINARY_START):
        raise InputError(
            "it is in XGBoost's old binary format, and risq reads only its JSON and UBJSON. Load "
            'it in XGBoost and call save_model("model.json").'
        )
    try:
        # XGBoost writes some control characters in names as they are.
        return json.loads(saved, strict=False)
    except (ValueError, RecursionError) as error:
        raise DamagedFileError(
            f"not a whole JSON model ({error}). In XGBoost, write one with "
            'save_model("model.json").'
        ) from None
