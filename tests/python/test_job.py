import pytest

from risq.job import load_job, parse_job


def test_lists_multiply_in_the_order_that_the_name_gives():
    job = parse_job("""
        [lists]
        w = ["1d", "7d"]
        n = [1, 2.5]
        [features]
        plain = "tag == '{not_a_list}'"
        "over_{n}_{w}" = "count(over={w}, where=x > {n})"
    """)
    assert list(job.features.items()) == [
        ("plain", "tag == '{not_a_list}'"),
        ("over_1_1d", "count(over=1d, where=x > 1)"),
        ("over_1_7d", "count(over=7d, where=x > 1)"),
        ("over_2.5_1d", "count(over=1d, where=x > 2.5)"),
        ("over_2.5_7d", "count(over=7d, where=x > 2.5)"),
    ]


def test_too_many_features_are_refused_before_any_is_made():
    lists = "\n".join(f"{name} = {list(range(1000))}" for name in "abcd")
    with pytest.raises(ValueError, match=r"1,000,000,000,000 features.*65,535"):
        parse_job(f'[lists]\n{lists}\n[features]\n"{{a}}_{{b}}_{{c}}_{{d}}" = "1"')


def test_a_range_becomes_a_condition_on_the_time_column():
    job = parse_job("""
        time = "odd`name"
        [split]
        train = [2018-07-25, 2018-08-01T14:00:00+02:00]
        train_where = "a or b"
        test_where = "c"
    """)
    assert job.train_where == (
        "`odd``name` >= '2018-07-25T00:00:00' and `odd``name` < '2018-08-01T12:00:00' and (a or b)"
    )
    assert job.test_where == "c"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('lable = "x"', '"lable" is not a known key. Did you mean "label"'),
        ('[feature]\na = "x"', 'Did you mean "features"'),
        ('[outcomes]\ndely = "1d"', r'\[outcomes\] "dely".*"delay"'),
        ('[split]\nlabel = "x"', "top of the file"),
        ('[input]\ndelimeter = ";"', r'\[input\] "delimeter".*"delimiter"'),
        ("label = 1", "label must be text"),
        ('ignore = "x"', "ignore must be a list"),
        ("[outcomes]\ndelay = 7", "delay must be a duration"),
        ("[input]\nskip = true", r"\[input\] skip must be a number of lines"),
        ('[input]\nencoding = "rot13"', "encoding must be an encoding"),
        ('[input]\ntime_unit = "sec"', "time_unit must be one of"),
        ("[features]\na = 1", r"\[features\] a must be text"),
        ("[model]\nmax_depth = [1]", r"\[model\] max_depth must be a number"),
        ('[features]\n"a_{w}" = "1"', 'no list "w"'),
        ('[lists]\nwin = [1]\n[features]\na = "{wim}"', 'Did you mean "win"'),
        ('[lists]\nw = []\n[features]\n"a{w}" = "1"', "is empty"),
        ('[lists]\nw = [1, 2]\n[features]\na = "{w}"', "in the name too"),
        ('[lists]\nw = [1]\n[features]\n"a{w}" = "1"\na1 = "2"', 'two features the name "a1"'),
        ("[split]\ntrain = [2020-01-01, 2020-02-01]", "needs a time column"),
        ('time = "t"\n[split]\ntest = [2020-01-01]', "test must be two dates"),
        ('time = "t"\n[split]\ntest = [2020-01-01, 2020-01-01]', "must end after"),
        ("label = x", "not valid TOML.*line 1"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    path = tmp_path / "job.toml"
    path.write_text(text, encoding="utf-8-sig")
    with pytest.raises(ValueError, match=f"job.toml: .*{message}"):
        load_job(path)


def test_a_test_range_alone_trains_only_on_what_was_known_before_it():
    job = parse_job(
        'time = "t"\n[outcomes]\ndelay = "7d"\n[split]\ntest = [2025-02-01, 2025-03-01]'
    )
    assert job.train_where == "`t` + 7d < '2025-02-01T00:00:00'"
