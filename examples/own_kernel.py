"""Passes a frame's column through a CUDA kernel of your own, and puts the result in the frame.

DLPack lends the memory each way, so nothing is copied. It needs a GPU and CuPy:

    python examples/own_kernel.py
"""

import cupy

import risq

THREADS = 256

card_fee = cupy.RawKernel(
    r"""
    extern "C" __global__ void card_fee(const double *amounts, double *fees, long long rows)
    {
        long long row = (long long)blockIdx.x * blockDim.x + threadIdx.x;
        if (row < rows)
            fees[row] = fmin(fmax(0.25 + 0.014 * amounts[row], 0.30), 5.00);
    }
    """,
    "card_fee",
)


def address(column: risq.Column) -> int:
    """copy=False makes it an error if the column's own memory cannot be lent."""
    return cupy.from_dlpack(column, copy=False).data.ptr


def main() -> risq.Frame:
    payments = risq.Frame(risq.datasets.simulate_payments(100_000), device="cuda")
    rows = len(payments)

    amounts = cupy.from_dlpack(payments["amount"])  # risq's memory: the kernel only reads it
    assert amounts.dtype == cupy.float64
    assert amounts.flags.c_contiguous
    assert amounts.data.ptr == address(payments["amount"])

    fees = cupy.empty_like(amounts)
    card_fee(((rows + THREADS - 1) // THREADS,), (THREADS,), (amounts, fees, cupy.int64(rows)))

    payments["fee"] = fees  # CuPy's memory: risq waits for the kernel, and keeps the array alive
    assert address(payments["fee"]) == fees.data.ptr

    return payments.with_columns(fees_7d="sum(fee, by=card, over=7d)", time="time")


if __name__ == "__main__":
    print(main())
