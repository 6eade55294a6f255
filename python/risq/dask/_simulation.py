"""Monte Carlo on workers. Each knows the whole book, and simulates a part of the paths."""

import dataclasses
import functools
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


def _simulate(pack: Callable[[Any], object], rank: Rank, call: _Call) -> object:
    """Every rank ends with the result, and the first sends it."""
    result = call.function(*call.arguments, **call.settings, device=rank.device, n_jobs=rank.n_jobs)
    return None if rank.number else pack(result)


def _spread(call: _Call, pack: Callable[[Any], object], client: Client | None) -> Any:
    placing = {
        "device": call.settings.pop("device", "auto"),
        "n_jobs": call.settings.pop("n_jobs", None),
    }
    task = functools.partial(_simulate, pack)
    return run_everywhere(client_or_current(client), task, call, **placing)[0].result


def _pack_prices(prices: Frame) -> tuple[Frame, str | None]:
    return prices, prices.computed_on


def price(book: object = None, *, client: Client | None = None, **settings: Any) -> Frame:
    """risq.options.price, with the same arguments and result. The workers divide the paths."""
    call = _Call(options.price, (book,), settings)
    packed: tuple[Frame, str | None] = _spread(call, _pack_prices, client)
    prices, device = packed
    prices.computed_on = device
    return prices


def _pack_risk(risk: Risk) -> dict[str, Any]:
    """A column cannot be pickled."""
    return vars(risk) | {"losses": risk.losses._alone()}


def _spread_risk(call: _Call, client: Client | None) -> Risk:
    fields = _spread(call, _pack_risk, client)
    return Risk(**fields | {"losses": fields["losses"]["value"]})


def value_at_risk(
    positions: object, returns: object = None, *, client: Client | None = None, **settings: Any
) -> Risk:
    """risq.portfolio.value_at_risk by the method "monte_carlo". Workers divide the scenarios."""
    if (method := settings.setdefault("method", "monte_carlo")) != "monte_carlo":
        raise InputError(
            f"the method {method!r:.80} simulates nothing, so workers have nothing to divide. Use "
            "risq.portfolio.value_at_risk."
        )
    return _spread_risk(_Call(portfolio.value_at_risk, (positions, returns), settings), client)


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
    return _spread_risk(_Call(portfolio.credit_loss, loans, settings), client)
