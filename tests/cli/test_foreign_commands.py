import pytest
from command_support import build, holds_all, info, lines, refusal, refusal_that_keeps


@pytest.mark.parametrize("name", ["guava", "spark", "dcso"])
def test_another_format_builds_adds_and_merges(bloomgate, tmp_path, name):
    keys = ["--keys", "bytes"]
    options = ["--format", name, "-n", "3000", *keys]
    first = build(bloomgate, tmp_path / "a", lines(0, 1000), *options)
    second = build(bloomgate, tmp_path / "b", lines(1000, 2000), *options)
    bloomgate("add", first, *keys, input=lines(2000, 3000))
    bloomgate("merge", "-o", first, first, second, *keys)
    assert holds_all(bloomgate, first, lines(0, 3000), *keys)
    assert info(bloomgate, first, *keys)["format"] == name
    message = refusal_that_keeps(bloomgate, first, "add", first, *keys, input=lines(3000, 6000))
    assert "--force" in message
    assert " 0 keys" not in message


@pytest.mark.parametrize("name", ["guava", "spark", "dcso"])
def test_another_format_fits_its_keys_and_is_replaced_like_ours(bloomgate, tmp_path, name):
    options = ["--format", name, "--keys", "bytes"]
    sized = build(bloomgate, tmp_path / "f", lines(0, 500), *options, "-n", "500").read_bytes()
    assert (
        build(bloomgate, tmp_path / "f", lines(0, 500), *options).read_bytes()[-500:]
        == sized[-500:]
    )


def test_a_format_that_records_no_key_type_asks_for_one(bloomgate, tmp_path):
    path = tmp_path / "f"
    assert "--keys" in refusal(bloomgate, "build", "-o", path, "--format", "guava")
    build(bloomgate, path, b"7\n", "--format", "guava", "--keys", "int32")
    assert "--keys" in refusal(bloomgate, "check", path, "-e", "7")
    assert holds_all(bloomgate, path, b"7\n", "--keys", "int32")


@pytest.mark.parametrize("name", ["guava", "spark"])
@pytest.mark.parametrize("keys", ["text", "domain", "url"])
def test_a_key_type_that_rewrites_keys_is_refused(bloomgate, tmp_path, name, keys):
    path = build(bloomgate, tmp_path / "f", b"A.example\n", "--format", name, "--keys", "bytes")
    for arguments in (["check", path], ["build", "-o", path, "--format", name]):
        assert "key type bytes" in refusal(bloomgate, *arguments, "--keys", keys)


def test_a_format_that_takes_only_whole_keys_builds_and_adds(bloomgate, tmp_path):
    named = ["--format", "redisbloom-cms"]
    path = build(bloomgate, tmp_path / "f", b"a\nb\n", *named, "--width", "1k", "--depth", "4")
    bloomgate("add", path, *named, input=b"a\n")
    assert bloomgate("count", path, *named, input=b"a\nb\n").stdout == b"2\ta\n1\tb\n"
