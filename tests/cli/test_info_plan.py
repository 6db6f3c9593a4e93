import json
import os

import pytest
from command_support import KINDS, build, info, lines, refusal


def plan(bloomgate, *options):
    return json.loads(bloomgate("plan", "--json", *options).stdout)


def test_info_measures_the_filter(bloomgate, tmp_path):
    path = build(bloomgate, tmp_path / "f", lines(0, 100_000), "-n", "200k")
    facts = info(bloomgate, path)
    assert (facts["kind"], facts["capacity"], facts["fp_rate"]) == ("bloom", 200_000, 0.01)
    assert facts["estimated_keys"] == pytest.approx(100_000, rel=0.02)
    assert facts["current_fp_rate"] == pytest.approx(facts["rates"][0]["fp_rate"], rel=0.2)
    assert 0 < path.stat().st_size - facts["bytes"] < 8192
    assert (facts["holds"], facts["over_capacity"]) == (["bytes"], False)
    text = bloomgate("info", path).stdout.decode()
    assert all(
        part in text for part in ("200,000 keys", "1% (1 in 100)", "50% of", facts["kernel"])
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("keys", [0, 500])
def test_info_reads_well_for_every_kind(bloomgate, tmp_path, kind, keys):
    path = build(bloomgate, tmp_path / "f", lines(0, keys), "--kind", kind)
    text = bloomgate("info", path).stdout.decode()
    assert kind in text
    assert not {"nan", "-nan", "inf", "(null)"} & set(text.replace("%", " ").split())
    assert max(map(len, text.splitlines())) <= 80


def test_json_is_valid_for_any_name_and_a_saturated_filter(bloomgate, tmp_path):
    path = tmp_path / os.fsdecode(b'"\\\n\xff')
    build(bloomgate, path, lines(0, 50_000), "-n", "1", "--force")
    text = bloomgate("info", "--json", path).stdout
    assert json.loads(text, parse_constant=pytest.fail)["current_fp_rate"] > 0.99


def test_plan_agrees_with_build(bloomgate, tmp_path):
    options = ["-n", "12345", "-p", "0.2%"]
    rivals = plan(bloomgate, *options)["kinds"]
    assert {rival["kind"] for rival in rivals} >= set(KINDS) - {"count-min"}
    for rival in rivals:
        path = build(bloomgate, tmp_path / "f", lines(0, 12345), "--kind", rival["kind"], *options)
        assert info(bloomgate, path)["bytes"] == pytest.approx(rival["bytes"], rel=0.03)


def test_plan_shows_the_known_figures_and_the_climb_past_capacity(bloomgate):
    options = ["--kind", "classic", "-n", "10M", "--key-size", "50"]
    text = bloomgate("plan", *options).stdout.decode()
    assert all(part in text for part in ("11.4 MiB", "556 MiB", "20,000,000", "cuckoo", "static"))
    facts = plan(bloomgate, *options)
    rates = {point["keys"]: point["fp_rate"] for point in facts["rates"]}
    assert rates[10_000_000] <= 0.01
    assert rates[20_000_000] == pytest.approx(0.157, rel=0.02)
    assert facts["exact_set_bytes"] == pytest.approx(10e6 * 51 * 8 / 7)


def test_plan_finds_whichever_of_the_three_is_left_out(bloomgate):
    size = str(plan(bloomgate, "-n", "1M", "-p", "1e-4")["bytes"])
    assert plan(bloomgate, "-n", "1M", "--memory", size)["fp_rate"] == pytest.approx(1e-4, rel=0.01)
    assert plan(bloomgate, "-p", "1e-4", "--memory", size)["capacity"] == pytest.approx(
        1e6, rel=0.01
    )
    assert "-n" in refusal(bloomgate, "plan")


@pytest.mark.parametrize(
    "text", ["1100000", "1.1M", "1.1m", "11e5", "1_100_000", "1,100,000", "1100k", "0.0011B"]
)
def test_counts_read_as_people_write_them(bloomgate, text):
    assert plan(bloomgate, "-n", text)["capacity"] == 1_100_000


@pytest.mark.parametrize(
    ("text", "size"),
    [("2MiB", 2**21), ("2M", 2**21), ("2 MB", 2e6), ("0.5gib", 2**29), ("77B", 77), ("1e3", 1000)],
)
def test_sizes_read_as_people_write_them(bloomgate, text, size):
    exact = plan(bloomgate, "-n", "7", "--key-size", text)["exact_set_bytes"]
    assert exact == pytest.approx(8 * (size + 1), abs=0.5)


@pytest.mark.parametrize("text", ["0.005", ".005", "0.5%", "5e-3"])
def test_rates_read_as_people_write_them(bloomgate, text):
    assert plan(bloomgate, "-n", "10", "-p", text)["fp_rate"] == 0.005


@pytest.mark.parametrize(
    ("option", "texts"),
    [
        ("--capacity", ["0", "-1", "", "1.5", "1,5", "1,500M", "10Q", "1e30", "nan", "1" * 99]),
        ("--fp-rate", ["0", "1", "100%", "nan", "-0.1", "0,001%", "1e-999", "1%%", "."]),
        ("--memory", ["0", "lots", "1e30GiB", "MiB"]),
        ("--seed", ["18446744073709551616", "-1"]),
    ],
)
def test_a_bad_number_is_refused_by_name(bloomgate, option, texts):
    for text in texts:
        assert f"{option} needs" in refusal(bloomgate, "plan", "-n", "10", option, text)


def test_sizes_that_cannot_be_met_are_refused(bloomgate):
    assert "capacity" in refusal(bloomgate, "plan", "-n", str(2**63))
    assert refusal(bloomgate, "plan", "-n", "10", "-p", "1%", "--bits-per-key", "10")


def test_the_climb_ends_where_a_table_would_be_full(bloomgate):
    fixed = plan(bloomgate, "--kind", "cuckoo", "-n", "1M")["rates"]
    growing = plan(bloomgate, "--kind", "cuckoo", "-n", "1M", "--growth", "2")["rates"]
    assert (fixed[-1]["keys"], growing[-1]["keys"]) == (1e6, 4e6)


def test_a_figure_that_cannot_be_known_is_not_given(bloomgate, tmp_path):
    guava = ["--format", "guava", "--keys", "bytes"]
    tiny = build(bloomgate, tmp_path / "tiny", b"a\n", *guava, "-p", "1e-9")
    assert info(bloomgate, tiny, *guava)["current_fp_rate"] is None
    assert b"Rate now   unknown\n" in bloomgate("info", tiny, *guava).stdout
    assert plan(bloomgate, *guava, "-n", "1", "-p", "1e-9")["fp_rate"] is None
    assert b"nan" not in bloomgate("plan", *guava, "-n", "1", "-p", "1e-9").stdout

    sketch = build(bloomgate, tmp_path / "f", lines(0, 5000), "--kind=count-min", "--width=50")
    assert info(bloomgate, sketch)["estimated_keys"] is None
    full = build(bloomgate, tmp_path / "full", lines(0, 50_000), "-n", "10", "--force")
    assert b"an unknown number of keys" in bloomgate("info", full).stdout
