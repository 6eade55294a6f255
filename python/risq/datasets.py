"""Simulated data, for demonstrations and tests."""

from risq._arguments import checked_seed, whole_number
from risq._native import lib, operation
from risq.frame import Frame

__all__ = ["simulate_payments"]


def simulate_payments(
    rows: int, *, random_state: int = 0, device: str = "auto", n_jobs: int | None = None
) -> Frame:
    """Card payments over 90 days, in time order, about 1% of them fraud.

    The columns are id, time, card, terminal, device, amount and fraud. The values depend only on
    `rows` and `random_state`. With `device="auto"` the frame is on the host.
    """
    counts = whole_number(rows, "rows"), checked_seed(random_state)
    with operation(device, n_jobs):
        return Frame._result(lib.risq_simulate_payments, *counts)
