import functools
import os
from pathlib import Path

import pytest

import risq


@functools.cache
def why_no_gpu():
    try:
        risq.Frame({}, device="cuda")
    except risq.DeviceError as error:
        return str(error)
    return None


@pytest.fixture
def cuda():
    """Skips where there is no GPU, unless RISQ_TEST_GPU says that there must be one."""
    if reason := why_no_gpu():
        (pytest.fail if os.environ.get("RISQ_TEST_GPU") else pytest.skip)(reason)
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("cuda")


@pytest.fixture(scope="session")
def shared():
    """The folder whose data/ holds the real data sets, which are not in the repository."""
    folder = Path(os.environ.get("RISQ_SHARED") or Path(__file__).parents[3] / "shared")
    if not (folder / "data").is_dir():
        pytest.skip(
            f"there is no {folder / 'data'}: set RISQ_SHARED to the folder that holds data/"
        )
    return folder
