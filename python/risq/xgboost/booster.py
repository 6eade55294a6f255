"""Booster: a model, its parameters and its attributes, and while it trains the engine's state."""

import copy
import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from risq._arguments import one_of
from risq._drafts import write_whole
from risq._frames.handles import are_places
from risq._models import c_model, c_trees
from risq._models.c_model import Range
from risq._models.examples import by_row
from risq._models.orders import ORDERS_NOTE, orders_in
from risq._models.table import Table
from risq._models.training import Schedule, Settings, Task, Training, measure, train_rounds
from risq._native import FilePath, Handle, lib, operation
from risq._quoting import counted
from risq._warnings import quiet
from risq.callback import Log
from risq.errors import InputError
from risq.xgboost import _files
from risq.xgboost._codes import with_codes_read
from risq.xgboost._json_reader import model_from_json
from risq.xgboost._objectives import link_of
from risq.xgboost._params import Parameters, Params, refuse, updated
from risq.xgboost._refused import refused
from risq.xgboost._results import on_host, rounds_asked, shaped
from risq.xgboost._tables import feature_types, nodes_table, shown_names, split_histogram
from risq.xgboost._tasks import (
    Evals,
    Function,
    by_name,
    checked,
    named_scores,
    plain_output,
    task_for,
)
from risq.xgboost.data import DMatrix, table_from

_OF_ONE_FIT = ("base_score", "early_stopping_rounds", "n_estimators")
_OF_THE_MODEL = (
    "objective",
    "num_class",
    "huber_slope",
    "quantile_alpha",
    "tweedie_variance_power",
)
_BEST = ("best_iteration", "best_score")


class Booster:
    """A boosted model with its parameters and attributes, as XGBoost's class of this name."""

    def __init__(
        self,
        params: Params | None = None,
        cache: Sequence[DMatrix] | None = None,
        model_file: "FilePath | bytearray | Booster | None" = None,
    ) -> None:
        """Rows are kept from the first `update` on, so `cache` need not name them."""
        for matrix in cache or ():
            checked(matrix, "each of cache")
        self._settings = Parameters({})
        self._model: Handle | None = None
        self._notes: dict[str, str] = {}
        self._training: Training | None = None
        self._updated_with: object = None
        if isinstance(model_file, Booster):
            vars(self).update(vars(model_file.copy()))
        elif model_file is not None:
            self._adopt(_files.model_of(model_file))
        if params:
            self.set_param(params)

    @classmethod
    def _around(cls, model: Handle | None, settings: Settings) -> Self:
        made = cls()
        made._settings = Parameters(settings.options, settings.device, settings.n_jobs)
        made._model, made._notes = model, c_model.notes_of(model) if model else {}
        return made

    def _adopt(self, model: Handle) -> None:
        """A loaded model brings its options, under those that were set on this booster."""
        saved = c_model.options_of(model)
        options = {name: saved[name] for name in saved if name not in _OF_ONE_FIT}
        options |= {**self._settings.options, **{name: saved[name] for name in _OF_THE_MODEL}}
        options = {name: value for name, value in options.items() if value is not None}
        self._settings = dataclasses.replace(self._settings, options=options)
        self._model, self._notes, self._training = model, c_model.notes_of(model), None

    def _so_far(self) -> Handle | None:
        """The model of the rounds until now, if there is one."""
        held = lib.risq_model_rounds(self._model) if self._model else -1
        if self._training and self._training.rounds != held:
            self._model = self._training.model()
        return self._model

    @property
    def _current(self) -> Handle:
        if (model := self._so_far()) is None:
            raise InputError("the booster has no model yet. Train it or load one.")
        return model

    @property
    def _fitted(self) -> Handle:
        """With the attributes, as it is saved."""
        return c_model.with_notes(self._current, self._notes)

    def _noted_so_far(self) -> Handle | None:
        return self._fitted if self._so_far() else None

    def _start(self, task: Task, settings: Parameters) -> Training:
        self._training = Training(task, settings, self._so_far())
        self._settings, self._updated_with = settings, None
        self.set_attr(**task.notes)
        return self._training

    def _finish(self) -> None:
        """Lets go of the rows."""
        self._so_far()
        self._training = None

    def _train(self, task: Task, schedule: Schedule) -> tuple[Self, Log, str]:
        """The booster that the callbacks leave, the metrics, and the device that did the work."""
        if schedule.early_stopping_rounds and not task.watched:
            raise InputError("early stopping needs an evaluation set")
        engine_stops = schedule.engine_can_stop(task)
        settings = self._settings.replacing(
            n_estimators=max(schedule.rounds, 1),
            early_stopping_rounds=schedule.early_stopping_rounds if engine_stops else None,
        )
        self.set_attr(**dict.fromkeys(_BEST))
        with quiet(settings.is_quiet):
            training = self._start(task, settings)
            first = training.rounds
            callbacks = schedule.all_callbacks(engine_stops, bool(task.watched))
            result = train_rounds(training, schedule, callbacks, self)
        self._finish()
        if training.best_round >= 0:
            *_, metrics = training.log.values()
            *_, scores = metrics.values()
            self.set_attr(
                best_iteration=training.best_round, best_score=scores[training.best_round - first]
            )
        return result, training.log, training.device

    def _training_on(self, dtrain: DMatrix, obj: Function | None) -> Training:
        """The same one from call to call, while the rows stay the same."""
        key = checked(dtrain, "dtrain")._examples
        if self._training and self._updated_with is key and self._training.is_usable_here:
            return self._training
        settings = self._settings.replacing(early_stopping_rounds=None)
        training = self._start(*task_for(dtrain, settings, self._noted_so_far(), obj=obj))
        self._updated_with = key
        return training

    def update(self, dtrain: DMatrix, iteration: int, fobj: Function | None = None) -> None:
        """One more round. Rounds are numbered by the booster, whatever `iteration` is."""
        training = self._training_on(dtrain, fobj)
        if fobj is None:
            training.run(1)
        else:
            training.follow(lambda margins: fobj(on_host(margins), dtrain))

    def boost(
        self, dtrain: DMatrix, iteration: Any = 0, grad: Any = None, hess: Any = None
    ) -> None:
        """One more round on these gradients. The older boost(dtrain, grad, hess) works too."""
        if hess is None:
            grad, hess = iteration, grad
        self._training_on(dtrain, lambda _margins, _matrix: (grad, hess)).step(grad, hess)

    def set_param(self, params: Params | str, value: object = None) -> None:
        """Takes a dict, pairs, or one name and its value. They hold for the rounds to come."""
        settings = updated(self._settings, {params: value} if isinstance(params, str) else params)
        before, after = (each.options.get("objective") for each in (self._settings, settings))
        if self.num_boosted_rounds() and link_of(before) != link_of(after):
            raise InputError(
                f"the model was trained for {before}, and cannot predict for {after}. "
                "Keep its objective, and use output_margin=True for its margins."
            )
        if self._training and self._training.is_usable_here:
            self._training.change(settings)
        else:
            self._finish()
        self._settings = settings

    def eval_set(
        self,
        evals: Evals,
        iteration: int = 0,
        feval: Function | None = None,
        output_margin: bool = True,
    ) -> str:
        """The model's metrics on each matrix, as the line that training prints."""
        line = f"[{iteration}]"
        for name, matrix in by_name(evals).items():
            model = self._current
            examples = matrix._examples_for(c_model.wanted_by(model), orders_in(self._notes), model)
            for metric, score in measure(model, self._settings, examples).items():
                line += f"\t{name}-{metric}:{score:.17f}"
            if feval is not None:
                scores = named_scores(feval(self.predict(matrix, output_margin), matrix))
                line += "".join(f"\t{name}-{metric}:{score:f}" for metric, score in scores)
        return line

    def eval(self, data: DMatrix, name: str = "eval", iteration: int = 0) -> str:
        """As `eval_set`, for one matrix."""
        return self.eval_set([(data, name)], iteration)

    def _evaluate(
        self, table: Table, output: int, rounds: Range, base_margin: Handle, by_name: bool
    ) -> Handle:
        model, settings = self._current, self._settings
        with operation(settings.prediction_device, settings.n_jobs), quiet(settings.is_quiet):
            wanted = c_model.wanted_by(model)
            in_order = output == lib.RISQ_OUTPUT_CONTRIBUTIONS
            frame = table.frame_for(wanted, by_name=by_name, in_order=in_order)
            features = with_codes_read(table, frame, wanted.names, orders_in(self._notes), model)
            return c_model.evaluate(model, features, output, rounds, base_margin)

    def predict(
        self,
        data: DMatrix,
        output_margin: bool = False,
        *,
        pred_leaf: bool = False,
        pred_contribs: bool = False,
        validate_features: bool = True,
        training: bool = False,
        iteration_range: Range = (0, 0),
        ntree_limit: int | None = None,
        strict_shape: bool = False,
        **unsupported: object,
    ) -> Any:
        """A NumPy array. As in XGBoost's gbtree, `training` makes no difference."""
        refuse(**unsupported)
        if pred_leaf and pred_contribs:
            raise InputError("ask for pred_leaf or pred_contribs, not both")
        output = lib.RISQ_OUTPUT_MARGIN if output_margin else plain_output(self._settings)
        if pred_leaf or pred_contribs:
            output = lib.RISQ_OUTPUT_LEAVES if pred_leaf else lib.RISQ_OUTPUT_CONTRIBUTIONS
        rounds = rounds_asked(iteration_range, ntree_limit)
        margin = checked(data, "data")._examples.base_margin
        result = self._evaluate(data._table, output, rounds, margin, validate_features)
        return shaped(None, result, output, lib.risq_model_outputs(self._current), strict_shape)

    def inplace_predict(
        self,
        data: object,
        *,
        iteration_range: Range = (0, 0),
        predict_type: str = "value",
        missing: float | None = math.nan,
        validate_features: bool = True,
        base_margin: object = None,
        strict_shape: bool = False,
    ) -> Any:
        """On the device that `data` is on."""
        one_of(predict_type, "predict_type", ("value", "margin"))
        is_margin = predict_type == "margin"
        output = lib.RISQ_OUTPUT_MARGIN if is_margin else plain_output(self._settings)
        table = table_from(data, missing)
        margin = by_row(base_margin, table.shape[0], "base_margin")
        result = self._evaluate(table, output, iteration_range, margin, validate_features)
        return shaped(data, result, output, lib.risq_model_outputs(self._current), strict_shape)

    def num_boosted_rounds(self) -> int:
        """So far, and 0 with no model."""
        if self._training:
            return self._training.rounds
        return int(lib.risq_model_rounds(self._model)) if self._model else 0

    def num_features(self) -> int:
        """How many the model reads."""
        return len(c_model.feature_names(self._current))

    @property
    def feature_names(self) -> list[str] | None:
        """None if the features are known only by their places."""
        names = c_model.feature_names(model) if (model := self._so_far()) else []
        return None if are_places(names) else names

    @feature_names.setter
    def feature_names(self, names: Sequence[str] | None) -> None:
        if names is not None and len(names) != self.num_features():
            raise InputError(
                f"the model has {counted(self.num_features(), 'feature')}, not {len(names)}"
            )
        document = _files.document_of(self._fitted)
        document["learner"]["feature_names"] = [] if names is None else list(names)
        self._adopt(model_from_json(document))

    @property
    def feature_types(self) -> list[str] | None:
        """Each is "c" or "float". None if the features have neither names nor categories."""
        model = self._so_far()
        return (model and feature_types(model)) or None

    def attr(self, key: str) -> str | None:
        """An attribute's text, or None."""
        return self._notes.get(key)

    def attributes(self) -> dict[str, str]:
        """All of them. They are saved with the model."""
        return {key: text for key, text in self._notes.items() if key != ORDERS_NOTE}

    def set_attr(self, /, **attributes: object) -> None:
        """None removes one."""
        merged = {**self._notes, **attributes}
        self._notes = {key: str(value) for key, value in merged.items() if value is not None}

    def _of_early_stopping(self, key: str) -> str:
        if key not in self._notes:
            raise AttributeError(f"{key} is only defined when early stopping is used")
        return self._notes[key]

    @property
    def best_iteration(self) -> int:
        """The round that early stopping chose, from 0."""
        return int(self._of_early_stopping("best_iteration"))

    @best_iteration.setter
    def best_iteration(self, iteration: int) -> None:
        self.set_attr(best_iteration=iteration)

    @property
    def best_score(self) -> float:
        """The deciding metric at `best_iteration`."""
        return float(self._of_early_stopping("best_score"))

    @best_score.setter
    def best_score(self, score: float) -> None:
        self.set_attr(best_score=score)

    @property
    def best_ntree_limit(self) -> int:
        """The number of rounds up to the best, or without early stopping all of them."""
        return self.best_iteration + 1 if self.attr("best_iteration") else self.num_boosted_rounds()

    def get_score(self, fmap: str = "", importance_type: str = "weight") -> dict[str, float]:
        """Of the features that some split uses."""
        refuse(fmap=bool(fmap))
        model = self._current
        splits = c_trees.importances(model, "weight", normalised=False)
        scores = c_trees.importances(model, importance_type, normalised=False).tolist()
        named = zip(shown_names(model), scores, splits, strict=True)
        return {name: score for name, score, count in named if count}

    def get_fscore(self, fmap: str = "") -> dict[str, float]:
        """How many splits use each feature."""
        return self.get_score(fmap)

    def get_dump(
        self, fmap: str = "", with_stats: bool = False, dump_format: str = "text"
    ) -> list[str]:
        """Each tree as "text" or "json"."""
        refuse(fmap=bool(fmap))
        return c_trees.dump(self._current, with_stats, dump_format, shown_names(self._current))

    def dump_model(
        self, fout: Any, fmap: str = "", with_stats: bool = False, dump_format: str = "text"
    ) -> None:
        """`fout` is a path or an open text file."""
        trees = self.get_dump(fmap, with_stats, dump_format)
        if dump_format == "json":
            text = "[\n" + ",\n".join(trees) + "\n]"
        else:
            text = "".join(f"booster[{place}]:\n{tree}" for place, tree in enumerate(trees))
        if hasattr(fout, "write"):
            fout.write(text)
        else:
            write_whole(fout, text.encode())

    def trees_to_dataframe(self, fmap: str = "") -> Any:
        """A pandas DataFrame with a row for each node."""
        refuse(fmap=bool(fmap))
        return nodes_table(self._current)

    def get_split_value_histogram(
        self, feature: str, fmap: str = "", bins: int | None = None, as_pandas: bool = True
    ) -> Any:
        """The upper edge and the count of each bin of the feature's thresholds that has some."""
        refuse(fmap=bool(fmap))
        return split_histogram(self._current, feature, bins, as_pandas)

    get_categories = refused("Booster.get_categories")
    load_config = refused("Booster.load_config", "Use set_param.")
    reset = refused("Booster.reset", "Use copy, which holds no training data.")
    save_config = refused("Booster.save_config", "A pickle keeps a booster's parameters.")

    def save_model(self, fname: FilePath) -> None:
        """As XGBoost's JSON if the name ends in .json, and else as its UBJSON."""
        _files.save(self._fitted, fname)

    def save_raw(self, raw_format: str = "ubj") -> bytearray:
        """The bytes of a model file: "ubj" or "json"."""
        return bytearray(_files.to_bytes(self._fitted, raw_format))

    def load_model(self, fname: FilePath | bytearray) -> None:
        """From a file or its bytes, in XGBoost's JSON or UBJSON or in risq's own format."""
        self._adopt(_files.load(fname))

    def __getitem__(self, rounds: int | slice) -> Self:
        """A booster of some of the rounds, which has no best round."""
        chosen = range(self.num_boosted_rounds())[rounds]
        span = range(chosen, chosen + 1) if isinstance(chosen, int) else chosen
        refuse(**{"a slice with a step": span.step != 1})
        if not span or (isinstance(rounds, slice) and (rounds.stop or 0) > span.stop):
            raise IndexError(f"the booster has {counted(self.num_boosted_rounds(), 'round')}")
        part = self.copy()
        part._model = c_trees.sliced(self._current, span.start, span.stop)
        part.set_attr(**dict.fromkeys(_BEST))
        return part

    def __iter__(self) -> Iterator[Self]:
        return (self[place] for place in range(self.num_boosted_rounds()))

    def __copy__(self) -> Self:
        made = type(self)()
        made._settings, made._model, made._notes = self._settings, self._so_far(), {**self._notes}
        return made

    def __deepcopy__(self, _memo: object) -> Self:
        return copy.copy(self)

    def copy(self) -> Self:
        """It shares the trees, and holds no training data."""
        return copy.copy(self)

    def __getstate__(self) -> dict[str, Any]:
        model = self._so_far()
        return {
            "model": model and c_model.to_bytes(model),
            "settings": dataclasses.asdict(self._settings),
            "attributes": self._notes,
        }

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        Booster.__init__(self)
        self._model = state["model"] and c_model.from_bytes(state["model"])
        self._settings, self._notes = Parameters(**state["settings"]), dict(state["attributes"])
