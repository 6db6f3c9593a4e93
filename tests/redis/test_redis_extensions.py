"""What RedisBloom lacks: merging, windows, copies, events and files."""

import random
import time

import pytest
from bloomgate import Filter
from redis_steps import items, load_chunks, pairs, scan_dump, split

from tools.redis_servers import Error


@pytest.mark.parametrize("options", [[], ["NONSCALING"]])
def test_merge_holds_both_and_estimates_their_size(server, options):
    for key, numbers in (("a", range(1000)), ("b", range(500, 1500))):
        server("BF.INSERT", key, "CAPACITY", 2000, *options, "ITEMS", *numbers)
    assert server("BF.MERGE", "new", "a", "b") == "OK"
    server("EXPIRE", "a", 100)
    assert server("BF.MERGE", "a", "b", "a") == "OK"
    for key in ("new", "a"):
        assert all(server("BF.MEXISTS", key, *range(1500)))
        assert server("BF.CARD", key) == pytest.approx(1500, rel=0.05)
    assert server("TTL", "a") > 0
    assert sum(server("BF.MEXISTS", "b", *range(500))) < 10


@pytest.mark.parametrize(
    ("ours", "theirs", "count", "cause"),
    [
        ("CAPACITY 1000", "CAPACITY 2000", 10, "capacity|size"),
        ("CAPACITY 1000", "CAPACITY 1000 NONSCALING", 10, "kind"),
        ("CAPACITY 100", "CAPACITY 100", 500, "grown"),
        ("CAPACITY 1000", "CAPACITY 1000", 900, "capacity"),
        ("CAPACITY 1000 NONSCALING", "CAPACITY 1000 NONSCALING", 900, "capacity"),
        ("WINDOW 100", "WINDOW 100", 10, "window"),
    ],
)
def test_merge_refuses_by_cause_and_changes_nothing(server, ours, theirs, count, cause):
    server("BF.INSERT", "a", *ours.split(), "ITEMS", *items(count, "a"))
    server("BF.INSERT", "alike", *ours.split(), "ITEMS", "x")
    server("BF.INSERT", "b", *theirs.split(), "ITEMS", *items(count, "b"))
    before = server("DEBUG", "DIGEST")
    reply = server("BF.MERGE", "a", "alike", "b")
    assert isinstance(reply, Error)
    assert any(word in reply for word in cause.split("|")), reply
    assert server("DEBUG", "DIGEST") == before


def test_a_window_keeps_recent_items(server, resp3):
    server("BF.RESERVE", "k", 0.001, 100, "WINDOW", 3600)
    assert server("BF.MADD", "k", "a", "b", "a") == [1, 1, 0]
    assert server("BF.MEXISTS", "k", "a", "c") == [1, 0]
    assert pairs(server("BF.INFO", "k"))["Window"] == b"3600"
    assert resp3("BF.INFO", "k", "WINDOW") == {"Window": 3600.0}


def test_a_window_forgets_by_the_servers_clock_whatever_a_client_says(server):
    assert server("BF.INSERT", "k", "WINDOW", 0.02, "AT", 2**60, "ITEMS", "a") == [1]
    time.sleep(0.05)
    assert server("BF.EXISTS", "k", "a") == 0
    assert server("BF.ADD", "k", "a") == 1


def test_a_window_keeps_a_burst_past_its_capacity(server):
    server("BF.INSERT", "k", "CAPACITY", 10, "WINDOW", 3600, "ITEMS", *items(100))
    assert all(server("BF.MEXISTS", "k", *items(100)))


@pytest.mark.parametrize("family", ["BF", "CF"])
def test_a_copy_is_equal_and_apart(server, family):
    server(f"{family}.INSERT", "k", "ITEMS", *items(3000))
    assert server("COPY", "k", "copy") == 1
    assert scan_dump(server, family, "copy") == scan_dump(server, family, "k")
    server(f"{family}.ADD", "copy", "more")
    assert server(f"{family}.EXISTS", "k", "more") == 0
    server("UNLINK", "k")
    assert all(server(f"{family}.MEXISTS", "copy", "more", *items(3000)))


def test_changes_and_only_changes_are_announced(start):
    server = start(notify_keyspace_events="Eg")
    listener = server.connect()
    listener("PSUBSCRIBE", "__keyevent@0__:*")
    for command in (
        "BF.ADD b x",
        "BF.ADD b x",
        "BF.MERGE b b",
        "CF.ADD c x",
        "CF.ADDNX c x",
        "CF.DEL c y",
        "CF.DEL c x",
        "CMS.INITBYDIM s 9 2",
        "CMS.INCRBY s x 1",
        "CMS.MERGE s 1 s",
        "TOPK.RESERVE t 3",
        "TOPK.ADD t x",
        "TOPK.INCRBY t x 2",
        "TDIGEST.CREATE d",
        "TDIGEST.ADD d 1",
        "TDIGEST.MERGE d 1 d",
        "TDIGEST.RESET d",
    ):
        server(*command.split())
    load_chunks(server, "BF", "l", scan_dump(server, "BF", "b"))
    expected = [
        "bloom.reserve",
        "bloom.add",
        "bloom.merge",
        "cuckoo.reserve",
        "cuckoo.add",
        "cuckoo.del",
        "cms.reserve",
        "cms.incrby",
        "cms.merge",
        "topk.reserve",
        "topk.add",
        "topk.incrby",
        "tdigest.reserve",
        "tdigest.add",
        "tdigest.merge",
        "tdigest.reset",
        "bloom.loadchunk",
        "bloom.load",
    ]
    assert [listener.read()[2].decode().split(":")[1] for _ in expected] == expected
    listener.close()


@pytest.mark.parametrize(("item", "aborts"), [("held", False), ("new", True)])
def test_only_a_change_aborts_a_watch(server, resp3, item, aborts):
    server("BF.ADD", "k", "held")
    server("WATCH", "k")
    resp3("BF.ADD", "k", item)
    server("MULTI")
    assert (server("EXEC") is None) == aborts


def lines(words):
    return "".join(f"{word}\n" for word in words).encode()


def upload(server, family, path):
    data = path.read_bytes()
    load_chunks(server, family, "k", [(1, f"bgf:{len(data)}"), *split(data, 1000)])


@pytest.mark.parametrize(
    ("family", "kind"),
    [("BF", kind) for kind in ("bloom", "classic", "partitioned", "scalable", "window", "static")]
    + [("CF", "cuckoo"), ("CF", "counting"), ("CMS", "count-min")],
)
def test_a_file_goes_into_a_key_and_comes_out(server, bloomgate, tmp_path, family, kind):
    path, words = tmp_path / "f.bgf", items(1000)
    size = [] if kind == "static" else ["-n", "2000"]
    bloomgate("build", "-o", path, "--kind", kind, *size, input=lines(words))
    upload(server, family, path)
    assert all(server("CMS.QUERY" if family == "CMS" else f"{family}.MEXISTS", "k", *words))
    assert b"".join(data for _, data in scan_dump(server, family, "k")[1:]) == path.read_bytes()
    if family == "BF":
        assert server("BF.CARD", "k") == pytest.approx(1000, rel=0.05)

    reply = server(
        *(["CMS.INCRBY", "k", "z", 1] if family == "CMS" else [f"{family}.ADD", "k", "z"])
    )
    assert isinstance(reply, Error) == (kind == "static")
    if kind != "static":
        path.write_bytes(b"".join(data for _, data in scan_dump(server, family, "k")[1:]))
        assert bloomgate("check", path, input=b"z\nitem:0\n").stdout == b"z\nitem:0\n"


def test_the_items_in_a_saturated_file_are_unknown(server, bloomgate, tmp_path):
    bloomgate("build", "-o", tmp_path / "f", "-n", "10", "--force", input=lines(items(5000)))
    upload(server, "BF", tmp_path / "f")
    assert server("BF.ADD", "k", "new") == 0
    server("RESTORE", "copy", 0, server("DUMP", "k"))
    assert [server("BF.CARD", key) for key in ("k", "copy")] == [None, None]
    assert server("BF.INFO", "k", "ITEMS") in (None, [None])


def test_addnx_stores_one_copy_in_a_counting_file_too(server, bloomgate, tmp_path):
    bloomgate("build", "-o", tmp_path / "f", "--kind", "counting", "-n", "99", input=b"a\n")
    upload(server, "CF", tmp_path / "f")
    assert server("CF.INSERTNX", "k", "ITEMS", "a", "b", "b") == [0, 1, 0]
    assert [server("CF.COUNT", "k", item) for item in "ab"] == [1, 1]


def test_a_file_keeps_its_key_type(server, bloomgate, tmp_path):
    bloomgate("build", "-o", tmp_path / "f", "--keys", "hex", "-n", "99", input=b"C0FFEE\n")
    upload(server, "BF", tmp_path / "f")
    assert server("BF.EXISTS", "k", "c0ffee") == 1
    assert isinstance(server("BF.MEXISTS", "k", "00", "xyz"), Error)
    first, refused, last = server("BF.MADD", "k", "01", "xyz", "02")
    assert (first, type(refused), last) == (1, Error, 1)


def test_a_sketch_answers_for_each_item_when_it_refuses_one(server, bloomgate, tmp_path):
    bloomgate("build", "-o", tmp_path / "f", "--kind", "count-min", "--keys", "hex", input=b"01\n")
    upload(server, "CMS", tmp_path / "f")
    first, refused, last = server("CMS.INCRBY", "k", "01", 2, "xyz", 1, "02", 5)
    assert (first, type(refused), last) == (3, Error, 5)


def test_a_file_for_other_commands_is_refused_by_name(server, bloomgate, tmp_path):
    bloomgate("build", "-o", tmp_path / "f", "--kind", "cuckoo", input=b"a\n")
    data = (tmp_path / "f").read_bytes()
    server("BF.LOADCHUNK", "k", 1, f"bgf:{len(data)}")
    assert "CF.LOADCHUNK" in server("BF.LOADCHUNK", "k", len(data) + 1, data)


def test_a_small_key_takes_400_bytes_however_it_came(start):
    server, keys = start(aof_use_rdb_preamble="no"), [f"key:{i}" for i in range(8000)]
    script = "for i = 0, 7999 do redis.call(unpack(ARGV), 'key:' .. i, i) end"
    server("EVAL", script, 0, "EXISTS")

    def bytes_a_key():
        return (int(server.info("memory")["used_memory"]) - before) / len(keys)

    before = int(server.info("memory")["used_memory"])
    server("EVAL", script, 0, "BF.ADD")
    sizes = [bytes_a_key()]
    server("DEBUG", "RELOAD")
    sizes.append(bytes_a_key())
    assert max(sizes) <= 400 or "libasan" in server.environment.get("LD_PRELOAD", "")
    server("COPY", keys[1], "copy")
    load_chunks(server, "BF", "loaded", scan_dump(server, "BF", keys[1]))
    for key in (keys[1], "copy", "loaded"):
        assert server("MEMORY", "USAGE", key) <= 400
        assert server("BF.MEXISTS", key, 0, 1) == [0, 1]


def test_small_keys_of_many_sizes_hold_what_a_local_filter_holds(server):
    generator = random.Random(3)
    local = {size: Filter(size, 0.01, kind="scalable") for size in range(10, 60)}
    for size in local:
        server("BF.RESERVE", size, 0.01, size)
    for step in range(1500):
        size = generator.choice(list(local))
        words = items(generator.choice([1, 1, 3]), step)
        local[size].update(words)
        server("BF.ADD" if len(words) == 1 else "BF.MADD", size, *words)
        if step % 500 == 99:
            server("DEBUG", "RELOAD")
    for size, expected in local.items():
        assert scan_dump(server, "BF", size)[1][1] == expected.to_bytes()
