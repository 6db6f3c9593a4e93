"""Billions of keys, and files past 4 GiB. They need 6 GiB of memory and 20 GB of disk in $TMPDIR.

`pytest -s tests/scale` shows the times and the peak memory.
"""

import hashlib
import json
import math

import numpy as np
import pytest

from tools.commands import ROOT, run

pytestmark = pytest.mark.slow

MIB, GIB = 2**20, 2**30
TABLE_OFFSET = 192  # in a file of one table
MILLION_KEYS = b"".join(b"key-%d\n" % i for i in range(1_000_000))


@pytest.fixture
def huge(tmp_path):
    """A path whose file, unlike the rest of tmp_path, is not kept."""
    yield tmp_path / "huge.bgf"
    (tmp_path / "huge.bgf").unlink(missing_ok=True)


@pytest.fixture(scope="module")
def stream_keys(build_dir, tmp_path_factory):
    program = tmp_path_factory.mktemp("scale") / "stream_keys"
    library = [f"-L{build_dir}/src", f"-Wl,-rpath,{build_dir}/src", "-lbloomgate"]
    run(
        "cc",
        "-O2",
        f"-I{ROOT}/include",
        ROOT / "tests/scale/stream_keys.c",
        "-o",
        program,
        *library,
    )
    return lambda *arguments: json.loads(run(program, *arguments))


@pytest.mark.parametrize("keys", [200_000_000, 2_000_000_000])
@pytest.mark.parametrize(
    ("kind", "rate", "bits_per_key", "spare_memory"),
    [
        ("bloom", 0.01, (9.5, 10.6), 256 * MIB),  # two billion keys take it past 2^31 bytes
        ("bloom", 0.0001, (19.1, 21.1), 256 * MIB),  # and this one past 2^32
        ("static", 0.01, (6.6, 7.7), GIB),
    ],
    ids=["bloom-1%", "bloom-0.01%", "static-1%"],
)
def test_streamed_keys_come_back(stream_keys, huge, keys, kind, rate, bits_per_key, spare_memory):
    figures = stream_keys(kind, keys, rate, huge)
    size = huge.stat().st_size
    print(f"\n{kind} at {rate}, {keys:,} keys, {size:,} bytes: {figures}")
    assert figures["lost"] == 0
    assert figures["identical"]
    expected = rate * figures["probes"]
    assert figures["false_positives"] <= expected + 5 * math.sqrt(expected)
    assert bits_per_key[0] <= 8 * size / keys <= bits_per_key[1]
    assert figures["peak_bytes"] <= size + spare_memory


def digest_of(path):
    return hashlib.sha256(np.memmap(path, mode="r")).digest()


@pytest.mark.parametrize("boundary", [2**31, 2**32])
def test_the_command_rewrites_a_huge_file_unchanged(bloomgate, huge, boundary):
    size = ["--memory", boundary + 64 * MIB, "-p", 0.01]
    bloomgate("build", "-o", huge, *size, input=MILLION_KEYS)
    first, digest = huge.stat(), digest_of(huge)
    assert first.st_size > boundary
    bloomgate("merge", "-o", huge, huge, huge)
    assert huge.stat().st_ino != first.st_ino
    assert digest_of(huge) == digest
    assert bloomgate("check", "-c", huge, input=MILLION_KEYS).stdout == b"1000000\n"


def assert_even(counts):
    assert counts.min() > 0.97 * counts.mean() and counts.max() < 1.03 * counts.mean(), counts


@pytest.mark.parametrize(
    "options",
    [
        ["--kind", "bloom", "--memory", 2**31, "-p", 0.01],
        # With two hashes, each slice of `partitioned` is itself past 2^32 bits.
        ["--kind", "classic", "--bits", 2**34, "--hashes", 2],
        ["--kind", "partitioned", "--bits", 2**34, "--hashes", 2],
    ],
    ids=lambda options: options[1],
)
def test_keys_spread_evenly_over_2_to_the_34_bits(bloomgate, huge, options):
    bloomgate("build", "-o", huge, *options, input=MILLION_KEYS)
    size = json.loads(bloomgate("info", "--json", huge).stdout)["bytes"]
    assert size == pytest.approx(2**31, rel=0.001)
    table = np.memmap(huge, mode="r", offset=TABLE_OFFSET, shape=size)
    used = np.flatnonzero(table)
    assert len(used) > 1_900_000
    assert_even(np.bincount(used * 16 // size, minlength=16))
    # An index scaled up from too few hash bits would reach every sixteenth, but not every bit.
    assert_even(np.unpackbits(table[used]).reshape(-1, 8).sum(axis=0))
