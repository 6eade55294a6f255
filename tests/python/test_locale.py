"""A program may choose a locale that writes a decimal comma. risq's numbers keep their point."""

import locale
import shutil
import subprocess

import numpy as np
import pytest

import risq

ROWS = 100
COMMA_LOCALE = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'


@pytest.fixture(autouse=True)
def decimal_comma(tmp_path, monkeypatch):
    if not shutil.which("localedef"):
        pytest.skip("needs localedef")
    # It warns of the other categories, which are not needed.
    subprocess.run(
        ["localedef", "--force", tmp_path / "comma"],
        input=COMMA_LOCALE.encode(),
        capture_output=True,
        check=False,
    )
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    usual = locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, "comma")
    except locale.Error:
        pytest.skip("localedef lacks its data")
    yield
    locale.setlocale(locale.LC_NUMERIC, usual)


def test_a_dump_and_a_table_of_bins_have_points():
    X, y = {"x": np.repeat([1.25, 1.75], ROWS)}, np.repeat([0, 1], ROWS)
    assert "x<1." in risq.BoostedClassifier(n_estimators=1).fit(X, y).dump()[0]
    assert "1." in risq.WoeEncoder().fit(X, y).table_["bin"].to_numpy()[1]
