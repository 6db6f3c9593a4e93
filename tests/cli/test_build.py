import itertools
import os
import subprocess

import pytest
from command_support import (
    FIXED_KINDS,
    KINDS,
    REMOVING_KINDS,
    build,
    holds_all,
    info,
    lines,
    refusal,
    refusal_that_keeps,
)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_builds_without_a_size(bloomgate, tmp_path, kind):
    keys = lines(0, 20_000)
    path = build(bloomgate, tmp_path / "f", keys, "--kind", kind)
    assert info(bloomgate, path)["kind"] == kind
    assert holds_all(bloomgate, path, keys)
    if kind not in ("count-min", "top-k"):
        false_positives = bloomgate("check", "-c", path, input=lines(0, 50_000, "other-")).stdout
        assert int(false_positives) < 500 + 4 * 500**0.5


@pytest.mark.parametrize("kind", KINDS)
def test_the_file_is_the_same_for_any_number_of_threads(bloomgate, tmp_path, kind):
    source = tmp_path / "keys"
    source.write_bytes(lines(0, 100_000, "a/rather/long/path/to/a/key/"))
    size = ["-n", "100k"] if kind in ("cuckoo", "classic") else []
    files = {
        build(bloomgate, tmp_path / n, b"", "--kind", kind, "-j", n, source, *size).read_bytes()
        for n in ("1", "2", "7")
    }
    assert len(files) == 1


def test_without_a_capacity_it_fits_the_distinct_keys(bloomgate, tmp_path):
    path = build(bloomgate, tmp_path / "f", lines(0, 3000) * 5)
    assert info(bloomgate, path)["capacity"] == 3000
    assert b"no room for more" in b" ".join(bloomgate("build", "--help").stdout.split())


@pytest.mark.parametrize("kind", REMOVING_KINDS)
def test_kinds_that_remove_fit_every_occurrence(bloomgate, tmp_path, kind):
    path = build(bloomgate, tmp_path / "f", lines(0, 1000) * 3, "--kind", kind)
    assert info(bloomgate, path)["capacity"] == 3000


def test_an_empty_input_makes_a_filter_that_holds_nothing(bloomgate, tmp_path):
    path = build(bloomgate, tmp_path / "f", b"")
    assert bloomgate("check", path, input=lines(0, 100), status=1).stdout == b""


@pytest.mark.parametrize(
    "options",
    ["", "--format dcso", "-n 1k", "--memory 1M -p 1%", *(f"--kind {kind}" for kind in KINDS)],
)
def test_an_input_that_failed_to_come_does_not_empty_a_filter(bloomgate, tmp_path, options):
    path = build(bloomgate, tmp_path / "f", b"old\n", *options.split())
    build(bloomgate, path, b"new\n", *options.split())
    assert "no keys" in refusal_that_keeps(bloomgate, path, "build", "-o", path, *options.split())
    build(bloomgate, path, b"", "--force", *options.split())
    bloomgate("check", path, "-e", "new", status=1)


@pytest.mark.parametrize(
    ("options", "field", "low", "high"),
    [
        ("-n 10k -p 0.1%", "fp_rate", 0.001, 0.001),
        ("--bits-per-key 16", "bits_per_key", 15, 16.6),
        ("--memory 4KiB", "bytes", 3900, 4096),
        ("--memory 1MiB -p 1%", "capacity", 750_000, 875_000),
        ("--kind classic --bits 65536 --hashes 5", "hashes", 5, 5),
        ("--seed 18446744073709551615", "seed", 2**64 - 1, 2**64 - 1),
        ("--kind scalable -n 100 --growth 4", "growth", 4, 4),
        ("--kind window -n 1k --keep-for 1.5h", "window_seconds", 5400, 5400),
        ("--kind count-min --width 4096 --depth 3", "depth", 3, 3),
        ("--kind count-min --error 1% --confidence 90%", "error", 0.005, 0.01),
        ("--keys domain", "fp_rate", 1e-6, 1e-6),
    ],
)
def test_options_reach_the_filter(bloomgate, tmp_path, options, field, low, high):
    keys = lines(0, 1000, "www.example.c")
    path = build(bloomgate, tmp_path / "f", keys, *options.split())
    assert low <= info(bloomgate, path)[field] <= high
    assert holds_all(bloomgate, path, keys)


def test_a_month_is_not_taken_for_a_minute(bloomgate, tmp_path):
    options = ["--kind", "window", "-n", "10", "--keep-for", "1M"]
    assert "a time, such as" in refusal(bloomgate, "build", "-o", tmp_path / "f", *options)


def test_a_random_seed_differs_each_time(bloomgate, tmp_path):
    paths = [build(bloomgate, tmp_path / name, b"a\n", "--seed", "random") for name in "ab"]
    assert info(bloomgate, paths[0])["seed"] != info(bloomgate, paths[1])["seed"]


@pytest.mark.parametrize("kind", [*FIXED_KINDS, "static"])
@pytest.mark.parametrize("capacity", [1, 7, 100, 5000])
def test_exactly_the_capacity_is_never_refused(bloomgate, tmp_path, kind, capacity):
    keys = lines(0, capacity)
    path = build(bloomgate, tmp_path / "f", keys * 4, "--kind", kind, "-n", str(capacity))
    assert holds_all(bloomgate, path, keys)


@pytest.mark.parametrize("kind", [*FIXED_KINDS, "counting"])
def test_past_the_capacity_is_refused_unless_forced(bloomgate, tmp_path, kind):
    path = build(bloomgate, tmp_path / "f", b"old\n")
    keys, options = lines(0, 12_000), ["--kind", kind, "-n", "10k"]
    message = refusal_that_keeps(bloomgate, path, "build", "-o", path, *options, input=keys)
    assert all(word in message for word in ("10,000", "-n", "scalable", "--force"))
    assert holds_all(bloomgate, build(bloomgate, path, keys, *options, "--force"), keys)
    assert info(bloomgate, path)["over_capacity"]


@pytest.mark.parametrize(
    "options",
    [
        *(f"--kind {kind}" for kind in [*FIXED_KINDS, *REMOVING_KINDS]),
        *(f"--format {name} --keys bytes" for name in ["guava", "spark", "dcso"]),
    ],
)
@pytest.mark.parametrize(("rate", "count"), [("1%", 1010), ("1e-6", 1001)])
def test_a_little_past_the_capacity_is_refused(bloomgate, tmp_path, options, rate, count):
    options = [*options.split(), "-n", "1000", "-p", rate]
    path = build(bloomgate, tmp_path / "f", lines(0, 1000), *options)
    assert "1,000 keys" in refusal(bloomgate, "build", "-o", path, *options, input=lines(0, count))
    if "--kind" in options:
        build(bloomgate, path, b"", "--force", *options)
        assert "1,000 keys" in refusal(bloomgate, "add", path, input=lines(0, count))


def test_a_full_cuckoo_table_is_refused_even_if_forced(bloomgate, tmp_path):
    path = tmp_path / "f"
    options = ["--kind", "cuckoo", "-n", "100", "--force"]
    assert "--growth" in refusal(bloomgate, "build", "-o", path, *options, input=lines(0, 5000))
    assert not path.exists()


def test_an_endless_input_is_refused_once_it_is_past_the_capacity(build_dir, tmp_path):
    command = [build_dir / "cli/bloomgate", "build", "-n", "1000", "-o", tmp_path / "f"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as process:
        with pytest.raises(BrokenPipeError):
            for start in itertools.islice(itertools.count(0, 10_000), 1000):
                process.stdin.write(lines(start, start + 10_000))
        assert process.wait() == 2


@pytest.mark.parametrize("content", [b"my only copy\n", b"\x01", b"\x01\x07" + bytes(range(200))])
def test_only_force_overwrites_what_is_not_a_filter(bloomgate, tmp_path, content):
    path = tmp_path / "notes"
    path.write_bytes(content)
    assert "--force" in refusal_that_keeps(bloomgate, path, "build", "-o", path, path)
    assert holds_all(bloomgate, build(bloomgate, path, b"a\n", "--force"), b"a\n")


def test_only_force_overwrites_a_link_that_leads_nowhere(bloomgate, tmp_path):
    link = tmp_path / "link"
    link.symlink_to("unmounted/f")
    assert "--force" in refusal(bloomgate, "build", "-o", link)
    assert link.is_symlink()


def test_a_filter_or_an_empty_file_is_replaced(bloomgate, tmp_path):
    path = tmp_path / "f"
    path.touch()
    build(bloomgate, path, b"a\n")
    assert holds_all(bloomgate, build(bloomgate, path, b"b\n"), b"b\n")


def test_an_output_that_cannot_be_a_file_is_refused(bloomgate, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe"):
        assert "not a regular file" in refusal(bloomgate, "build", "--force", "-o", path)
    assert "No such file" in refusal(bloomgate, "build", "-o", tmp_path / "missing/f")
    assert "named file" in refusal(bloomgate, "build", "-o", "-")
    assert "-o FILTER" in refusal(bloomgate, "build")


def test_a_line_that_does_not_fit_the_key_type_names_its_place(bloomgate, tmp_path):
    source = tmp_path / "ids"
    source.write_bytes(lines(0, 200_000, "") + b"\nseven\n8\nnine\n")
    message = refusal(bloomgate, "build", "--keys", "int64", "-o", tmp_path / "f", source)
    assert f"{source}:200002: " in message
    assert not (tmp_path / "f").exists()


@pytest.mark.parametrize(
    ("option", "choice"), [("--kind", "cuckoo"), ("--keys", "int64"), ("--format", "guava")]
)
def test_an_unknown_name_lists_the_choices(bloomgate, tmp_path, option, choice):
    assert choice in refusal(bloomgate, "build", "-o", tmp_path / "f", option, "nonsense")
