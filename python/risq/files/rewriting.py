"""Rewrites that apply alike to a file's column and to one live value.

Their patterns keep to what RE2 and Python's re have in common.
"""

import re

import pyarrow as pa
import pyarrow.compute as pc


class Rewrites:
    """Patterns and their replacements, applied in order."""

    def __init__(self, *steps: tuple[str, str]) -> None:
        self._steps = [(re.compile(pattern, re.ASCII), result) for pattern, result in steps]

    def of_column(self, text: pa.ChunkedArray) -> pa.ChunkedArray:
        for pattern, result in self._steps:
            # Most steps apply to no row, and a search is several times faster than a rewrite.
            if pc.any(pc.match_substring_regex(text, pattern.pattern)).as_py():
                text = pc.replace_substring_regex(text, pattern.pattern, result)
        return text

    def of_value(self, text: str) -> str:
        for pattern, result in self._steps:
            text = pattern.sub(result, text)
        return text
