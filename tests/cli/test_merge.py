import pytest
from command_support import (
    FIXED_KINDS,
    build,
    holds_all,
    info,
    lines,
    refusal,
    refusal_that_keeps,
)


@pytest.fixture
def pair(bloomgate, tmp_path):
    return lambda *options: [
        build(bloomgate, tmp_path / name, lines(start, start + 1000), *options)
        for name, start in (("a", 0), ("b", 500))
    ]


@pytest.mark.parametrize("kind", [*FIXED_KINDS, "scalable", "counting"])
def test_a_union_holds_the_keys_of_both(bloomgate, tmp_path, pair, kind):
    path = tmp_path / "both"
    bloomgate("merge", "-o", path, *pair("--kind", kind, "-n", "2000"))
    assert holds_all(bloomgate, path, lines(0, 1500))
    if kind != "counting":
        assert info(bloomgate, path)["estimated_keys"] == pytest.approx(1500, rel=0.05)


def test_sketches_add_up(bloomgate, pair):
    first, second = pair("--kind", "count-min", "--width", "100k", "--depth", "4")
    bloomgate("merge", "-o", first, first, second, second)
    assert bloomgate("count", first, "-e", "key-700").stdout == b"3\tkey-700\n"


@pytest.mark.parametrize("kind", FIXED_KINDS)
def test_an_intersection_holds_the_common_keys(bloomgate, tmp_path, pair, kind):
    path = tmp_path / "common"
    bloomgate("merge", "--intersect", "-o", path, *pair("--kind", kind, "-n", "1k", "-p", "1e-9"))
    assert bloomgate("check", path, input=lines(0, 1500)).stdout == lines(500, 1000)


def test_a_union_past_the_capacity_is_refused_unless_forced(bloomgate, pair):
    first, second = pair("-n", "1000")
    assert "--force" in refusal_that_keeps(bloomgate, first, "merge", "-o", first, first, second)
    bloomgate("merge", "--force", "-o", first, first, second)
    assert holds_all(bloomgate, first, lines(0, 1500))


@pytest.mark.parametrize(
    ("options", "difference"),
    [("--seed 1", "seed"), ("--kind classic", "kind"), ("--keys text", "key"), ("-n 5k", "-n")],
)
def test_a_mismatch_names_what_differs(bloomgate, tmp_path, options, difference):
    first = build(bloomgate, tmp_path / "a", b"a\n", "-n", "100")
    second = build(bloomgate, tmp_path / "b", b"b\n", "-n", "100", *options.split())
    message = refusal_that_keeps(bloomgate, first, "merge", "-o", first, first, second)
    assert difference in message.split(f"{second}: ")[1]


@pytest.mark.parametrize(
    ("kind", "flags"),
    [("cuckoo", []), ("static", []), ("window", []), ("counting", ["--intersect"])],
)
def test_kinds_that_would_lose_keys_do_not_merge(bloomgate, tmp_path, pair, kind, flags):
    paths = pair("--kind", kind, "-n", "2000")
    message = refusal(bloomgate, "merge", "-o", tmp_path / "out", *flags, *paths)
    assert "bloom" in message.removeprefix("bloomgate")
    assert not (tmp_path / "out").exists()


def test_it_overwrites_only_filters(bloomgate, tmp_path, pair):
    notes = tmp_path / "notes"
    notes.write_text("my only copy\n")
    paths = pair("-n", "2000")
    assert "--force" in refusal_that_keeps(bloomgate, notes, "merge", "-o", notes, *paths)


def test_blocklists_that_cover_a_name_by_different_entries_do_not_intersect(bloomgate, tmp_path):
    wide, narrow, both = (tmp_path / name for name in ("wide", "narrow", "both"))
    for path, entry in ((wide, b"*.example.com\n"), (narrow, b"a.example.com\n")):
        bloomgate("build", "-o", path, "--keys", "domain", "-n", "10", input=entry)
        bloomgate("check", path, "-e", "a.example.com")
    refusal = bloomgate("merge", "--intersect", "-o", both, wide, narrow, status=2)
    assert b"domain keys cannot intersect" in refusal.stderr
    assert not both.exists()
    assert b"intersect" not in bloomgate("info", wide).stdout.replace(bytes(wide), b"")
