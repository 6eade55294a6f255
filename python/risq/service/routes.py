"""The one route whose path varies."""

_PREFIX = "/sources/"
SOURCES = f"{_PREFIX}{{name}}"


def route_of(path: str) -> str:
    return SOURCES if path.startswith(_PREFIX) else path


def source_in(path: str) -> str:
    return path.removeprefix(_PREFIX)
