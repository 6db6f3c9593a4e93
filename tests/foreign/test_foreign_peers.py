"""The real Guava, Spark, Cassandra and DCSO bloom, on their files and on ours."""

import contextlib
import os
import random
import subprocess
from pathlib import Path

import pytest

from tools import peers

pytestmark = pytest.mark.slow

JAVA_SOURCES = Path(__file__).parent / "java"
CASSANDRA_NEEDS = [
    "com.boundary:high-scale-lib:1.0.6",
    "com.google.guava:guava:33.4.8-jre",
    "org.slf4j:slf4j-api:1.7.36",
    "io.netty:netty-common:4.1.119.Final",
]
JARS = {
    "GuavaPeer": ["com.google.guava:guava:33.4.8-jre"],
    "SparkPeer": ["org.apache.spark:spark-sketch_2.13:4.1.2"],
    "Cassandra3Peer": [
        "org.apache.cassandra:cassandra-all:3.11.17",
        "com.github.jbellis:jamm:0.3.0",
        "com.fasterxml.jackson.core:jackson-annotations:2.13.2",
        "com.fasterxml.jackson.core:jackson-core:2.13.2",
        "com.fasterxml.jackson.core:jackson-databind:2.13.2.2",
        *CASSANDRA_NEEDS,
    ],
    "Cassandra5Peer": [
        "org.apache.cassandra:cassandra-all:5.0.4",
        "com.github.jbellis:jamm:0.4.0",
        "com.vdurmont:semver4j:3.1.0",
        "net.java.dev.jna:jna:5.13.0",
        *CASSANDRA_NEEDS,
    ],
}
KEY_TYPES = ["bytes", "hex", "int32", "int64"]
# Guava's rule for k changed at (1, 0.01) and (10, 0.088).
SIZES = [(1, 0.01), (10, 0.088), (1000, 0.5), (3001, 0.03), (2000, 1e-9)]


def random_key(generator, key_type):
    if key_type == "hex":
        return generator.randbytes(generator.randint(1, 50)).hex()
    if key_type.startswith("int"):
        half = 2 ** (int(key_type[3:]) - 1)
        return str(generator.randrange(-half, half))
    return "".join(generator.choices("abcXYZ019/.é߷キ😀", k=generator.randint(1, 40)))


class Keys:
    """A file of members, and one of the members followed by others."""

    def __init__(self, folder, key_type, count):
        generator = random.Random(count)
        self.type = key_type
        self.all = [random_key(generator, key_type) for _ in range(count + 5000)]
        self.count = count
        self.members, self.probes = folder / "members", folder / "probes"
        self.members.write_bytes(self.lines(self.all[:count]))
        self.probes.write_bytes(self.lines(self.all))

    @staticmethod
    def lines(keys):
        return "".join(f"{key}\n" for key in keys).encode()


class JavaPeer:
    def __init__(self, process):
        self.process = process

    def ask(self, *words):
        print(*words, sep="\t", file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()

    def write(self, path, keys, variant, capacity, rate):
        assert self.ask("write", path, keys.type, keys.members, variant, capacity, rate)

    def check(self, path, keys, variant):
        answers = self.ask("check", path, keys.type, keys.probes, variant)
        assert answers.startswith("1" * keys.count)
        return keys.lines(key for key, bit in zip(keys.all, answers, strict=True) if bit == "1")


@contextlib.contextmanager
def java_peer(name, folder):
    class_path = peers.maven(*JARS[name]) + os.pathsep + str(folder)
    options = ["-proc:none", "-nowarn", "-cp", class_path, "-sourcepath", JAVA_SOURCES]
    subprocess.run(["javac", *options, "-d", folder, JAVA_SOURCES / f"{name}.java"], check=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["java", "-cp", class_path, name], **pipes) as process:
        yield JavaPeer(process)


def compare_with_java(bloomgate, peer, keys, variant, size):
    ours, theirs = keys.members.with_name("ours"), keys.members.with_name("theirs")
    options = ["--format", variant, "--keys", keys.type, "-n", size[0], "-p", size[1]]
    bloomgate("build", "-o", ours, *options, keys.members)
    peer.write(theirs, keys, variant, *size)
    assert subprocess.run(["cmp", ours, theirs]).returncode == 0, (keys.type, size)
    found = bloomgate("check", "--keys", keys.type, theirs, keys.probes)
    assert found.stdout == peer.check(ours, keys, variant)


@pytest.mark.parametrize(
    ("name", "variant"), [("GuavaPeer", "guava"), ("SparkPeer", "spark"), ("SparkPeer", "spark-v1")]
)
def test_java_libraries_write_our_bytes_and_read_them(bloomgate, tmp_path, name, variant):
    generator = random.Random(1)
    with java_peer(name, tmp_path) as peer:
        for key_type in KEY_TYPES + ["utf16"] * (variant == "guava"):
            drawn = [(generator.randint(5, 5000), 10 ** -generator.uniform(1, 7)) for _ in range(9)]
            for size in SIZES + drawn:
                compare_with_java(bloomgate, peer, Keys(tmp_path, key_type, size[0]), variant, size)


@pytest.mark.parametrize(("name", "variant"), [("GuavaPeer", "guava"), ("SparkPeer", "spark")])
def test_java_libraries_agree_past_32_bits(bloomgate, tmp_path, name, variant):
    with java_peer(name, tmp_path) as peer:
        keys = Keys(tmp_path, "bytes", 10_000)
        compare_with_java(bloomgate, peer, keys, variant, (460_000_000, 0.01))
    for path in ("ours", "theirs"):
        (tmp_path / path).unlink()


@pytest.mark.parametrize(
    ("name", "variant", "file_name"),
    [
        ("Cassandra3Peer", "cassandra-l", "la-1-big-Filter.db"),
        ("Cassandra3Peer", "cassandra-m", "me-1-big-Filter.db"),
        ("Cassandra5Peer", "cassandra-n", "oa-1-big-Filter.db"),
    ],
)
def test_we_answer_as_cassandras_classes(bloomgate, tmp_path, name, variant, file_name):
    path = tmp_path / file_name
    with java_peer(name, tmp_path) as peer:
        for key_type in KEY_TYPES:
            for capacity, rate in [(1, 0.01), (500, 0.5), (2000, 0.1), (3001, 0.001)]:
                keys = Keys(tmp_path, key_type, capacity)
                peer.write(path, keys, variant, capacity, rate)
                found = bloomgate("check", "--keys", key_type, path, keys.probes)
                assert found.stdout == peer.check(path, keys, variant)


@pytest.fixture(scope="module")
def dcso():
    peers.apt("golang-github-dcso-bloom-cli")

    def run(*arguments, input=b""):
        command = ["bloom", *map(str, arguments)]
        return subprocess.run(command, input=input, stdout=subprocess.PIPE, check=True).stdout

    return run


@pytest.mark.parametrize(("capacity", "rate"), [*SIZES, (200_000, 0.001)])
def test_dcso_writes_our_bytes_and_reads_them(bloomgate, dcso, tmp_path, capacity, rate):
    keys = Keys(tmp_path, "bytes", capacity)
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    bloomgate("build", "-o", ours, "--format", "dcso", "-n", capacity, "-p", rate, keys.members)
    dcso("create", "-n", capacity, "-p", rate, theirs, input=keys.members.read_bytes())
    assert ours.read_bytes() == theirs.read_bytes()
    found = bloomgate("check", theirs, keys.probes)
    assert found.stdout == dcso("check", ours, input=keys.probes.read_bytes())


@pytest.mark.parametrize("flags", [[], ["--gzip"]])
def test_dcso_reads_its_file_after_we_add_to_it(bloomgate, dcso, tmp_path, flags):
    path = tmp_path / "filter"
    dcso(*flags, "create", "-n", 100_000, path, input=b"theirs\n")
    dcso(*flags, "set-data", path, input=b"a note\n")
    note = dcso(*flags, "get-data", path)
    bloomgate("add", path, input=b"ours\n")
    assert dcso(*flags, "check", path, input=b"theirs\nours\nneither\n") == b"theirs\nours\n"
    assert dcso(*flags, "get-data", path) == note != b""
