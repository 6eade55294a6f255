"""The example jobs with of=, from= and a thousand features, against SQL in DuckDB."""

import itertools
import json
import re
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import risq
from risq.cli.scorers import scorer_for
from risq.job import load_job

EXAMPLES = Path(__file__).parents[2] / "examples"
THOUSAND = EXAMPLES / "thousand_features.toml"


def check_against_sql(features, database, rows, joined, aggregates, order):
    """`aggregates` are over `r`, the rows that are `joined` to each row `e` of `rows`."""
    columns = ", ".join(f'{sql} AS "{name}"' for name, sql in aggregates.items())
    peer = database.sql(
        f"SELECT {columns} FROM {rows} e LEFT JOIN {joined} GROUP BY e.{order} ORDER BY e.{order}"
    ).to_arrow_table()
    for name in aggregates:
        ours, theirs = features[name], peer[name]
        if pa.types.is_string(theirs.type):
            assert ours.to_pylist() == theirs.to_pylist(), name
        else:
            ours, theirs = (each.cast(pa.float64()).to_numpy() for each in (ours, theirs))
            np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-6, err_msg=name)
    return set(aggregates)


def test_both_parties_history_is_right_and_lifts_the_auc(command, shared, device):
    data = shared / "data/events/soc-sign-bitcoinotc.csv.gz"
    both = EXAMPLES / "bitcoin_both.toml"
    command("features", both, data, "-o", "features.parquet", "--device", device)
    features = pq.read_table("features.parquet")[::7]
    database = duckdb.connect()
    database.execute(
        """CREATE TABLE ratings AS SELECT *, row_number() OVER () - 1 AS n FROM read_csv(?,
        header = false,
        columns = {source: INT, target: INT, rating: INT, time: 'DECIMAL(18, 6)'})""",
        [str(data)],
    )

    def check(keys, aggregates):
        rows = "(FROM ratings WHERE n % 7 = 0)"
        joined = f"ratings r ON {keys} AND (r.time, r.n) < (e.time, e.n)"
        return check_against_sql(features, database, rows, joined, aggregates, "n")

    latest, idle = "last(r.rating ORDER BY r.time, r.n)", "min(e.time - r.time)"
    checked = check(
        "r.source = e.target AND r.target = e.source",
        {"rated_back": latest, "rated_back_ago": idle},
    )
    for who, role in itertools.product(["source", "target"], repeat=2):
        wanted = {"lowest": "min(r.rating)", "latest": latest, "idle": idle}
        for window, seconds in {"1d": 86400, "30d": 30 * 86400, "all": 10**10}.items():
            recent = f"e.time - r.time < {seconds}"
            wanted[f"ratings_{window}"] = f"count(r.n) FILTER ({recent})"
            wanted[f"mean_{window}"] = f"avg(r.rating) FILTER ({recent})"
            wanted[f"negative_{window}"] = f"count(r.n) FILTER ({recent} AND r.rating < 0)"
        named = {f"{who}_as_{role}_{name}": sql for name, sql in wanted.items()}
        checked |= check(f"r.{role} = e.{who}", named)
    assert checked == set(features.column_names)

    def auc(job):
        printed = command("train", job, data, "-o", "m.risq", "--json", "--device", device)
        return json.loads(printed.out)["auc"]

    plain, lifted = auc(EXAMPLES / "bitcoin.toml"), auc(both)
    print(f"AUC {plain:.4f} without both parties' history, and {lifted:.4f} with it")
    assert lifted >= max(0.87, plain + 0.04)


def test_the_berka_loans_get_the_features_of_their_accounts_payments(command, shared, device):
    loans, payments = (
        shared / "data/events/berka" / name for name in ("loan.asc", "trans_first_rows.asc.gz")
    )
    job, flags = EXAMPLES / "berka.toml", ("--source", f"payments={payments}", "--device", device)
    for arguments in (
        ("features", job, loans, "-o", "features.parquet"),
        ("train", job, loans, "-o", "m.risq"),
        ("score", "m.risq", loans, "-o", "scores.csv"),
    ):
        [warning] = re.findall("warning: .*", command(*arguments, *flags).err)
        assert re.search('past.*"payments"', warning)
    features = pq.read_table("features.parquet")
    features = features.take(np.argsort(features["loan_id"].cast(pa.int64())))
    database = duckdb.connect()
    for name, path in {"loans": loans, "payments": payments}.items():
        database.execute(
            f"""CREATE TABLE {name} AS SELECT * REPLACE (strptime(date, '%y%m%d')::DATE AS date),
            row_number() OVER () AS n FROM read_csv(?, delim = ';', types = {{date: VARCHAR}})""",
            [str(path)],
        )
    wanted = {
        "amount": "any_value(e.amount)",
        "instalment": "any_value(e.payments)",
        "balance": "last(r.balance ORDER BY r.date, r.n)",
        "last_operation": "last(r.operation ORDER BY r.date, r.n) FILTER (r.operation != '')",
        "idle_days": "min(e.date - r.date)",
        "burden": "any_value(e.payments) / avg(r.balance) FILTER (e.date - r.date < 90)",
    }
    is_in = "r.type = 'PRIJEM'"
    for window, days in {"30d": 30, "90d": 90, "all": 10**5}.items():
        recent = f"FILTER (e.date - r.date < {days})"
        wanted |= {
            f"payments_{window}": f"count(r.n) {recent}",
            f"income_{window}": f"coalesce(sum(r.amount * ({is_in})::INT) {recent}, 0)",
            f"spending_{window}": f"coalesce(sum(r.amount * (NOT {is_in})::INT) {recent}, 0)",
            f"lowest_{window}": f"min(r.balance) {recent}",
            f"usual_{window}": f"median(r.balance) {recent}",
        }
    joined = "payments r ON r.account_id = e.account_id AND r.date < e.date"
    checked = check_against_sql(features, database, "loans", joined, wanted, "loan_id")
    assert checked | {"loan_id"} == set(features.column_names)
    assert np.count_nonzero(features["payments_30d"]) >= 38


def test_a_job_of_a_few_dozen_lines_gives_a_thousand_right_features(command, device):
    payments = pa.table(risq.datasets.simulate_payments(2000, device="cpu"))
    pq.write_table(payments, "payments.parquet")
    command("features", THOUSAND, "payments.parquet", "-o", "f.arrow", "--device", device)
    features = pa.ipc.open_file("f.arrow").read_all()
    assert features.num_columns > 1001
    assert len(THOUSAND.read_text().splitlines()) <= 48
    database = duckdb.connect()
    database.register("payments", payments)
    earlier = "FILTER (r.id < e.id)"
    wanted = {
        "count": "count(*)",
        "sum": "sum(r.amount)",
        "std": "stddev_samp(r.amount)",
        "max": "max(r.amount)",
        "median": "median(r.amount)",
        "q0.9": "quantile_cont(r.amount, 0.9)",
        "first": "first(r.amount ORDER BY r.id)",
        "night_mean": "avg(r.amount) FILTER (hour(r.time) < 6)",
        "surprise": f"any_value(e.amount) / avg(r.amount) {earlier}",
        "rank": f"1 + coalesce(sum((sign(e.amount - r.amount) + 1) / 2) {earlier}, 0)",
        "distinct_device": "count(DISTINCT r.device)",
        "is_new_terminal": "(count(*) FILTER (r.id < e.id AND r.terminal = e.terminal) = 0)::INT",
    }
    for days in (3, 30):
        named = {f"card_{name}_{days}d": sql for name, sql in wanted.items()}
        recent = f"r.id <= e.id AND r.time > e.time - INTERVAL {days} DAY"
        joined = f"payments r ON r.card = e.card AND {recent}"
        check_against_sql(features, database, "payments", joined, named, "id")
    Path("job.toml").write_text(THOUSAND.read_text().replace("= 100", "= 3"))
    printed = command(
        "train", "job.toml", "payments.parquet", "-o", "m.risq", "--json", "--device", device
    )
    assert json.loads(printed.out)["features"] == features.num_columns - 1


def test_the_thousand_features_never_leave_the_card(cuda):
    """Cuts, trees and plans cross whatever the rows, so only the growth with the rows counts."""
    rows = 100_000

    def bytes_moved(count):
        payments = risq.Frame(risq.datasets.simulate_payments(count, device="cpu"), device="cpu")
        scorer = scorer_for(load_job(THOUSAND), cuda, None).fit(payments)
        assert len(scorer.feature_names_) > 1000
        assert scorer.report_.auc > 0.8
        usage = risq.last_usage()
        return np.array([usage.bytes_uploaded, usage.bytes_downloaded])

    uploaded, downloaded = (bytes_moved(2 * rows) - bytes_moved(rows)) / rows
    print(f"each further row uploads {uploaded:.2f} bytes and downloads {downloaded:.2f}")
    read = 8 + 4 + 4 + 4 + 8 + 1  # time, card, terminal, device, amount and fraud
    assert read - 4 < uploaded < read + 4  # the features of a row are over 4,000 bytes
    assert downloaded < 1
