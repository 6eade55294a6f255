"""Folders of Parquet files in pieces, and the commands under --memory-limit."""

import gc
import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import risq
from risq.files import output
from risq.files.options import InputOptions, Use
from risq.files.pieces import find_pieces
from test_large_data import EVENTS as PAYMENTS
from test_large_data import shops

EVENTS = PAYMENTS.append_column("id", [[f"p{row}" for row in range(len(PAYMENTS))]])
CUTS = [0, 1003, 1003, 2500, len(EVENTS)]
LIMIT = ("--memory-limit", "250KiB")
START = 'label = "fraud"\nid = "id"\ntime = "time"\n[model]\nn_estimators = 6\nmax_depth = 3\n'
JOBS = {
    "windows": START + '[features]\nspend = "sum(amount, by=user, over=1d)"\nshop = "shop"\n'
    'busy = "count(by=shop, over=1h)"',
    "rows": START + '[features]\nsize = "log(amount)"\nolder = "if(shop == \'a\', age, null)"',
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    for place, first in enumerate(CUTS[:-1]):
        part = EVENTS[first : CUTS[place + 1]]
        pq.write_table(part, tmp_path / "data" / f"{place}.parquet", row_group_size=301)
    return tmp_path / "data"


def test_a_folder_reads_as_its_files_joined(folder):
    narrow = pc.if_else(pc.less(EVENTS["age"], 30), None, EVENTS["age"])[:777]
    last = EVENTS[:777].set_column(4, "age", narrow).set_column(1, "user", narrow.cast("int8"))
    pq.write_table(last, folder / "9.parquet", row_group_size=100)
    parts = [pq.read_table(path) for path in sorted(folder.iterdir())]
    expected = pa.concat_tables(parts, promote_options="permissive")
    assert pa.table(risq.read(folder)).cast(expected.schema).equals(expected)


def test_a_damaged_row_group_names_its_file(folder):
    contents = bytearray((folder / "3.parquet").read_bytes())
    contents[4:400] = b"\xff" * 396
    (folder / "3.parquet").write_bytes(contents)
    with pytest.raises(risq.InputError, match=r"3\.parquet: the file is cut short, damaged"):
        risq.read(folder)


def test_pieces_travel_and_are_refused_where_a_whole_column_decides(folder):
    def pieces_for(use):
        return find_pieces(str(folder), InputOptions(), lambda _: {"id": use}, rows=600)

    pieces = pickle.loads(pickle.dumps(pieces_for(Use.KEY)))
    assert len(pieces) > 8
    assert pa.concat_tables(piece.read()[0] for piece in pieces).equals(EVENTS.select(["id"]))
    assert pieces_for(Use.FEATURE) is None


@pytest.mark.parametrize("name", ["parquet", "arrow", "csv", "jsonl"])
def test_written_bytes_do_not_depend_on_the_cut(name, tmp_path, monkeypatch):
    monkeypatch.setattr(output, "_PIECE_ROWS", 64)
    table = EVENTS[:301]
    output.write_table(table, whole := tmp_path / f"whole.{name}")
    parts = [table.take(np.arange(*edges)) for edges in ((0, 5), (5, 5), (5, 200), (200, 301))]
    output.write_pieces(parts, cut := tmp_path / f"cut.{name}")
    assert cut.read_bytes() == whole.read_bytes()
    assert pa.table(risq.read(cut))["id"].to_pylist() == table["id"].to_pylist()


def test_a_loss_is_told_once_by_its_row_in_the_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "_PIECE_ROWS", 4)
    with pytest.warns(UserWarning, match='row 7: "=1" gets') as caught:
        output.write_table(pa.table({"x": ["a"] * 6 + ["=1"] * 9}), tmp_path / "x.csv")
    assert len(caught) == 1


@pytest.mark.parametrize("job", JOBS)
def test_commands_write_the_same_bytes_under_a_limit(job, command, folder, device):
    Path("job.toml").write_text(JOBS[job])
    runs = []
    for limit in ((), LIMIT):
        flags = ("--device", device, *limit)
        said = [
            command("features", "job.toml", folder, "-o", "features.parquet", *flags),
            command("train", "job.toml", folder, "-o", "model.risq", *flags)[1],
            command("score", "model.risq", folder, "-o", "scores.arrow", "--reasons", 2, *flags),
            command("score", "model.risq", folder, *flags),
        ]
        files = ("features.parquet", "model.risq", "scores.arrow")
        runs.append([said, *(Path(name).read_bytes() for name in files)])
    assert runs[0] == runs[1]


def test_a_report_under_a_limit_is_the_same_page(command, folder, device):
    Path("job.toml").write_text(JOBS["windows"])
    pages = []
    for limit in ((), LIMIT):
        gc.collect()  # what an earlier report left on the card would count against the limit
        flags = ("--report", "page.html", "--device", device, *limit)
        command("train", "job.toml", folder, "-o", "model.risq", *flags)
        pages.append(Path("page.html").read_text())
    assert pages[0] == pages[1]


def test_a_stream_that_fails_leaves_no_output(command, folder):
    Path("job.toml").write_text(JOBS["rows"])
    contents = bytearray((folder / "3.parquet").read_bytes())
    contents[4:30000] = b"\xff" * 29996
    (folder / "3.parquet").write_bytes(contents)
    _, said = command("features", "job.toml", folder, "-o", "out.parquet", *LIMIT, status=2)
    assert "3.parquet: the file is cut short" in said
    assert sorted(path.name for path in Path().iterdir()) == ["data", "job.toml"]


def test_training_resumes_to_the_same_model_and_removes_its_checkpoint(
    command, folder, monkeypatch
):
    Path("job.toml").write_text(JOBS["windows"])
    train = ("train", "job.toml", folder, "-o")
    command(*train, "plain.risq")

    def full(*_arguments):
        raise risq.FileError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(risq.Scorer, "save", full)
        command(*train, "model.risq", "--checkpoint-seconds", 0, status=2)
    kept = ("--checkpoint", "model.risq.checkpoint")
    assert "Pass --resume" in command(*train, "model.risq", *kept, status=2)[1]
    Path("other.toml").write_text(JOBS["rows"])
    _, said = command("train", "other.toml", folder, "-o", "model.risq", "--resume", status=2)
    assert "checkpoint of other rows" in said
    command(*train, "model.risq", "--resume", *LIMIT)
    assert Path("model.risq").read_bytes() == Path("plain.risq").read_bytes()
    assert not Path("model.risq.checkpoint").exists()


@pytest.mark.parametrize(
    ("model", "flags", "message"),
    [
        ('kind = "forest"', ["--resume"], "only boosting writes checkpoints"),
        ("", ["--checkpoint", "model.risq"], "a name of its own"),
        ("", ["--checkpoint", "job.toml", "--resume"], "would overwrite an input"),
        ("", ["--memory-limit", "lots"], "--memory-limit must be bytes"),
    ],
)
def test_bad_flags_are_refused_before_reading(model, flags, message, command):
    Path("job.toml").write_text(f'label = "fraud"\n[model]\n{model}')
    Path("data.csv").touch()
    assert (
        message in command("train", "job.toml", "data.csv", "-o", "model.risq", *flags, status=2)[1]
    )


def test_a_key_may_be_text_in_some_files_and_other_mismatches_name_theirs(tmp_path):
    for name, keys in (("a", [7, 8]), ("b", ["7", "x"])):
        pq.write_table(pa.table({"key": keys}), tmp_path / f"{name}.parquet")
    assert pa.table(risq.read(tmp_path))["key"].to_pylist() == ["7", "8", "7", "x"]
    pq.write_table(pa.table({"key": [0.5]}), tmp_path / "c.parquet")
    with pytest.raises(risq.InputError, match=r"differ in type, first in .*c\.parquet"):
        risq.read(tmp_path)


def test_a_streamed_error_counts_rows_from_the_first_file(command, folder):
    model = {"kind": "logistic", "missing": "error"}
    risq.Scorer({"age": "age"}, model, label="fraud").fit(EVENTS).save("model.risq")
    last = EVENTS[:9].set_column(4, "age", [[30] * 8 + [None]])
    pq.write_table(last, folder / "9.parquet")
    _, said = command("score", "model.risq", folder, "-o", "out.csv", *LIMIT, status=2)
    assert f'column "age", row {len(EVENTS) + 9}.' in said


NESTED = (
    START
    + """[features]
spend = "sum(amount, by=user, over=2h, delay=1h)"
peak = "max(count(by=shop, over=3h), by=user, over=2h)"
before = "first(amount, by=user, over=1h)"
"""
)


def write_by_time(unit, step, rows=3000):
    """Files of 50 rows, with equal times across their ends, and each shuffled within itself."""
    rng = np.random.default_rng(0)
    ticks = np.cumsum(rng.integers(0, 3, rows)) * step
    table = pa.table(
        {
            "id": np.arange(rows),
            "time": np.datetime64("2025-01-01", unit) + ticks.astype(f"timedelta64[{unit}]"),
            "user": rng.integers(0, 4, rows),
            "shop": rng.choice(["a", "b", "c"], rows),
            "amount": rng.random(rows),
            "fraud": rng.integers(0, 2, rows),
        }
    )
    Path("timed").mkdir()
    for first in range(0, rows, 50):
        pq.write_table(table.take(first + rng.permutation(50)), f"timed/{first:04}.parquet")


@pytest.fixture
def computed_rows(monkeypatch):
    """Of each table that features are computed on."""
    counts, usual = [], risq.Features.transform

    def transform(self, events, **options):
        counts.append(len(events))
        return usual(self, events, **options)

    monkeypatch.setattr(risq.Features, "transform", transform)
    return counts


@pytest.mark.parametrize(
    ("unit", "step", "job"),
    [
        ("ns", 200 * 10**9, NESTED),
        ("ms", 900_000, NESTED),
        ("s", 200, NESTED),
        ("D", 1, NESTED.replace("h)", "0d)").replace("h,", "0d,")),
    ],
    ids=["ns", "with no warning", "s", "dates"],
)
def test_files_in_order_of_time_stream_with_windows(unit, step, job, command, computed_rows):
    write_by_time(unit, step)
    Path("job.toml").write_text(job)
    command("train", "job.toml", "timed", "-o", "model.risq")
    runs = []
    for limit in ((), ("--memory-limit", "1GiB")):
        said = [
            command("features", "job.toml", "timed", "-o", "features.parquet", *limit),
            command("score", "model.risq", "timed", "--reasons", 1, *limit),
        ]
        runs.append([said, Path("features.parquet").read_bytes()])
    assert runs[0] == runs[1]
    assert computed_rows[0] == 3000 > 5 * max(computed_rows[1:])


@pytest.mark.parametrize("limit", ["1GiB", "16KiB"], ids=["runs", "runs in pieces"])
def test_a_row_in_two_runs_counts_once_among_the_unseen(limit, command):
    write_by_time("s", 200)
    Path("job.toml").write_text(JOBS["windows"].replace("1d", "2h"))
    command("train", "job.toml", "timed", "-o", "model.risq")
    for unseen, is_warned in [(499, False), (500, True)]:
        for path in Path("timed").iterdir():
            part, first = pq.read_table(path), int(path.stem)
            own = pa.array(shops(unseen, 3000)[first : first + len(part)], pa.string())
            pq.write_table(part.drop_columns("shop").append_column("shop", own), path)
        whole = command("score", "model.risq", "timed")
        assert ("has many values" in whole.err) == is_warned
        assert command("score", "model.risq", "timed", "--memory-limit", limit) == whole


@pytest.mark.parametrize(
    "window",
    ["count(by=user, over=all)", "lag(amount, by=user)", "count(over=2d)", "count(over=1h)"],
)
def test_what_cannot_stream_is_read_whole(window, command, computed_rows):
    write_by_time("s", 200)
    if window == "count(over=1h)":
        Path("timed/0050.parquet").rename("timed/9999.parquet")
    Path("job.toml").write_text(f'{START}[features]\nonly = "{window}"')
    command("features", "job.toml", "timed", "-o", "features.parquet", "--memory-limit", "1GiB")
    assert computed_rows == [3000]


def test_a_streamed_window_counts_rows_from_the_first_file(command, computed_rows):
    write_by_time("s", 200)
    late = pq.read_table("timed/2500.parquet")
    pq.write_table(late.set_column(4, "amount", [[1e30] + [0.5] * 49]), "timed/2500.parquet")
    Path("timed").rename("row 1")
    Path("job.toml").write_text(f'{START}[features]\n"row 2" = "sum(amount, by=user, over=2h)"')
    _, whole = command("features", "job.toml", "row 1", "-o", "out.csv", status=2)
    assert "row 2501 is too large" in whole
    _, said = command("features", "job.toml", "row 1", "-o", "out.csv", *LIMIT, status=2)
    assert said == whole
    assert max(computed_rows[1:]) < 2500
