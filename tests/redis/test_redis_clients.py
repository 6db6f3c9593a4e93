"""redis-py and node-redis work unchanged."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import redis
from tools import peers
from tools.redis_servers import HOST


@pytest.fixture(params=[2, 3])
def client(server, request):
    with redis.Redis(HOST, server.port, protocol=request.param) as connected:
        yield connected


def field(info, resp2_name, resp3_name):
    return info[resp3_name.encode()] if isinstance(info, dict) else info[resp2_name]


def copy_by_chunks(commands, source, target):
    cursor, data = commands.scandump(source, 0)
    while cursor:
        assert commands.loadchunk(target, cursor, data)
        cursor, data = commands.scandump(source, cursor)


def test_redis_py_bloom(client):
    bf = client.bf()
    assert bf.create("k", 0.001, 1000, expansion=4)
    assert bf.add("k", "a") == 1
    assert bf.madd("k", "a", "b") == [0, 1]
    assert bf.insert("fixed", ["a"], capacity=10, error=0.01, noScale=True) == [1]
    copy_by_chunks(bf, "k", "copy")
    assert bf.exists("copy", "b") == 1
    assert bf.mexists("copy", "a", "c") == [1, 0]
    assert bf.card("copy") == 2
    assert field(bf.info("copy"), "expansionRate", "Expansion rate") == 4
    assert field(bf.info("fixed"), "expansionRate", "Expansion rate") is None
    with pytest.raises(redis.ResponseError, match="item exists"):
        bf.reserve("k", 0.01, 10)


def test_redis_py_cuckoo(client):
    cf = client.cf()
    assert cf.create("k", 1000, expansion=1, bucket_size=4, max_iterations=10)
    assert (cf.add("k", "a"), cf.addnx("k", "a")) == (1, 0)
    assert cf.insert("k", ["a", "b"], nocreate=True) == [1, 1]
    assert cf.insertnx("k", ["b", "c"], capacity=100) == [0, 1]
    assert cf.delete("k", "c") == 1
    copy_by_chunks(cf, "k", "copy")
    assert (cf.exists("copy", "b"), cf.count("copy", "a")) == (1, 2)
    assert cf.mexists("copy", "a", "c") == [1, 0]
    assert field(cf.info("copy"), "deletedNum", "Number of items deleted") == 1


def test_redis_py_sketch(client):
    cms = client.cms()
    assert cms.initbyprob("a", 0.01, 0.01)
    assert cms.initbydim("b", 200, 7)
    assert cms.incrby("a", ["x", "y"], [5, 3]) == [5, 3]
    assert cms.merge("b", 2, ["a", "a"], [2, 1])
    assert cms.query("b", "x", "z") == [15, 0]
    assert field(cms.info("b"), "count", "count") == 24


@pytest.mark.slow
@pytest.mark.parametrize("protocol", [2, 3])
def test_node_redis(server, protocol):
    script = Path(__file__).with_name("node_client.cjs")
    environment = os.environ | {"NODE_PATH": str(peers.npm("redis"))}
    command = ["node", script, HOST, str(server.port), str(protocol)]
    printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(printed) == {
        "bf": [True, [False, True], [True], True, [True, False], 2, 1000, 4],
        "cf": [True, False, [True, True], [0, 1], True, True, 2, 1],
        "cms": [[5, 3], [10, 0], 16],
    }


@pytest.mark.slow
@pytest.mark.parametrize("protocol", [2, 3])
def test_redis_pys_own_tests(server, protocol):
    """They skip CELL_SIZE, which came after the version of RedisBloom that the module reports."""
    url = f"redis://{HOST}:{server.port}/0"
    options = [f"--redis-url={url}", f"--redis-mod-url={url}", f"--protocol={protocol}"]
    source = peers.pip_source("redis")
    if not (source / "pytest_asyncio").exists():  # there, so that our own runs do not load it
        peers.pip("--no-deps", "--target", str(source), "pytest-asyncio")
    command = [sys.executable, "-m", "pytest", "-q", "-rs", "tests/test_bloom.py", *options]
    ran = subprocess.run(command, cwd=source, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout
    passed, skipped = re.search(r"(\d+) passed(?:, (\d+) skipped)?", ran.stdout).groups("0")
    assert int(passed) >= 36, ran.stdout
    assert int(skipped) <= 1, ran.stdout
