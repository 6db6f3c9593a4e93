"""bloomgate.redis, on one server and on a real cluster."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pyarrow
import pytest
from bloomgate import Filter
from bloomgate.redis import MissingShardError, ShardedFilter, _draft_name, download, upload
from redis.crc import key_slot
from redis_steps import catch_up, items

import redis
from tools.redis_servers import HOST, free_port, wait_until


@pytest.fixture(params=[{"protocol": 2}, {"protocol": 3, "decode_responses": True}], ids=["2", "3"])
def client(server, request):
    with redis.Redis(HOST, server.port, **request.param) as connected:
        yield connected


def test_it_holds_its_keys_and_its_rate_past_its_capacity(client):
    ShardedFilter(client, "seen", 5000, shards=3).update(iter(items(20_000)))
    opened = ShardedFilter(client, "seen")
    assert (opened.shards, opened.capacity, opened.fp_rate) == (3, 5000, 0.01)
    assert all(opened.contains_many(items(20_000)))
    assert sum(opened.contains_many(items(20_000, "absent"))) < 250
    assert all(6000 < client.bf().card(shard) < 7300 for shard in opened.shard_keys)


def test_keys_are_those_of_a_local_filter(client):
    sharded, local = ShardedFilter(client, "seen", 1e3, 1e-6), Filter(1e3, 1e-6)
    for seen in (sharded, local):
        seen.add("é")
        seen.update([b"", -1], numpy.array([42]), pyarrow.array(["arrow"]))
    asked = ["é".encode(), "", 2**64 - 1, (42).to_bytes(8, "little"), b"arrow", "42", 43]
    assert sharded.contains_many(asked) == local.contains_many(asked) == [True] * 5 + [False] * 2
    assert sharded.contains_many(numpy.array([42, 43])).tolist() == [True, False]
    assert 42 in sharded
    for wrong in ("one key", [1.5], [None]):
        with pytest.raises(TypeError):
            sharded.update(wrong)


def test_digests_in_an_array_keep_their_last_nuls_or_are_refused(client):
    sharded, digest = ShardedFilter(client, "seen", 1e3, 1e-6), b"\xff" * 15 + b"\0"
    with pytest.raises(TypeError, match="V16"):
        sharded.update(numpy.array([digest], "S16"))
    sharded.update(numpy.array([digest], "V16"), numpy.array([b"text"], "S16"))
    assert sharded.contains_many([digest, digest[:-1], "text"]) == [True, False, True]


def test_clients_cannot_disagree(client):
    with ThreadPoolExecutor(4) as pool:
        racers = list(pool.map(lambda _: ShardedFilter(client, "seen", 100, shards=8), range(4)))
    assert all(racer.shard_keys == racers[0].shard_keys for racer in racers)
    assert client.dbsize() == 9
    with pytest.raises(ValueError, match="shards=8, not 9"):
        ShardedFilter(client, "seen", 100, shards=9)
    with pytest.raises(LookupError):
        ShardedFilter(client, "other")
    client.set("other", "[1]")
    with pytest.raises(ValueError, match="not a sharded filter"):
        ShardedFilter(client, "other", 100)


def test_a_missing_shard_is_an_error_and_stays_missing(client):
    seen = ShardedFilter(client, "seen", 1000, shards=4)
    seen.update(items(100))
    client.delete(seen.shard_keys[2])
    again = ShardedFilter(client, "seen", 1000, shards=4)
    for use in (again.update, again.contains_many):
        with pytest.raises(MissingShardError, match=seen.shard_keys[2]):
            use(items(100))


def test_losing_the_filters_own_key_loses_no_item(client):
    seen = ShardedFilter(client, "seen", 1000, shards=4)
    seen.update(items(100))
    client.delete("seen")
    assert all(ShardedFilter(client, "seen", 1e3, shards=4).contains_many(items(100)))

    client.delete("seen", seen.shard_keys[2])
    again = ShardedFilter(client, "seen", 1000, shards=4)
    with pytest.raises(MissingShardError):
        again.contains_many(items(100))
    again.delete()
    assert client.dbsize() == 0


def test_a_client_of_a_deleted_filter_cannot_reach_an_unlike_successor(client):
    old = ShardedFilter(client, "seen", 1000)
    old.delete()
    assert client.dbsize() == 0
    new = ShardedFilter(client, "seen", 1000, shards=3)
    with pytest.raises(MissingShardError):
        old.add("a")
    old.delete()
    assert ShardedFilter(client, "seen").shard_keys == new.shard_keys


def test_a_capacity_need_not_be_whole(client):
    assert ShardedFilter(client, "seen", 1000 / 3).capacity == 334


def test_a_filter_that_cannot_be_made_leaves_nothing(client):
    with pytest.raises(redis.ResponseError, match="capacity"):
        ShardedFilter(client, "seen", 2**40, shards=2)
    assert client.dbsize() == 0


def test_a_file_of_several_chunks_goes_up_and_comes_down(client, tmp_path):
    local, path = Filter(15_000_000), tmp_path / "f.bgf"
    local.update(items(1000))
    local.save(path)
    upload(client, "k", path)
    client.bf().add("k", "more")
    local.add("more")
    assert download(client, "k").to_bytes() == local.to_bytes()
    with pytest.raises(redis.ResponseError, match="BF.LOADCHUNK"):
        upload(client, "wrong", path, family="CF")
    assert client.dbsize() == 1


@pytest.mark.parametrize("key", ["k", "{tag}k", "{}k", "}{k"])
def test_an_upload_replaces_a_filter_whole_or_not_at_all(client, tmp_path, key):
    for word in ("old", "new"):
        local = Filter(100)
        local.add(word)
        local.save(tmp_path / word)
    (tmp_path / "damaged").write_bytes((tmp_path / "new").read_bytes()[:-1] + b"?")
    upload(client, key, tmp_path / "old")
    with pytest.raises(redis.ResponseError, match="bad data"):
        upload(client, key, tmp_path / "damaged")
    assert client.bf().mexists(key, "old", "new") == [1, 0]
    upload(client, key, tmp_path / "new")
    assert client.bf().mexists(key, "old", "new") == [0, 1]
    assert (client.dbsize(), client.ttl(key)) == (1, -1)
    assert key_slot(_draft_name(key.encode())) == key_slot(key.encode())


def test_an_upload_replaces_no_other_type(client, tmp_path):
    Filter(100).save(tmp_path / "f")
    client.set("k", "text")
    with pytest.raises(ValueError, match="holds a string"):
        upload(client, "k", tmp_path / "f")


class Cluster:
    """Three primaries, each with a replica."""

    def __init__(self, start):
        settings = {"cluster_enabled": "yes", "cluster_node_timeout": 2000, "hz": 100}
        self.nodes = [start(cluster_port=free_port(), **settings) for _ in range(6)]
        addresses = [f"{HOST}:{node.port}" for node in self.nodes]
        self.manage("create", *addresses, "--cluster-replicas", 1)
        wait_until(lambda: all(self.is_ready(node) for node in self.nodes))

    def manage(self, *arguments):
        program = Path(self.nodes[0].program).with_name("redis-cli")
        command = [program, "--cluster", *map(str, arguments), "--cluster-yes"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    @staticmethod
    def is_ready(node):
        linked = node.info("replication").get("master_link_status", "up") == "up"
        replicas = node("CLUSTER", "NODES").count(b"slave")
        return linked and replicas == 3 and b"cluster_state:ok" in node("CLUSTER", "INFO")

    def primaries(self):
        return [node for node in self.nodes if node("ROLE")[0] == b"master"]

    def replica_of(self, primary):
        return next(node for node in self.nodes if node("ROLE")[2] == primary.port)

    def connect(self):
        return redis.RedisCluster(HOST, self.nodes[0].port)


def keep_using(seen, added, stop):
    while not stop.is_set():
        batch = items(300, f"batch{len(added)}")
        seen.update(batch)
        added += batch
        assert all(seen.contains_many(added[:: len(added) // 300]))


@pytest.mark.slow
def test_on_a_cluster_through_a_resharding_and_a_failover(start, tmp_path):
    cluster = Cluster(start)
    seen, added = ShardedFilter(cluster.connect(), "seen", 1_000_000, shards=96), items(50_000)
    seen.update(added)
    giver, taker, third = cluster.primaries()
    assert all(node("DBSIZE") > 10 for node in (giver, taker, third))
    assert third("CMS.MERGE", "a", 1, "b").startswith("CROSSSLOT")
    assert third("BF.MERGE", "a", "b").startswith("CROSSSLOT")
    assert third("TDIGEST.MERGE", "a", 1, "b").startswith("CROSSSLOT")
    Filter(100).save(tmp_path / "f")
    for _ in range(2):
        upload(cluster.connect(), "file", tmp_path / "f")

    held, stop = taker("DBSIZE"), threading.Event()
    ids = [node("CLUSTER", "MYID").decode() for node in (giver, taker)]
    with ThreadPoolExecutor() as pool:
        user = pool.submit(keep_using, seen, added, stop)
        try:
            route = ["--cluster-from", ids[0], "--cluster-to", ids[1], "--cluster-slots", 2500]
            cluster.manage("reshard", f"{HOST}:{giver.port}", *route)
        finally:
            stop.set()
        user.result()
    assert taker("DBSIZE") > held
    assert len(added) > 50_000
    assert all(seen.contains_many(added))

    heir = cluster.replica_of(taker)
    catch_up(heir, taker)
    taker.kill()
    wait_until(lambda: heir("ROLE")[0] == b"master", seconds=60)
    survivors = [node for node in cluster.nodes if node is not taker]
    wait_until(lambda: all(b"state:ok" in node("CLUSTER", "INFO") for node in survivors))
    seen.update(items(1000, "after"))
    assert all(seen.contains_many(added + items(1000, "after")))
    assert sum(seen.contains_many(items(20_000, "absent"))) < 250

    heir("FLUSHALL")
    with pytest.raises(MissingShardError):
        seen.contains_many(added)


@pytest.mark.slow
def test_whole_slots_migrate_whatever_the_takers_limit(start, flavour, setting):
    if flavour == "debian":
        pytest.skip("Redis 7.0 migrates only key by key")
    cluster = Cluster(start)
    seen = ShardedFilter(cluster.connect(), "seen", 100_000)
    seen.update(items(50_000))
    giver, taker, _ = cluster.primaries()
    assert giver("BF.INSERT", "{b}window", "WINDOW", 3600, "ITEMS", "a") == [1]  # in slot 3300
    taker("CONFIG", "SET", setting("bf-max-filter-size"), 1)
    target, held = taker("CLUSTER", "MYID"), taker("DBSIZE")
    if flavour == "valkey-9":
        assert giver("CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", 0, 5000, "NODE", target) == "OK"
        wait_until(lambda: "success" in str(taker("CLUSTER", "GETSLOTMIGRATIONS")))
    else:
        taker("CLUSTER", "MIGRATION", "IMPORT", 0, 5000)
        wait_until(lambda: "completed" in str(taker("CLUSTER", "MIGRATION", "STATUS", "ALL")))
    assert taker("DBSIZE") > held
    assert all(seen.contains_many(items(50_000)))
    assert taker("BF.QUERY", "{b}window", "a") == [1]
