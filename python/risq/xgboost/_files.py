"""Boosted models in files: XGBoost's JSON and UBJSON, and for reading risq's own form too."""

import os
from pathlib import Path
from typing import Any

from risq._arguments import one_of
from risq._drafts import write_whole
from risq._models import c_model
from risq._models.classes import with_classes_noted
from risq._native import FilePath, Handle, decode, expanded, file_error, lib
from risq.errors import DamagedFileError, InputError
from risq.xgboost import _ubjson
from risq.xgboost._json_reader import decode_document, model_from_json
from risq.xgboost._json_writer import ARRAY_TYPES, encode_document, model_to_json

_UBJSON_STARTS = (b"{L", b"{l", b"{I", b"{i", b"{U", b"{#")
_RISQ_START = b"\x89risq"


def _require_uncalibrated(model: Handle) -> None:
    if lib.risq_model_calibration(model):
        raise InputError(
            "the model is calibrated, which XGBoost's format, a Booster or more training would "
            "lose. Use its calibrated_classifiers_[0].estimator."
        )


def document_of(model: Handle) -> dict[str, Any]:
    _require_uncalibrated(model)
    return model_to_json(with_classes_noted(model))


def to_bytes(model: Handle, raw_format: str) -> bytes:
    one_of(raw_format, "raw_format", ("json", "ubj"))
    document = document_of(model)
    if raw_format == "ubj":
        return _ubjson.dumps(document, ARRAY_TYPES)
    return encode_document(document)


def save(model: Handle, path: FilePath) -> None:
    write_whole(path, to_bytes(model, "json" if Path(path).suffix.lower() == ".json" else "ubj"))


def _boosted(model: Handle) -> Handle:
    _require_uncalibrated(model)
    if (kind := decode(lib.risq_model_kind(model))) != "boost":
        raise InputError(f'boosted trees are needed, and this is a "{kind}" model')
    return model


def from_bytes(saved: bytes) -> Handle:
    if saved.startswith(_UBJSON_STARTS):
        try:
            document = _ubjson.loads(saved)
        except (ValueError, RecursionError) as error:
            raise DamagedFileError(f"not a whole UBJSON model ({error})") from None
        return model_from_json(document)
    if not saved.startswith(_RISQ_START):
        return model_from_json(decode_document(saved))
    return _boosted(c_model.from_bytes(saved))


def load(source: FilePath | bytes | bytearray) -> Handle:
    if isinstance(source, bytes | bytearray):
        return from_bytes(bytes(source))
    try:
        return from_bytes(expanded(source).read_bytes())
    except OSError as error:
        raise file_error(f"{source}: cannot be read: {error.strerror}.", error.errno) from None
    except (DamagedFileError, InputError) as error:
        raise type(error)(f"{source}: {error}") from None


def model_of(source: Any) -> Handle | None:
    """A model to go on from: an estimator, a Booster, a file or its bytes."""
    if source is None:
        return None
    if isinstance(source, str | os.PathLike | bytes | bytearray):
        return load(source)
    if not hasattr(type(source), "_fitted"):
        raise InputError(f"the model to go on from must be risq's or a file, not {source!r:.80}")
    return _boosted(source._fitted)
