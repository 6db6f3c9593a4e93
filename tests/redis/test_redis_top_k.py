"""TOPK.*: its answers, and the defects of RedisBloom's that it lacks."""

import collections
import itertools
import random

import pytest
from bloomgate import Filter
from bloomgate.redis import download, upload
from redis_steps import WRONG_TYPE, catch_up, follow, in_batches, pairs

import redis
from tools.redis_servers import HOST, Error


def test_items_are_listed_counted_and_expelled(server, resp3):
    assert server("TOPK.RESERVE", "k", 2, 500, 4, 0.5) == "OK"
    assert server("TOPK.ADD", "k", "a", "a", "b", "c") == [None, None, None, b"b"]
    assert server("TOPK.INCRBY", "k", "b", 4, "d", 1) == [b"c", None]
    assert server("TOPK.LIST", "k") == [b"b", b"a"]
    assert resp3("TOPK.LIST", "k", "withcount") == [b"b", 5, b"a", 2]
    assert server("TOPK.COUNT", "k", "b", "c", "z") == [5, 1, 0]
    assert [type(flag) for flag in resp3("TOPK.QUERY", "k", "a")] == [bool]
    assert server("TOPK.QUERY", "k", "a", "c") == [1, 0]
    assert resp3("TOPK.INFO", "k") == {"k": 2, "width": 500, "depth": 4, "decay": 0.5}


INCREMENT = "increment must be an integer greater or equal to 0" + " " * 28 + "and smaller or equal"
ERRORS = {
    "RESERVE k x": "TopK: key already exists",
    "RESERVE bf 3": "TopK: key already exists",
    "RESERVE new 0": "TopK: invalid k",
    "RESERVE new 3 0 1 1": "TopK: invalid width",
    "RESERVE new 3 1 x 1": "TopK: invalid depth",
    "RESERVE new 3 1 1 1.5": "TopK: invalid decay value. must be '<= 1' & '> 0'",
    "RESERVE new 4000000000": "TopK: k must be at most 16777216",
    "RESERVE new 3 8": "ERR wrong number of arguments for 'topk.reserve' command",
    "ADD new a": "TopK: key does not exist",
    "ADD bf a": WRONG_TYPE,
    "INCRBY k a 1 b 100001 c 1": f"TopK: {INCREMENT} to 100,000",
    "INCRBY k a 1 b": "ERR wrong number of arguments for 'topk.incrby' command",
    "LIST k COUNTS": "WITHCOUNT keyword expected",
    "LOADCHUNK new 1 junk": "TopK: invalid header",
}


def test_errors_have_their_texts_and_change_nothing(server):
    server("TOPK.RESERVE", "k", 3)
    server("BF.ADD", "bf", "a")
    before = server("DEBUG", "DIGEST")
    assert {command: server(*f"TOPK.{command}".split()) for command in ERRORS} == ERRORS
    assert server("BF.EXISTS", "k", "a") == WRONG_TYPE
    assert server("DEBUG", "DIGEST") == before


def test_zero_bytes_and_the_empty_item_survive_a_reload(server):
    odd = [b"", b"\0", b"\0a", b"a\0b", b"a\0c"]
    server("TOPK.RESERVE", "k", len(odd))
    for times, item in enumerate(reversed(odd), 1):
        server("TOPK.INCRBY", "k", item, times)
    server("DEBUG", "RELOAD")
    assert server("TOPK.LIST", "k") == odd
    assert server("TOPK.QUERY", "k", *odd, "a") == [1] * len(odd) + [0]
    assert server("TOPK.INCRBY", "k", "new", 9) == [b"a\0c"]


def test_the_default_size_finds_the_most_frequent(server):
    weights = list(itertools.accumulate(rank**-1.1 for rank in range(1, 100_001)))
    stream = random.Random(1).choices(range(len(weights)), cum_weights=weights, k=100_000)
    server("TOPK.RESERVE", "k", 20)
    in_batches(server, "TOPK.ADD {}", "k", stream)
    expected = {b"%d" % item: count for item, count in collections.Counter(stream).most_common(20)}
    assert pairs(server("TOPK.LIST", "k", "WITHCOUNT")) == pytest.approx(expected, rel=0.01)


def test_a_replica_skips_an_item_that_the_primary_had_no_memory_for(start):
    primary, replica = start(module_arguments="bf-max-filter-size 60000"), start()
    follow(replica, primary)
    primary("TOPK.RESERVE", "k", 3)
    for words in (
        ["ADD", "k", "a", "x" * 60000, "b"],
        ["INCRBY", "k", "a", 2, "y" * 60000, 1, "b", 1],
    ):
        first, refused, last = primary(f"TOPK.{words[0]}", *words[1:])
        assert (first, type(refused), last) == (None, Error, None)
    catch_up(replica, primary)
    assert replica("TOPK.LIST", "k", "WITHCOUNT") == [b"a", 3, b"b", 2]
    assert replica("DEBUG", "DIGEST") == primary("DEBUG", "DIGEST")


def test_a_file_goes_up_and_comes_down_with_the_same_adds(server, tmp_path):
    local, numbers = Filter(kind="top-k", k=2), Filter(kind="top-k", keys="int64")
    local.update(["a", "a", "b"])
    local.save(tmp_path / "words")
    numbers.add(7)
    numbers.save(tmp_path / "numbers")
    with redis.Redis(HOST, server.port) as client:
        for _ in range(2):
            upload(client, "k", tmp_path / "words", family="TOPK")
        server("TOPK.ADD", "k", "c")
        local.add("c")
        assert download(client, "k", family="TOPK").to_bytes() == local.to_bytes()
        with pytest.raises(redis.ResponseError, match="TOPK.LOADCHUNK"):
            upload(client, "k", tmp_path / "words", family="CMS")
        with pytest.raises(redis.ResponseError, match="integers"):
            upload(client, "k", tmp_path / "numbers", family="TOPK")
