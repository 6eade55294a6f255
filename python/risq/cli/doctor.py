"""What this machine has, whether it works, and the cure for what does not."""

import dataclasses
import json
from collections.abc import Iterator
from typing import Annotated

import typer

import risq
from risq._doctor import Card, Diagnosis, Finding, TransferRates
from risq._quoting import counted
from risq.cli.flags import AsJson, Threads
from risq.cli.terminal import printable, progress_bar

_UNHEALTHY = 1
_COPY_SIZE = 128 << 20


def doctor(
    as_json: AsJson = False,
    device: Annotated[
        str,
        typer.Option(help="auto tests any cards. cuda needs one, cuda:N that one, and cpu none."),
    ] = "auto",
    threads: Threads = None,
) -> None:
    """Check the driver, the cards and the installation. Exits 1 if something is broken."""
    rates: dict[str, TransferRates] = {}
    with progress_bar() as show:
        show("testing")
        found = risq.diagnose(device, n_jobs=threads)
        for name in (card.device for card in found.cards if card.passed):
            try:
                rates[name] = risq.transfer_rates(name, size=_COPY_SIZE, n_jobs=threads)
            except (risq.OutOfMemoryError, risq.DeviceError) as error:
                cause = f"the transfers to {name} could not be timed ({error})"
                found.findings.append(
                    Finding("no_rates", False, cause, "Try again when it is idle")
                )
            risq.release_memory()
    if as_json:
        record = dataclasses.asdict(found)
        for card in record["cards"]:
            measured = rates.get(card["device"])
            card["transfer_rates"] = measured and dataclasses.asdict(measured)
        print(json.dumps(record, indent=2), flush=True)
    else:
        print(printable("\n".join(_lines(found, rates, device != "cpu"))), flush=True)
    if not found.is_healthy:
        raise typer.Exit(_UNHEALTHY)


def _row(title: str, text: str | None) -> str:
    return f"{title:<15}{text or 'not found'}"


def _lines(found: Diagnosis, rates: dict[str, TransferRates], has_looked: bool) -> Iterator[str]:
    yield _row("risq", f"{found.version}, build {found.build[:12]}")
    outcome = "passed" if found.passed else "FAILED"
    yield _row("cpu", f"{counted(found.threads, 'thread')}, self-test {outcome}")
    if has_looked:
        yield from _software_lines(found)
    for card in found.cards:
        yield ""
        yield from _card_lines(card, rates.get(card.device))
    for each in found.findings:
        yield ""
        yield f"{'problem' if each.is_failure else 'note'}: {each.cause}."
        yield f"  cure: {each.cure}."
    usable = ["cpu"] * found.passed + [card.device for card in found.cards if card.passed]
    yield ""
    only = "" if found.is_healthy or len(usable) > len(found.cards) > 0 else "only "
    yield f"risq works {only}on {', '.join(usable)}." if usable else "risq does not work here."


def _software_lines(found: Diagnosis) -> Iterator[str]:
    yield _row("plugin", found.plugin)
    if found.runtime:
        yield _row("CUDA runtime", f"{found.runtime}, compiled for {found.architectures}")
    driver = [found.driver, found.driver_cuda and f"runs CUDA up to {found.driver_cuda}"]
    yield _row("driver", ", ".join(filter(None, driver)))
    if found.plugin:
        yield _row("cuBLAS", found.cublas)
    yield _row("NCCL", found.nccl or "not found, so several cards would sum through the host")
    yield _row("NVML", found.nvml or "not found, and risq top needs it")


def _card_lines(card: Card, rates: TransferRates | None) -> Iterator[str]:
    size = f"{card.memory / 2**30:.1f} GiB, {card.multiprocessors} multiprocessors"
    yield _row(card.device, f"{card.name}, {card.architecture}, {size}")
    ecc = "on" if card.has_ecc else "off"
    if card.corrected_errors is not None and card.uncorrected_errors is not None:
        ecc += (
            f", {card.corrected_errors} corrected and {card.uncorrected_errors} uncorrected errors"
        )
    yield _row("  ECC", ecc)
    yield _row("  self-test", "passed, with the CPU's bits" if card.passed else "not passed")
    for way in ("upload", "download") if rates else ():
        kinds = ("pageable", "staged", "pinned")
        speeds = (f"{getattr(rates, f'{kind}_{way}') / 1e9:.1f} {kind}" for kind in kinds)
        yield _row(f"  {way}", f"{', '.join(speeds)}, in GB/s")
