"""What the tests of live scoring share."""

import numpy as np
import pyarrow as pa

import risq


def assert_same_bits(actual, expected):
    """Null is None or NaN on either side."""
    actual, expected = (np.array(side, np.float64) for side in (actual, expected))
    np.testing.assert_array_equal(actual, expected)
    known = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(actual[known]), np.signbit(expected[known]))


def batch_features(scorer, events):
    """A matrix, so the features must all be numbers."""
    return risq.Features(scorer.expressions, time=scorer.time).transform(events).to_numpy()


def assert_answers(answers, scorer, events, rows=slice(None)):
    """That their features and scores are those of some rows in a batch run over `events`."""
    features = [list(answer.features.values()) for answer in answers]
    assert_same_bits(features, batch_features(scorer, events)[rows])
    assert_same_bits([answer.score for answer in answers], scorer.predict(events)[rows])


def small_scorer(expressions, columns, **settings):
    """Fitted to two rows, of which `columns` has all but the time `t` and the label `y`."""
    events = {"t": pa.array([0, 1], pa.timestamp("s")), "y": [0, 1], **columns}
    model = {"n_estimators": 1}
    return risq.Scorer(expressions, model, label="y", time="t", **settings).fit(events)


def features_of(live, event, **options):
    return live.answer([event], features=True, **options)[0].features
