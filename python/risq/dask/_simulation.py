"""Monte Carlo on workers. Each knows the whole book, and simulates a part of the paths."""

import dataclasses
from collections.abc import Callable
from typing import Any

from risq import options, portfolio
from risq.dask._client import Client, client_or_current
from risq.dask._ranks import Rank
from risq.dask._together import run_everywhere
from risq.errors import InputError
from risq.frame import Frame
from risq.portfolio import Risk


@dataclasses.dataclass(frozen=True)
class _Call:
    function: Callable[..., Any]
    arguments: tuple[object, ...]
    settings: dict[str, Any]


def _simulate(rank: Rank, call: _Call) -> tuple[object, str] | None:
    """Every rank ends with the result, and the first sends it. A pickled frame has no device."""
    result = call.function(*call.arguments, **call.settings, device=rank.device, n_jobs=rank.n_jobs)
    return None if rank.number else (result, result.computed_on)


def _spread(call: _Call, client: Client | None) -> tuple[Any, str]:
    placing = {
        "device": call.settings.pop("device", "auto"),
        "n_jobs": call.settings.pop("n_jobs", None),
    }
    result, device = run_everywhere(client_or_current(client), _simulate, call, **placing)[0].result
    return result, device


def price(book: object = None, *, client: Client | None = None, **settings: Any) -> Frame:
    """risq.options.price, with the same arguments and result. The workers divide the paths."""
    found: tuple[Frame, str] = _spread(_Call(options.price, (book,), settings), client)
    prices, device = found
    prices.computed_on = device
    return prices


def value_at_risk(
    positions: object, returns: object = None, *, client: Client | None = None, **settings: Any
) -> Risk:
    """risq.portfolio.value_at_risk by the method "monte_carlo". Workers divide the scenarios."""
    if (method := settings.setdefault("method", "monte_carlo")) != "monte_carlo":
        raise InputError(
            f"the method {method!r:.80} simulates nothing, so workers have nothing to divide. Use "
            "risq.portfolio.value_at_risk."
        )
    risk: Risk = _spread(_Call(portfolio.value_at_risk, (positions, returns), settings), client)[0]
    return risk


def credit_loss(
    exposure: object,
    default_probability: object,
    loss_given_default: object = 1.0,
    *,
    client: Client | None = None,
    **settings: Any,
) -> Risk:
    """risq.portfolio.credit_loss. The workers divide the scenarios, and then their attribution."""
    loans = exposure, default_probability, loss_given_default
    risk: Risk = _spread(_Call(portfolio.credit_loss, loans, settings), client)[0]
    return risk
