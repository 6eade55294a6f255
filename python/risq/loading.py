"""Reading saved scorers and models."""

from typing import Any

from risq._native import FilePath, Handle, call, create, decode, encode_path, ffi, lib, operation
from risq.errors import InputError
from risq.scorer import Scorer


def _estimator_for(model: Handle, device: str, n_jobs: int | None) -> Any:
    from risq.boosting import BoostedClassifier, BoostedRegressor

    for candidate in (BoostedClassifier, BoostedRegressor):
        if (estimator := candidate._around(model, device, n_jobs)) is not None:
            return estimator
    raise InputError(f"Python has no class for models of kind {decode(lib.risq_model_kind(model))}")


def load(path: FilePath, *, device: str = "auto", n_jobs: int | None = None) -> Any:
    """The Scorer or estimator that was saved at `path`, set to run on `device`."""
    encoded = encode_path(path)
    saved = ffi.new("risq_saved *")
    with operation(device, n_jobs):
        call(lib.risq_saved_identify, encoded, saved)
        if saved[0] == lib.RISQ_SAVED_SCORER:
            return Scorer._around(create("scorer", lib.risq_scorer_load, encoded), device, n_jobs)
        return _estimator_for(create("model", lib.risq_model_load, encoded), device, n_jobs)
