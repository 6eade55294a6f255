"""The population stability index: how far a distribution has moved. Results are on the host."""

from risq._arguments import whole_number
from risq._frames.convert import as_frame
from risq._models.table import Table
from risq._native import call, ffi, lib, operation, receiving
from risq.errors import blaming
from risq.frame import Frame
from risq.metrics._inputs import weights_of


def psi_baseline(
    expected: object,
    *,
    bins: int = 10,
    sample_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> Frame:
    """The bins of each column of a table, and their shares: all that psi_compare needs of it."""
    with operation(device, n_jobs), blaming("expected"):
        given = Table(expected).frame, weights_of(sample_weight), whole_number(bins, "bins")
        return Frame._result(lib.risq_psi_baseline, *given)


def psi_compare(
    baseline: object,
    actual: object,
    *,
    by_bin: bool = False,
    sample_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> Frame:
    """The index of each of the baseline's features, or with `by_bin` each bin's part of it."""
    with (
        operation(device, n_jobs),
        receiving("frame") as (index, features),
        receiving("frame") as (details, bins),
    ):
        given = as_frame(baseline), Table(actual).frame, weights_of(sample_weight)
        call(lib.risq_psi_compare, *given, index, details if by_bin else ffi.NULL, main=True)
    return Frame._wrap((bins if by_bin else features)[0])


def psi_table(
    expected: object,
    actual: object,
    *,
    bins: int = 10,
    by_bin: bool = False,
    expected_weight: object = None,
    actual_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> Frame:
    """The index of every column of `expected`, against the one of its name in `actual`."""
    baseline = psi_baseline(
        expected, bins=bins, sample_weight=expected_weight, device=device, n_jobs=n_jobs
    )
    return psi_compare(
        baseline, actual, by_bin=by_bin, sample_weight=actual_weight, device=device, n_jobs=n_jobs
    )


def psi_score(
    expected: object,
    actual: object,
    *,
    bins: int = 10,
    expected_weight: object = None,
    actual_weight: object = None,
    device: str = "auto",
    n_jobs: int | None = None,
) -> float:
    """The index of one column. Numbers are cut at the quantiles of `expected`, text goes by its
    values, and missing values are a bin of their own."""
    table = psi_table(
        {"values": expected},
        {"values": actual},
        bins=bins,
        expected_weight=expected_weight,
        actual_weight=actual_weight,
        device=device,
        n_jobs=n_jobs,
    )
    return float(table["psi"].to_numpy()[0])
