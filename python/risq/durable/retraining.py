"""Where the job would read an export otherwise than the live engine read the log."""

import json

import pyarrow as pa
import pyarrow.compute as pc

from risq._quoting import quoted
from risq.durable.feed import Feed
from risq.files.convert import NULLS, NULLS_AMONG_NUMBERS
from risq.files.fields import all_match
from risq.files.numbers import NUMBER
from risq.files.options import Use
from risq.files.paths import Format
from risq.files.round_trip import defused

_CURE = "Export to Parquet, which has no such limit."


def _holds_any(text: pa.ChunkedArray, words: tuple[str, ...]) -> bool:
    return bool(pc.any(pc.is_in(text, pa.array(words, text.type))).as_py())


class Review:
    def __init__(self, feed: Feed, kind: Format) -> None:
        self._feed, self._kind = feed, kind
        self._uses = {name: Use(flags) for name, flags in feed.inputs.items()}
        own = feed.input.null_values or ()
        self._null_only_in_text = tuple(word for word in NULLS if word not in own)
        self._names: list[str] = []
        self._changed: set[str] = set()
        self._with_na: set[str] = set()
        self._with_words: set[str] = set()

    def look_at(self, table: pa.Table) -> None:
        self._names = table.column_names
        if not self._kind.is_text:
            return
        for name in self._feed.fields.keys() & self._names:
            column = table[name]
            if column.type != pa.large_string():
                continue
            if _holds_any(column, self._null_only_in_text):
                self._changed.add(name)
            if self._kind is Format.DELIMITED:
                self._look_at_delimited(name, column)

    def _look_at_delimited(self, name: str, text: pa.ChunkedArray) -> None:
        if pc.any(pc.not_equal(defused(pc.utf8_trim_whitespace(text)), text)).as_py():
            self._changed.add(name)
        if not self._uses.get(name, Use.ANY) & (Use.CATEGORY | Use.TEXT):
            if _holds_any(text, NULLS_AMONG_NUMBERS):
                self._with_na.add(name)
            if not all_match(text, "|".join([NUMBER, *NULLS_AMONG_NUMBERS])):
                self._with_words.add(name)

    def warnings(self) -> list[str]:
        scorer = self._feed.scorer
        messages = [
            f"{quoted(name)} has values that this format does not read back as they were scored: "
            f"words for null or, in CSV, text with spaces around it or like a formula. {_CURE}"
            for name in sorted(self._changed | (self._with_na - self._with_words))
        ]
        if self._kind is Format.DELIMITED and (options := self._dialect()):
            messages.append(
                f"the job's {self._feed.section} {options} may not fit this file. {_CURE}"
            )
        known = set(scorer.feature_names_)
        if kept := [name for name in self._names if self._feed.keeps(name) and name not in known]:
            names = json.dumps(kept, ensure_ascii=False)
            messages.append(
                f"the job keeps every column, so training on this file would add the features "
                f"{names}. To leave them out, add them to the job's `ignore` list."
            )
        return messages

    def _dialect(self) -> str:
        """The job's options for delimited text that an export does not follow."""
        written = {"delimiter": ",", "skip": 0, "encoding": "utf-8", "decimal": "."}
        given = self._feed.input.given()
        return ", ".join(name for name in written if given.get(name) not in (None, written[name]))
