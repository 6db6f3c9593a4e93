import fcntl
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from command_support import (
    ADDING_KINDS,
    REMOVING_KINDS,
    build,
    holds_all,
    lines,
    refusal,
    refusal_that_keeps,
)


@pytest.mark.parametrize("kind", ADDING_KINDS)
def test_adding_gives_the_file_that_one_build_would(bloomgate, tmp_path, kind):
    options = ["--kind", kind, "-n", "2000"]
    path = build(bloomgate, tmp_path / "f", lines(0, 1000), *options)
    bloomgate("add", path, input=lines(1000, 2000))
    at_once = build(bloomgate, tmp_path / "g", lines(0, 2000), *options)
    assert path.read_bytes() == at_once.read_bytes()


def test_adding_past_the_capacity_is_refused_unless_forced(bloomgate, tmp_path):
    path = build(bloomgate, tmp_path / "f", lines(0, 1000))
    bloomgate("add", path, input=lines(0, 1000) * 3)
    assert "--force" in refusal_that_keeps(bloomgate, path, "add", path, input=lines(1000, 1500))
    bloomgate("add", path, "--force", input=lines(1000, 1500))
    assert holds_all(bloomgate, path, lines(0, 1500))


@pytest.mark.parametrize(
    "options", ["--kind scalable", "--kind cuckoo --growth 2", "--kind window"]
)
def test_kinds_that_grow_or_forget_are_never_past_their_capacity(bloomgate, tmp_path, options):
    path = build(bloomgate, tmp_path / "f", b"", "-n", "100", *options.split())
    bloomgate("add", path, input=lines(0, 10_000))
    assert holds_all(bloomgate, path, lines(9900, 10_000))


def test_one_bad_line_adds_nothing(bloomgate, tmp_path):
    path = build(bloomgate, tmp_path / "f", b"1\n", "--keys", "int32", "-n", "100")
    assert ":3: " in refusal_that_keeps(bloomgate, path, "add", path, input=b"2\n3\n4e9\n")


def test_adding_needs_a_whole_filter(bloomgate, tmp_path):
    path = build(bloomgate, tmp_path / "f", lines(0, 1000), "-n", "10k")
    damaged = bytearray(path.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    path.write_bytes(damaged)
    assert str(path) in refusal_that_keeps(bloomgate, path, "add", "--force", path, input=b"a\n")
    assert "no option --no-verify" in refusal(bloomgate, "add", "--no-verify", path)
    assert "No such file" in refusal(bloomgate, "add", tmp_path / "missing")


def test_changes_at_once_lose_no_keys(bloomgate, tmp_path):
    options = ["--kind", "counting", "-n", "1M"]
    path = build(bloomgate, tmp_path / "f", lines(0, 3000, "old-"), *options)

    def change(i):
        keys = lines(1000 * i, 1000 * (i + 1))
        if i % 3 == 0:
            bloomgate(
                "merge", "-o", path, path, build(bloomgate, tmp_path / str(i), keys, *options)
            )
        else:
            bloomgate("add", path, input=keys)
        bloomgate("remove", path, input=lines(250 * i, 250 * (i + 1), "old-"))

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(change, range(12)))
    expected = build(bloomgate, tmp_path / "expected", lines(0, 12_000), *options)
    assert path.read_bytes() == expected.read_bytes()


def test_build_waits_for_a_command_that_is_changing_its_output(bloomgate, build_dir, tmp_path):
    path = build(bloomgate, tmp_path / "f", b"old\n")
    (tmp_path / "keys").write_bytes(b"new\n")
    with path.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        process = subprocess.Popen(
            [build_dir / "cli/bloomgate", "build", "-o", path, tmp_path / "keys"]
        )
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
        assert holds_all(bloomgate, path, b"old\n")
    assert process.wait() == 0
    assert holds_all(bloomgate, path, b"new\n")


def test_adding_through_a_link_changes_its_target(bloomgate, tmp_path):
    path = build(bloomgate, tmp_path / "f", b"a\n", "-n", "10")
    path.chmod(0o600)
    (tmp_path / "link").symlink_to("f")
    bloomgate("add", tmp_path / "link", input=b"b\n")
    assert holds_all(bloomgate, path, b"a\nb\n")
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("kind", REMOVING_KINDS)
def test_each_occurrence_can_be_removed(bloomgate, tmp_path, kind):
    keys = lines(0, 2000) + lines(0, 1000)
    path = build(bloomgate, tmp_path / "f", keys, "--kind", kind)
    bloomgate("remove", path, input=lines(0, 2000))
    assert holds_all(bloomgate, path, lines(0, 1000))
    bloomgate("remove", path, input=lines(0, 1000))
    bloomgate("check", path, input=keys, status=1)


@pytest.mark.parametrize("kind", REMOVING_KINDS)
def test_one_key_that_was_never_added_refuses_the_whole_removal(bloomgate, tmp_path, kind):
    path = build(bloomgate, tmp_path / "f", lines(0, 100), "--kind", kind, "-p", "1e-6")
    keys = lines(0, 50) + b"stranger\n" + lines(50, 100)
    assert ":51: " in refusal_that_keeps(bloomgate, path, "remove", path, input=keys)
    assert b"can erase another" in b" ".join(bloomgate("remove", "--help").stdout.split())


@pytest.mark.parametrize(
    ("kind", "command", "alternative"),
    [("bloom", "remove", "counting"), ("bloom", "count", "count"), ("static", "add", "bloom")],
)
def test_a_missing_operation_names_a_kind_that_has_it(
    bloomgate, tmp_path, kind, command, alternative
):
    path = build(bloomgate, tmp_path / "f", b"a\n", "--kind", kind)
    message = refusal_that_keeps(bloomgate, path, command, path)
    assert alternative in message.split(f"{path}: ")[1]


@pytest.mark.parametrize("stream", [0, 2])
def test_a_closed_standard_stream_never_stands_for_the_filter(bloomgate, tmp_path, stream):
    path = build(bloomgate, tmp_path / "f", b"a\n", "-n", "100")
    before = path.read_bytes()
    bloomgate("add", path, input=lines(0, 500), status=2, preexec_fn=lambda: os.close(stream))
    assert path.read_bytes() == before
