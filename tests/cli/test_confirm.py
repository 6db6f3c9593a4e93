"""check --confirm: exact answers from a filter that is often wrong."""

import gzip
import hashlib

import pytest
from dedupe_support import numbered


def lines(pattern, numbers):
    return "".join(pattern.format(number) + "\n" for number in numbers).encode()


@pytest.fixture
def build(bloomgate, tmp_path):
    """Builds a leaky filter, and gives the arguments that check against it and its list."""

    def run(members, *options):
        (tmp_path / "list").write_bytes(members)
        bloomgate("build", "-o", tmp_path / "f.bgf", "-p", "0.3", *options, tmp_path / "list")
        return ["check", tmp_path / "f.bgf", "--confirm", tmp_path / "list"]

    return run


@pytest.mark.parametrize(
    ("options", "listed", "asked"),
    [
        (["--keys", "bytes"], "key {}", "key {}"),
        (["--keys", "text"], "Key {}", " kEY {} "),
        (["--keys", "int32"], "{}", "+0{}"),
        (["--keys", "int64"], "-{}", "-00{}"),
        (["--keys", "hex"], "{:08x}", "0x{:08X}"),
        (["--keys", "utf16"], "clé {}", "clé {}"),
        (["--keys", "sha1"], "{:040X}:7", "{:040x}"),
        (["--keys", "ntlm"], "{:032X}:7", "{:032x}"),
        (["--keys", "domain"], "0.0.0.0 x.example h{}.example # note", "http://H{}.example./"),
        (["--keys", "domain"], "||h{}.example^", "a." * 50 + "h{}.example"),
        (["--keys", "domain", "--subdomains"], "h{}.example", "a." * 50 + "h{}.example"),
        (["--keys", "url"], "http://h{}.example/1/", "https://a.b.h{}.example/1/2/3?q"),
    ],
)
def test_is_exact_for_every_key_type(bloomgate, build, options, listed, asked):
    check = build(lines(listed, range(0, 6000, 2)), *options)
    questions = lines(asked, range(6000))
    members = lines(asked, range(0, 6000, 2))
    assert len(bloomgate(*check[:2], input=questions).stdout) > len(members)
    assert bloomgate(*check, input=questions).stdout == members
    assert bloomgate(*check, "-v", input=questions).stdout == lines(asked, range(1, 6000, 2))


def test_the_count_and_status_follow_the_exact_answer(bloomgate, build):
    check = build(numbered(0, 1000))
    assert bloomgate(*check, "-c", input=numbered(990, 2000)).stdout == b"10\n"
    bloomgate(*check[:2], "-q", input=numbered(1000, 2000))
    bloomgate(*check, "-q", input=numbered(1000, 2000), status=1)


def test_a_short_first_question_does_not_limit_later_ones(bloomgate, build):
    check = build(numbered(0, 1000))
    assert bloomgate(*check, "-e", "5", "-", input=numbered(990, 2000)).stdout == (
        b"5\n" + numbered(990, 1000)
    )


def test_a_list_larger_than_memory_goes_to_disk(bloomgate, build, tmp_path, monkeypatch):
    check = [*build(numbered(0, 900_000)), "--memory", "8MiB"]
    questions = numbered(800_000, 1_000_000) + numbered(0, 50_000)
    wanted = numbered(800_000, 900_000) + numbered(0, 50_000)
    assert bloomgate(*check, input=questions).stdout == wanted

    monkeypatch.setenv("TMPDIR", str(tmp_path / "gone"))
    assert b"gone" in bloomgate(*check, input=questions, status=2).stderr
    assert bloomgate(*check, "-e", "7").stdout == b"7\n"  # a short question needs no disk


def test_the_list_may_be_compressed_or_piped(bloomgate, build, tmp_path):
    check = build(numbered(0, 1000))
    (tmp_path / "asked").write_bytes(numbered(990, 2000))
    piped = bloomgate(*check[:3], "-", "-e", "5", tmp_path / "asked", input=numbered(0, 1000))
    assert piped.stdout == b"5\n" + numbered(990, 1000)
    check[3].write_bytes(gzip.compress(numbered(0, 1000)))
    assert bloomgate(*check, tmp_path / "asked").stdout == numbered(990, 1000)


def test_passwords_with_a_minimum_count(bloomgate, build):
    digests = [hashlib.sha1(b"%d" % number).hexdigest() for number in range(1000)]
    members = "".join(f"{digest}:{count}\r\n" for count, digest in enumerate(digests))
    check = build(members.encode(), "--keys", "sha1", "--min-count", "900")
    result = bloomgate(*check, "--passwords", "--min-count", "900", input=numbered(0, 2000))
    assert result.stdout == numbered(900, 1000)


def test_a_bad_list_is_an_error(bloomgate, build):
    check = build(numbered(0, 1000), "--keys", "int64")
    check[3].write_bytes(b"1\n2\nthree\n")
    assert b"list:3" in bloomgate(*check, input=b"1\n", status=2).stderr
    for wrong in [numbered(5000, 6000), b""]:
        check[3].write_bytes(wrong)
        assert b"built from" in bloomgate(*check, input=b"1\n", status=2).stderr
    check[3].unlink()
    assert b"No such file" in bloomgate(*check, input=b"", status=2).stderr
