"""Numbers in an array as XGBoost reads them: as the codes of a feature's categories."""

import re

from risq._frames.convert import as_column
from risq._frames.handles import assemble, columns_of, moved, names_of
from risq._models import c_model, c_trees
from risq._models.orders import Orders, extended, orders_in
from risq._models.table import Table, as_text
from risq._native import Handle, lib
from risq.errors import InputError
from risq.frame import Column

_WHOLE_NUMBER = re.compile(r"-?[0-9]+")


def orders_after(table: Table, earlier: Handle | None) -> Orders:
    """Those of a model that is trained on the table. An earlier model's codes stay as they are."""
    names = c_model.feature_names(earlier) if earlier else names_of(table.frame)
    given = table.orders_for(names)
    if not earlier:
        return given
    known = orders_in(c_model.notes_of(earlier))
    return {place: extended(order, given.get(place, [])) for place, order in known.items()}


def _decoded(codes: Handle, order: list[str], what: str) -> Handle:
    """A code that no category has, such as pandas' -1, is missing."""
    import pyarrow as pa

    coded = Column._wrap(as_text(codes, what)).to_arrow()
    distinct = map(int, coded.dictionary.to_pylist())
    places = pa.array([code if 0 <= code < len(order) else None for code in distinct], pa.int32())
    texts = pa.DictionaryArray.from_arrays(places.take(coded.indices), pa.array(order, pa.string()))
    return moved(as_column(texts, what), lib.risq_column_device(codes))


def _refuse_codes(name: str, categories: list[str]) -> None:
    """The engine refuses numbers for such a feature, but feature_types has made these text."""
    if categories and not any(map(_WHOLE_NUMBER.fullmatch, categories)):
        raise InputError(
            f'column "{name}" holds numbers, but its categories in the model are texts such as '
            f'"{categories[0]:.100}". Pass the categories themselves, not their codes.'
        )


def with_codes_read(
    table: Table, frame: Handle, features: list[str], orders: Orders, model: Handle | None
) -> Handle:
    """`frame` is the table's for a model's `features`. If it is of an array, codes whose order is
    known become their categories."""
    if not table.is_array or not (orders or table.categorised):
        return frame
    names, columns = names_of(frame), columns_of(frame)
    places = {name: place for place, name in enumerate(features)}
    has_changed = False
    for index, name in enumerate(names):
        is_marked, place = index in table.categorised, places.get(name)
        holds_numbers = is_marked or lib.risq_column_type(columns[index]) != lib.RISQ_TEXT
        if place is None or not holds_numbers:
            continue
        if place in orders:
            columns[index] = _decoded(columns[index], orders[place], f'column "{name}"')
            has_changed = True
        elif is_marked and model:
            _refuse_codes(name, c_trees.categories_of(model, place))
    return assemble(names, columns) if has_changed else frame
