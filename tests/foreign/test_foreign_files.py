"""Other systems' files at the command line."""

import base64
import csv
import gzip
import json
import re
import struct

import pytest

KEY_TYPES = {"string": "bytes", "int": "int32", "long": "int64", "hex": "hex", "utf16": "utf16"}
# Cassandra with k = 1 and one long, all set.
FULL_CASSANDRA_FILTER = struct.pack(">iiq", 1, 1, -1)


def lines(keys):
    return "".join(f"{key}\n" for key in keys).encode()


def side_file(path, suffix):
    return path.with_name(path.name + suffix)


def info(bloomgate, *arguments):
    return json.loads(bloomgate("info", "--json", *arguments).stdout)


def test_generated_files_get_the_producers_answers(bloomgate, fixtures):
    folder = fixtures / "foreign/generated"
    rows = list(csv.DictReader((folder / "MANIFEST.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) >= 22
    for row in rows:
        path = folder / row["file"]
        for asked, answer in ((".members", ".members"), (".probes", ".hits")):
            found = bloomgate(
                "check", "--keys", KEY_TYPES[row["key_type"]], path, side_file(path, asked)
            )
            # At the command line, an empty line is no key.
            assert found.stdout == side_file(path, answer).read_bytes().lstrip(b"\n"), path


def test_upstream_files_hold_their_keys(bloomgate, fixtures, tmp_path):
    folder = fixtures / "foreign/public"
    rows = re.findall(
        r"^\| (\w+/\S+) \| (\S+) \| (\w+) \|", (folder / "SOURCES.md").read_text(), re.MULTILINE
    )
    assert len(rows) >= 22
    for name, variant, key_type in rows:
        path = folder / name
        arguments = ["--keys", KEY_TYPES[key_type], path]
        if name.endswith(".bin.gz"):
            (tmp_path / "filter").write_bytes(gzip.decompress(path.read_bytes()))
            arguments[2:] = ["--format", variant, tmp_path / "filter"]
        assert info(bloomgate, *arguments)["format"] == variant
        bloomgate("check", "-v", *arguments, side_file(path, ".members"), status=1)
        if side_file(path, ".absent").exists():
            bloomgate("check", *arguments, side_file(path, ".absent"), status=1)


@pytest.mark.parametrize(
    ("name", "variant"),
    [
        ("shop-me-tmp-ka-7-Filter.db", "cassandra-l"),
        ("lb-7-big-Filter.db", "cassandra-l"),
        ("me-7-big-Filter.db", "cassandra-m"),
        ("nb-3gw7_0ndy_3wlq829wcsddgwha1n-big-Filter.db", "cassandra-n"),
        ("da-7-bti-Filter.db", "cassandra-n"),
    ],
)
def test_cassandras_variant_comes_from_the_name(bloomgate, tmp_path, name, variant):
    (tmp_path / name).write_bytes(FULL_CASSANDRA_FILTER)
    assert info(bloomgate, "--keys", "bytes", tmp_path / name)["format"] == variant


@pytest.mark.parametrize(
    ("name", "options", "advice"),
    [
        ("nb-7-big-Filter.db", [], b"--keys"),
        ("Filter.db", ["--keys", "bytes"], b"--format"),
        ("nb-7-big/Filter.db", ["--keys", "bytes", "--format", "cassandra"], b"cassandra-n"),
        ("shop-users-hf-7-Filter.db", ["--keys", "bytes"], b"before ia"),
    ],
)
def test_nothing_is_guessed(bloomgate, tmp_path, name, options, advice):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(FULL_CASSANDRA_FILTER)
    assert advice in bloomgate("check", *options, path, "-e", "key", status=2).stderr


def test_cassandras_empty_file_may_hold_any_key(bloomgate, tmp_path):
    path = tmp_path / "nb-7-big-Filter.db"
    path.touch()
    keys = lines(range(100))
    assert bloomgate("check", "--keys", "bytes", path, input=keys).stdout == keys
    bloomgate("add", "--keys", "bytes", path, input=keys, status=2)
    assert path.read_bytes() == b""


@pytest.mark.parametrize("name", ["guava", "spark", "spark-v1", "dcso", "dcso-gzip"])
def test_adding_and_merging_match_building_at_once(bloomgate, tmp_path, name):
    whole, first, second, merged = (tmp_path / part for part in ("whole", "a", "b", "merged"))
    keys = ["--keys", "bytes"]
    for path, numbers in ((whole, range(200)), (first, range(100)), (second, range(100, 200))):
        bloomgate("build", "-o", path, "--format", name, "-n", "99k", *keys, input=lines(numbers))
    bloomgate("merge", "-o", merged, *keys, first, second)
    bloomgate("add", *keys, first, input=lines(range(100, 200)))
    assert first.read_bytes() == merged.read_bytes() == whole.read_bytes()


@pytest.mark.parametrize("name", ["guava", "spark", "dcso"])
def test_the_capacity_can_come_from_the_input(bloomgate, tmp_path, name):
    options = ["--format", name, "--keys", "bytes"]
    keys = lines(range(5000))
    bloomgate("build", "-o", tmp_path / "fitted", *options, input=keys + keys)
    bloomgate("build", "-o", tmp_path / "sized", "-n", "5000", *options, input=keys)
    # DCSO's header counts the adds that set a bit, which depends on their order.
    start = 48 if name == "dcso" else 0
    assert (tmp_path / "fitted").read_bytes()[start:] == (tmp_path / "sized").read_bytes()[start:]


@pytest.fixture
def plain_dcso(bloomgate, tmp_path):
    bloomgate("build", "-o", tmp_path / "plain", "--format", "dcso", "-n", "99k", input=b"old\n")
    return (tmp_path / "plain").read_bytes()


def test_gzip_and_attached_data_survive_an_add(bloomgate, tmp_path, plain_dcso):
    attached = bytes(range(256)) * 999
    plain, zipped = tmp_path / "plain", tmp_path / "zipped"
    plain.write_bytes(plain_dcso + attached)
    zipped.write_bytes(gzip.compress(plain_dcso[:20]) + gzip.compress(plain_dcso[20:] + attached))
    for path in (plain, zipped):
        bloomgate("add", path, input=b"new\n")
        assert bloomgate("check", path, input=b"old\nnew\nnever\n").stdout == b"old\nnew\n"
    assert plain.read_bytes().endswith(attached)
    assert gzip.decompress(zipped.read_bytes()) == plain.read_bytes()


def test_decompression_is_bounded(bloomgate, tmp_path, plain_dcso):
    huge = plain_dcso[:32] + struct.pack("<Q", 2**45) + plain_dcso[40:]
    for contents, cause in (
        (huge, b"less than its header"),
        (plain_dcso + bytes(65 << 20), b"64 MiB"),
        (b"a list of keys\n" * 9, b"not a dcso"),
    ):
        (tmp_path / "zipped").write_bytes(gzip.compress(contents, compresslevel=1))
        assert cause in bloomgate("check", tmp_path / "zipped", "-e", "old", status=2).stderr


@pytest.mark.parametrize("key", ["default", "fixed", "grown", "cuckoo"])
def test_redisblooms_dumps_answer_as_before(bloomgate, fixtures, tmp_path, key):
    expected = json.loads((fixtures / "redisbloom/expected.json").read_text())
    saved = expected["keys"][key]
    path = tmp_path / key
    path.write_bytes(b"".join(base64.b64decode(chunk) for _, chunk in saved["scandump"]))
    options = ["--format", f"redisbloom-{saved['type'].lower()}", path]
    assert bloomgate("check", *options, input=lines(expected["probes"])).stdout == lines(
        saved["hits"]
    )
    bloomgate("check", "-v", *options, input=lines(saved["members"]), status=1)


@pytest.mark.parametrize("key", ["default", "grown"])
def test_a_redisbloom_filter_grows_as_redisbloom_grew_it(bloomgate, fixtures, tmp_path, key):
    saved = json.loads((fixtures / "redisbloom/expected.json").read_text())["keys"][key]
    chunks = [base64.b64decode(chunk) for _, chunk in saved["scandump"]]
    header = chunks[0]
    one_empty_layer = struct.pack("<QI", 0, 1) + header[12:36] + bytes(8) + header[44:73]
    path = tmp_path / key
    path.write_bytes(one_empty_layer + bytes(len(chunks[1])))
    bloomgate("add", "--format", "redisbloom-bf", path, input=lines(saved["members"]))
    assert path.read_bytes() == b"".join(chunks)
