"""XGBoost's parameters, in all their spellings, as the engine's settings."""

import dataclasses
import difflib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from risq._models.options import read_options, write_options
from risq._models.spelling import spelled
from risq._models.training import Settings
from risq._warnings import quiet, warn
from risq.errors import InputError
from risq.xgboost.config import checked_verbosity, get_config

Params: TypeAlias = Mapping[str, Any] | Iterable[tuple[str, Any]]
Complain: TypeAlias = Callable[[str], None]

_ARGUMENTS = {"n_estimators": "num_boost_round", "early_stopping_rounds": "early_stopping_rounds"}
_OPTIONS = read_options("boost", write_options("boost", {})).keys() - _ARGUMENTS.keys()
_ALIASES = {
    "alpha": "reg_alpha",
    "eta": "learning_rate",
    "lambda": "reg_lambda",
    "min_split_loss": "gamma",
    "nthread": "n_jobs",
    "seed": "random_state",
}
_WINNERS = ("learning_rate", "min_split_loss", "nthread", "reg_alpha", "reg_lambda", "seed")
"""Of a parameter's two names, the one whose value XGBoost takes when it is given both."""
_RETIRED = (
    "deterministic_histogram",
    "enable_experimental_json_serialization",
    "enable_feature_grouping",
    "gpu_batch_nrows",
    "max_conflict_rate",
    "max_search_group",
    "single_precision_histogram",
    "sketch_eps",
    "use_label_encoder",
)
# Parameters of which only some values are supported, as text in lower case.
_CHOICES = {
    "booster": ("gbtree",),
    "disable_default_eval_metric": ("0", "1", "false", "true"),
    "multi_strategy": ("one_output_per_tree",),
    "n_gpus": ("0", "1"),
    "num_parallel_tree": ("1",),
    "num_target": ("1",),
    "predictor": ("auto", "cpu_predictor", "gpu_predictor", "gpu_predict"),
    "process_type": ("default",),
    "silent": ("0", "1", "false", "true"),
    "tree_method": ("auto", "hist", "gpu_hist"),
    "updater": ("grow_quantile_histmaker", "grow_gpu_hist"),
    "validate_parameters": ("1", "true"),
}
_KNOWN = {*_OPTIONS, *_RETIRED, *_CHOICES, "device", "gpu_id", "n_jobs", "verbosity"}
_ASKS_FOR_GPU = (("tree_method", "gpu_hist"), ("updater", "grow_gpu_hist"), ("n_gpus", "1"))
_YES = ("1", "true")


@dataclasses.dataclass(frozen=True)
class Parameters(Settings):
    predictor: str = "auto"
    verbosity: int | None = None

    @property
    def prediction_device(self) -> str:
        if self.predictor == "cpu_predictor":
            return "cpu"
        is_asked = self.predictor != "auto" and not self.device.startswith("cuda")
        return "cuda" if is_asked else self.device

    @property
    def is_quiet(self) -> bool:
        return (get_config()["verbosity"] if self.verbosity is None else self.verbosity) == 0


def refuse(**arguments: object) -> None:
    """For arguments that XGBoost has and risq lacks."""
    for name, value in arguments.items():
        if value is not None and value is not False:
            raise InputError(f"risq.xgboost does not support {name}")


def _refuse_name(name: str) -> None:
    if name in _ARGUMENTS:
        raise InputError(f"{name} is not a booster's parameter. Pass {_ARGUMENTS[name]} to train.")
    near = difflib.get_close_matches(str(name), [*_KNOWN, *_ALIASES], n=1, cutoff=0.8)
    hint = f'. Did you mean "{near[0]}"?' if near else ""
    raise InputError(f'risq.xgboost does not support the parameter "{name}"{hint}')


def _choice(name: str, value: object) -> str:
    if (text := str(value).lower()) not in _CHOICES[name]:
        raise InputError(
            f"risq.xgboost does not support {name}={value!r}. "
            f"It may be {' or '.join(_CHOICES[name])}."
        )
    return text


def _are_equal(one: Any, other: Any) -> bool:
    try:
        return float(one) == float(other)
    except (TypeError, ValueError):
        return one is other


def _settled(params: Params | None, complain: Complain) -> list[tuple[str, Any]]:
    """With one name for each parameter, and without those that are None."""
    given = params.items() if isinstance(params, Mapping) else params or ()
    pairs = [(name, value) for name, value in given if value is not None]
    last = dict(pairs)
    losers = set()
    for names in _ALIASES.items():
        if all(name in last for name in names):
            loser, winner = sorted(names, key=_WINNERS.__contains__)
            losers.add(loser)
            if not _are_equal(last[loser], last[winner]):
                complain(
                    f"{loser}={last[loser]} has no effect: {winner}={last[winner]} sets the same "
                    "parameter, and wins. Leave one out."
                )
    return [(_ALIASES.get(name, name), value) for name, value in pairs if name not in losers]


def collected(params: Params | None, complain: Complain = warn) -> dict[str, Any]:
    """Checked, under their usual names. A later value replaces an earlier, but metrics add up."""
    values: dict[str, Any] = {}
    for name, value in _settled(params, complain):
        if name not in _KNOWN:
            _refuse_name(name)
        if name == "eval_metric":
            more = [value] if isinstance(value, str) or callable(value) else value
            if any(callable(each) for each in more):
                raise InputError("eval_metric takes names. Pass a function as custom_metric.")
            value = list(dict.fromkeys([*values.get(name, ()), *more]))
        values[name] = _choice(name, value) if name in _CHOICES else value
    if values.get("objective") == "reg:linear":
        values["objective"] = "reg:squarederror"
    if (seed := str(values.get("random_state"))).startswith("-") and seed[1:].isdecimal():
        values["random_state"] = int(seed) % 2**63
    return values


def _named_device(values: Mapping[str, Any]) -> str:
    return str(values.get("device", "")).replace("gpu", "cuda", 1)


def _without_overruled(values: Mapping[str, Any], complain: Complain) -> dict[str, Any]:
    """An explicit device wins over the older ways to ask for a GPU."""
    device, overruled = _named_device(values), []
    if device and not device.startswith("cuda"):
        overruled = [name for name, value in _ASKS_FOR_GPU if values.get(name) == value]
        overruled += ["predictor"] if values.get("predictor", "").startswith("gpu") else []
    card = str(values.get("gpu_id", -1))
    if card != "-1" and device not in ("", "cuda", f"cuda:{card}"):
        overruled.append("gpu_id")
    if overruled:
        asks = " and ".join(f"{name}={values[name]!r}" for name in overruled)
        complain(f'device="{device}" overrules {asks}')
    return {name: value for name, value in values.items() if name not in overruled}


def _device(values: Mapping[str, Any], before: str) -> str:
    if (card := str(values.get("gpu_id", -1))) != "-1":
        return f"cuda:{card}"
    if device := _named_device(values):
        return device
    if any(values.get(name) == value for name, value in _ASKS_FOR_GPU):
        return before if before.startswith("cuda") else "cuda"
    return "cpu" if values.get("n_gpus") == "0" else before


def thread_count(n_jobs: Any) -> Any:
    """To XGBoost, 0 means the default."""
    return None if n_jobs in (0, "0") else int(n_jobs) if isinstance(n_jobs, str) else n_jobs


def updated(before: Parameters, params: Params | None) -> Parameters:
    complaints: list[str] = []
    values = _without_overruled(collected(params, complaints.append), complaints.append)
    options = spelled({name: value for name, value in values.items() if name in _OPTIONS})
    if values.get("disable_default_eval_metric") in _YES and not before.options.get("eval_metric"):
        options.setdefault("eval_metric", "")
    write_options("boost", options)
    verbosity = values.get("verbosity", 0 if values.get("silent") in _YES else before.verbosity)
    after = Parameters(
        {**before.options, **options},
        _device(values, before.device),
        thread_count(values.get("n_jobs", before.n_jobs)),
        values.get("predictor", "auto" if "device" in values else before.predictor),
        None if verbosity is None else checked_verbosity(verbosity),
    )
    with quiet(after.is_quiet):
        for complaint in complaints:
            warn(complaint)
        for name in filter(values.__contains__, _RETIRED):
            warn(f"{name} has no effect: XGBoost itself has retired it")
    return after
