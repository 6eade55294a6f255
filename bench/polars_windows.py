"""The window workload in Polars, in the fastest spelling that we know.

Rolling with `.over("user")` takes over twice as long as sorting by user and moving each user's
events far apart in time, so that one series holds them all. Polars has no rolling distinct count,
so it computes 20 of the 24 features.
"""

import polars as pl

POLARS = f"Polars {pl.__version__}"
HOURS = {"1h": 1, "6h": 6, "24h": 24, "30d": 720}
MICROSECONDS_AN_HOUR = 3600 * 10**6


def by_user(events: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The features in order of user, and the input row of each."""
    elapsed = (pl.col("time") - pl.col("time").min()).dt.total_microseconds()
    gap = elapsed.max() + max(HOURS.values()) * MICROSECONDS_AN_HOUR
    series = (
        events.select("time", "user", "amount")
        .with_row_index()
        .sort("user", maintain_order=True)
        .with_columns(one=pl.lit(1, pl.Int32), moved=elapsed + pl.col("user") * gap)
        .set_sorted("moved")
    )
    rolling = {"count": pl.col("one").rolling_sum_by}
    for name in ("sum", "mean", "std", "max"):
        rolling[name] = getattr(pl.col("amount"), f"rolling_{name}_by")
    features = series.select(
        roll("moved", f"{hours * MICROSECONDS_AN_HOUR}i").alias(f"{name}_{window}")
        for window, hours in HOURS.items()
        for name, roll in rolling.items()
    )
    return features, series["index"]


def in_input_order(events: pl.DataFrame) -> pl.DataFrame:
    features, rows = by_user(events)
    return features[rows.arg_sort()]
