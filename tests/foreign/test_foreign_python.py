"""Other systems' files through the Python class."""

import pickle

import pytest
from bloomgate import Filter
from bloomgate.errors import UnsupportedError


def read_keys(path, suffix, parse):
    text = path.with_name(path.name + suffix).read_bytes().decode()
    return [parse(line) for line in text.split("\n")[:-1]]


@pytest.mark.parametrize(
    ("name", "key_type", "parse"),
    [
        ("guava64-string.bin", "bytes", str),
        ("guava64-bytes.bin", "bytes", bytes.fromhex),
        ("guava64-int.bin", "int32", int),
        ("guava32-long.bin", "int64", int),
        ("spark1-long.bin", "int64", int),
        ("spark2-int.bin", "int32", int),
        ("me-int-Filter.db", "int32", int),
        ("dcso-string.bloom.gz", "bytes", str),
    ],
)
def test_python_values_get_the_producers_answers(fixtures, name, key_type, parse):
    path = fixtures / "foreign/generated" / name
    members, probes, hits = (read_keys(path, s, parse) for s in (".members", ".probes", ".hits"))
    with Filter.open(path, keys=key_type) as opened:
        assert all(opened.contains_many(members))
        assert [key for key in probes if key in opened] == hits


@pytest.mark.parametrize("name", ["guava", "spark", "spark-v1", "dcso", "dcso-gzip"])
def test_a_foreign_filter_pickles_and_merges(name):
    first, second = (Filter(1000, 0.001, format=name, keys="bytes") for _ in range(2))
    first.add("first")
    second.add("second")
    both = pickle.loads(pickle.dumps(first)) | second
    assert [key in both for key in ("first", "second", "third")] == [True, True, False]
    assert both.to_bytes() == (second | first).to_bytes()


def test_cassandras_filter_needs_keys_and_is_not_written(fixtures, tmp_path):
    path = fixtures / "foreign/generated/nb-string-Filter.db"
    with pytest.raises(ValueError, match="key type"):
        Filter.open(path)
    with Filter.open(path, keys="bytes") as opened, pytest.raises(UnsupportedError):
        opened.save(tmp_path / "copy")
    assert not list(tmp_path.iterdir())
