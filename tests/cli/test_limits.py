"""Input past each of the command's limits in docs/limits.md, under a cap on memory and time."""

import gzip
import lzma
import os
import resource

import pytest
from packing import zstd

MIB = 1 << 20


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    if not os.getenv("BLOOMGATE_SANITIZER"):  # a sanitizer maps terabytes
        resource.setrlimit(resource.RLIMIT_DATA, (768 * MIB, 768 * MIB))


@pytest.fixture
def refusal(reader):
    return lambda *arguments, **run: reader.refusal(
        "-j2", *arguments, preexec_fn=cap, timeout=60, **run
    )


def endless(start, piece, times=100):
    """gzip of `start` and then some gigabytes of `piece`."""
    return gzip.compress(start) + gzip.compress(piece * (16 * MIB // len(piece))) * times


def test_a_line(reader, refusal):
    path = reader.write(b"a\n")
    os.truncate(path, 1 << 40)
    assert f"{path}:2: a line or record is longer than the limit of 128 MiB" in refusal(path)
    assert "/dev/zero:1: a line or record is longer" in refusal("/dev/zero")


def test_a_record(refusal):
    text = endless(b'a,b\n1,"', b"x" * 1000 + b"\n")
    assert ":2: a line or record is longer" in refusal("--column", "b", input=text)


@pytest.mark.parametrize(
    ("column", "line", "message"),
    [
        ("id", b"x\n", "first 1000 lines"),
        ("id", b'"' + b"x" * 100_000 + b"\n", "first 1000 lines"),
        ("1", b"# x\n", "first MiB"),
    ],
    ids=["many", "long", "comments"],
)
def test_rows_above_a_header(refusal, column, line, message):
    assert message in refusal("--column", column, input=endless(b"", line))


def test_open_quotes_above_a_header(reader, refusal):
    path = reader.write(b'a","b\n' * 990 + b"x" * 16 * MIB + b"\n")
    assert "first 1000 lines" in refusal("--column", "id", path)


def test_json_nesting(reader, refusal):
    def nested(depth):
        return b'{"a":1,"b":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}\n"

    reader.expect([b"1"], "--field", "a", input=nested(1000))
    for depth in (1001, 10_000_000):
        assert "nested more than 1000 deep" in refusal("--field", "a", input=nested(depth))


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: lzma.compress(data, preset=0), zstd])
def test_archives_within_archives(reader, refusal, pack):
    packed = pack(pack(pack(pack(b"a\n"))))
    assert reader.records(input=packed) == b"a\n"
    assert "nested more than 4 deep" in refusal(input=pack(packed))


def test_unpacked_size(reader, refusal):
    piece = zstd((b"x" * 4095 + b"\n") * 4096)
    reader.expect([b"x" * 4095], input=piece * 20)
    assert "50000 times its size" in refusal(input=gzip.compress(gzip.compress(piece * 2000)))


def test_a_zstd_window(refusal):
    packed = bytearray(zstd(b"a\n"))
    packed[5] = (30 - 10) << 3  # the window descriptor, for 1 GiB
    assert "too much memory" in refusal(input=bytes(packed))


@pytest.mark.parametrize(
    ("key_type", "key"),
    [
        ("domain", b"a." * 127 + b"example"),
        ("domain", b"a" * 64 + b".example"),
        ("domain", "é".encode() * MIB + b".example"),
        ("url", b"a.example/" + b"%25" * MIB),
        ("url", b"a." * 513 + b"example/"),
    ],
    ids=["name", "label", "international", "url", "host"],
)
def test_a_name_or_url(reader, bloomgate, key_type, key):
    path = reader.filter_of([b"a.example"], key_type)
    done = bloomgate("check", path, input=key, status=2, preexec_fn=cap, timeout=60)
    assert b"standard input:1: " in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-n 5T", "4398046511104 keys"),
        ("-n 4T --bits-per-key 1000 --kind classic", "out of memory"),
        ("-n 4T -p 1e-18 --kind counting", "64 TiB"),
        ("-n 1T", "out of memory"),
        ("-p 1e-19", "at least 1e-18"),
        ("-p 1", "between 0 and 1"),
        ("--bits-per-key 1025", "1024"),
        ("--kind classic --bits 1M --hashes 1025", "1024"),
        ("--kind count-min --depth 1025", "1024"),
        ("--kind scalable --growth 32769", "32768"),
        ("--kind cuckoo -n 10 --growth 65537", "65536"),
        ("--kind cuckoo -n 1000", "255 times"),
        ("--kind window -n 10 --keep-for 2e10", "1e+10 seconds"),
        ("--format guava --keys bytes -n 20G", "16 GiB"),
        ("--format spark-v1 --keys bytes -n 1G", "2^31 bits"),
    ],
)
def test_a_filter(bloomgate, tmp_path, options, message):
    if message == "out of memory" and os.getenv("BLOOMGATE_SANITIZER"):
        pytest.skip("a sanitizer aborts at a huge allocation")
    arguments = ["build", "-j2", "-o", tmp_path / "f", *options.split()]
    done = bloomgate(*arguments, input=b"a\n" * 256, status=2, preexec_fn=cap, timeout=60)
    assert message in done.stderr.decode()
    assert not list(tmp_path.iterdir())


def test_more_threads_than_the_limit_work_as_the_limit(reader):
    text = b"some line\n" * 500_000
    assert reader.records("--threads", "1M", reader.write(text)) == text


def test_the_least_memory(bloomgate):
    assert b"at least 8" in bloomgate("dedupe", "--memory", "7MiB", status=2).stderr
