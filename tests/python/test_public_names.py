"""What all of the public names have in common."""

import importlib
import inspect

import numpy as np
import pytest

import risq

PACKAGES = (
    "callback dask datasets durable factors feature_selection graph live "
    "metrics model_selection options portfolio report xgboost"
)


def named_in(owner, names, prefix):
    """risq's own classes, functions and properties among them, and then their members."""
    for name in (name for name in names if not name.startswith("_")):
        found = (
            inspect.getattr_static(owner, name) if inspect.isclass(owner) else getattr(owner, name)
        )
        for wrapped in ("fget", "func", "__func__"):
            found = getattr(found, wrapped, found)
        found = inspect.unwrap(found)
        is_code = inspect.isclass(found) or inspect.isfunction(found)
        if is_code and found.__module__.startswith("risq."):
            yield f"{prefix}.{name}", found
            if inspect.isclass(found):
                yield from named_in(found, dir(found), f"{prefix}.{name}")


@pytest.fixture(scope="module")
def public():
    pytest.importorskip("distributed")
    pytest.importorskip("orjson")
    modules = [risq, *(importlib.import_module(f"risq.{name}") for name in PACKAGES.split())]
    found = {
        name: each
        for module in modules
        for name, each in named_in(module, module.__all__, module.__name__)
    }
    assert {"risq.Frame.join", "risq.KMeans.labels_", "risq.Scorer.id"} <= found.keys()
    return found


def test_each_has_a_docstring(public):
    assert [name for name, each in public.items() if not each.__doc__] == []


def test_seeds_and_threads_have_one_name_but_where_xgboost_has_another(public):
    others = [
        name
        for name, each in public.items()
        if not name.startswith("risq.xgboost.")
        and not (inspect.isclass(each) and issubclass(each, BaseException))
        if inspect.signature(each).parameters.keys() & {"seed", "threads", "nthread"}
    ]
    assert others == []


@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng])
def test_a_random_state_may_be_either_of_numpys_generators(generator):
    x = np.random.default_rng(0).normal(size=(40, 2))
    draws = [
        lambda state: risq.Frame(x).sample(5, random_state=state).to_numpy(),
        lambda state: (
            risq.IsolationForest(n_estimators=2, random_state=state).fit(x).score_samples(x)
        ),
        lambda state: risq.KMeans(9, max_iter=1, random_state=state).fit(x).cluster_centers_,
        lambda state: risq.model_selection.train_test_split(x, random_state=state)[0],
        lambda state: (
            risq.portfolio.value_at_risk(
                [1], covariance=[[1]], method="monte_carlo", scenarios=2000, random_state=state
            ).value_at_risk
        ),
    ]
    for draw in draws:
        first, again, other = (draw(generator(seed)) for seed in (1, 1, 2))
        assert np.array_equal(first, again)
        assert not np.array_equal(first, other)


def test_text_is_not_taken_for_a_flag():
    with pytest.raises(risq.InputError, match="replace must be True or False"):
        risq.Frame({"x": [1, 2]}).sample(2, replace="no")
