"""Files that the workers read for themselves."""

from risq.dask._client import Client, Future
from risq.files import read as read_file
from risq.files.paths import find_files


def read(client: Client, source: str) -> list[Future]:
    return list(client.map(read_file, [file.resolve() for file in find_files(source)], pure=False))
