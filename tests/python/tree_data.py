"""Generated tables for the tests of boosting."""

import numpy as np

OBJECTIVES = {
    "binary:logistic": {},
    "multi:softprob": {},
    "reg:squarederror": {},
    "reg:absoluteerror": {},
    "reg:pseudohubererror": {"huber_slope": 2.0},
    "reg:quantileerror": {"quantile_alpha": [0.2, 0.8]},
    "count:poisson": {},
    "reg:tweedie": {"tweedie_variance_power": 1.3},
    "reg:gamma": {},
    "reg:logistic": {},
    "binary:logitraw": {},
}


def features(rng, rows, width=5, missing=0.0):
    """A matrix, and a signal that rises and falls along each of its first three columns."""
    x = rng.standard_normal((rows, width)).astype(np.float32)
    signal = x[:, 0] + np.sin(3 * x[:, 0]) - x[:, 1] + x[:, 1] * x[:, 2]
    x[rng.random(x.shape) < missing] = np.nan
    return x, signal.astype(np.float64)


def labels(rng, objective, signal):
    noisy = signal + rng.logistic(size=len(signal)) / 2
    mean = np.exp(np.clip(signal, -4, 4) / 2)
    if objective.startswith("binary:"):
        return (noisy > 0).astype(int)
    if objective.startswith("multi:"):
        return np.digitize(noisy, [-0.7, 0.7])
    if objective == "reg:logistic":
        return 1 / (1 + np.exp(-noisy))
    if objective == "reg:gamma":
        return rng.gamma(3, mean / 3)
    if objective in ("count:poisson", "reg:tweedie"):
        return rng.poisson(mean).astype(float)
    return noisy


def table(objective="binary:logistic", rows=600, seed=0, **shape):
    rng = np.random.default_rng(seed)
    x, signal = features(rng, rows, **shape)
    return x, labels(rng, objective, signal)


def estimator(objective, **options):
    import risq

    is_classifier = objective in ("binary:logistic", "multi:softprob")
    kind = risq.BoostedClassifier if is_classifier else risq.BoostedRegressor
    return kind(objective=objective, **OBJECTIVES[objective], **options)


def saved(model):
    """The bytes of its file."""
    return model.__getstate__()["_model"]
