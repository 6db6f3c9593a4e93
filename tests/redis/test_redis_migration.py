"""Data that RedisBloom saved answers as it did, and keeps taking writes."""

import base64
import json
import struct

import pytest
from redis_steps import (
    PARTLY_LOADED,
    catch_up,
    follow,
    items,
    load_chunks,
    pairs,
    rewrite_aof,
    scan_dump,
    sealed,
    split,
)

from tools.redis_servers import Error

TYPES = {"BF": "MBbloom--", "CF": "MBbloomCF", "CMS": "CMSk-TYPE"}


def chunks_of(expected):
    return [(cursor, base64.b64decode(data)) for cursor, data in expected["scandump"]]


def filters(redisbloom):
    return {key: known for key, known in redisbloom["keys"].items() if known["type"] != "CMS"}


def assert_as_before(server, key, known, probes):
    family = known["type"]
    assert server("TYPE", key) == TYPES[family]
    if family == "CMS":
        assert server("CMS.QUERY", key, *known["estimates"]) == list(known["estimates"].values())
        return
    assert all(server(f"{family}.MEXISTS", key, *known["members"]))
    answers = server(f"{family}.MEXISTS", key, *probes)
    assert [probe for probe, hit in zip(probes, answers, strict=True) if hit] == known["hits"]
    assert scan_dump(server, family, key) == chunks_of(known)
    assert family != "BF" or server("BF.CARD", key) == known["card"]


def assert_all_as_before(server, redisbloom):
    for key, known in redisbloom["keys"].items():
        assert_as_before(server, key, known, redisbloom["probes"])


def test_its_rdb_loads_and_is_saved_in_its_own_layout(start, redisbloom, flavour):
    server = start(rdb=redisbloom["rdb"], aof_use_rdb_preamble="no")
    assert_all_as_before(server, redisbloom)
    for key in redisbloom["keys"]:
        assert flavour != "debian" or server("DUMP", key)[1:-10] in redisbloom["rdb"]
    server("DEBUG", "RELOAD")
    assert_all_as_before(server, redisbloom)
    rewrite_aof(server)
    server("DEBUG", "LOADAOF")
    assert_all_as_before(server, redisbloom)


def test_its_chunks_load(server, redisbloom):
    for key, known in filters(redisbloom).items():
        *chunks, last = chunks_of(known)
        load_chunks(server, known["type"], key, chunks)
        server("EXPIRE", key, 1000)
        server("DEBUG", "RELOAD")
        assert server(f"{known['type']}.EXISTS", key, "a") == PARTLY_LOADED
        load_chunks(server, known["type"], key, [last])
        assert_as_before(server, key, known, redisbloom["probes"])
        assert server("TTL", key) > 0


def test_its_first_dump_has_its_own_cursors_and_a_torn_one_says_so(start, redisbloom):
    server = start(rdb=redisbloom["rdb"])
    cursor = 0
    for chunk in chunks_of(redisbloom["keys"]["cuckoo"]):
        assert tuple(server("CF.SCANDUMP", "cuckoo", cursor)) == chunk
        cursor = chunk[0]
    server("CF.ADD", "cuckoo", "new")
    server("CF.SCANDUMP", "cuckoo", 0)
    assert "changed" in server("CF.SCANDUMP", "cuckoo", 1)
    server("COPY", "cuckoo", "copy")
    assert server("CF.SCANDUMP", "copy", 0)[0] == 1


def test_its_filters_describe_themselves_as_before(start, redisbloom):
    server = start(rdb=redisbloom["rdb"])
    layer = b"bytes:144 bits:1152 hashes:8 hashwidth:64 capacity:100 size:100 ratio:0.005"
    assert server("BF.DEBUG", "default")[:2] == [b"size:611", layer]
    size = len(b"".join(data for _, data in chunks_of(redisbloom["keys"]["default"])[1:]))
    assert server("BF.INFO", "default")[1:10:2] == [700, size + 32 + 3 * 64, 3, 611, 2]
    assert server("BF.INFO", "fixed")[1:10:2] == [500, 392 + 32 + 64, 1, 467, None]
    assert server("CF.INFO", "cuckoo")[1::2] == [768 + 40 + 2 * 16, 128, 2, 560, 40, 2, 2, 20]


def test_its_keys_take_writes_and_replicate_them(start, redisbloom):
    primary, replica = start(rdb=redisbloom["rdb"]), start()
    follow(replica, primary)
    words = items(5000)
    for key in ("default", "grown", "cuckoo"):
        known = redisbloom["keys"][key]
        assert set(primary(f"{known['type']}.INSERT", key, "ITEMS", *words)) <= {0, 1}
        assert all(primary(f"{known['type']}.MEXISTS", key, *words, *known["members"]))
    assert "ERR non scaling filter is full" in primary("BF.MADD", "fixed", *items(100))
    assert primary("BF.CARD", "fixed") == 500
    assert "cannot merge" in primary("BF.MERGE", "fixed", "fixed")
    assert primary("CF.DEL", "cuckoo", words[0]) == 1
    item, count = next(iter(redisbloom["keys"]["sketch"]["estimates"].items()))
    assert primary("CMS.INCRBY", "sketch", item, 2) == [count + 2]

    info = pairs(primary("CMS.INFO", "sketch"))
    primary("CMS.INITBYDIM", "sum", info["width"], info["depth"])
    assert "RedisBloom" in primary("CMS.MERGE", "sum", 2, "sketch", "sum")
    assert primary("CMS.MERGE", "sum", 2, "sketch", "sketch") == "OK"
    assert primary("CMS.QUERY", "sum", item) == [2 * count + 4]

    catch_up(replica, primary)
    digest = primary("DEBUG", "DIGEST")
    primary("DEBUG", "RELOAD")
    assert replica("DEBUG", "DIGEST") == primary("DEBUG", "DIGEST") == digest


def test_its_older_encodings_are_refused_by_name(start, redisbloom):
    server = start(rdb=redisbloom["rdb"])
    for key, name in (("default", "MBbloom--"), ("cuckoo", "MBbloomCF")):
        payload = bytearray(server("DUMP", key)[:-8])
        payload[9] -= 1  # the last byte of the type's id holds the encoding
        assert isinstance(server("RESTORE", "old", 0, sealed(payload)), Error)
        assert f"{name} encoding 3, which is older" in server.log()
    header = bytearray(chunks_of(redisbloom["keys"]["default"])[0][1])
    struct.pack_into("<I", header, 12, 1)
    assert "32-bit" in server("BF.LOADCHUNK", "old", 1, bytes(header))


@pytest.mark.parametrize("key", ["fixed", "cuckoo"])
def test_its_misplaced_chunks_are_refused(server, redisbloom, key):
    known = redisbloom["keys"][key]
    command = f"{known['type']}.LOADCHUNK"
    (_, header), *rest = chunks_of(known)
    first, second, *_ = split(b"".join(data for _, data in rest), 100)
    for size in range(len(header)):
        assert isinstance(server(command, "k", 1, header[:size]), Error)
    load_chunks(server, known["type"], "k", [(1, header), first])
    for chunk in (first, (second[0], second[1][1:]), (second[0] + 100, second[1])):
        assert isinstance(server(command, "k", *chunk), Error)


def test_the_server_outlives_any_damage_to_its_payloads(start, redisbloom):
    """They have no checksums of their own, so some damage makes a different, valid filter."""
    server = start(rdb=redisbloom["rdb"], module_arguments="bf-max-filter-size 10000000")
    use = {"BF": "BF.MADD k a b", "CF": "CF.INSERT k ITEMS a b", "CMS": "CMS.INCRBY k a 1"}
    for key in ("fixed", "cuckoo", "sketch"):
        payload = server("DUMP", key)[:-8]
        for at in range(10, 60):
            short = sealed(payload[:at] + payload[-2:])
            assert isinstance(server("RESTORE", "k", 0, short, "REPLACE"), Error)
            for mask in (0x01, 0x20, 0x80):
                changed = bytearray(payload)
                changed[at] ^= mask
                if server("RESTORE", "k", 0, sealed(changed), "REPLACE") == "OK":
                    server(*use[redisbloom["keys"][key]["type"]].split())
                    assert server("RESTORE", "k", 0, server("DUMP", "k"), "REPLACE") == "OK"


# ---- Top-K and t-digest ----

TEXT_REPLIES = ("TYPE", "TOPK.LIST")


@pytest.fixture
def sketches(fixtures):
    """The RDB, and RedisBloom's reply to each of some commands."""
    folder = fixtures / "redisbloom"
    replies = json.loads((folder / "topk-tdigest.json").read_text(encoding="utf-8"))
    return (folder / "topk-tdigest.rdb").read_bytes(), replies


def comparable(name, reply):
    """RedisBloom gives null for the empty item, and servers print doubles in different ways."""
    values = reply if isinstance(reply, list) else [reply]
    texts = [
        v.decode("latin-1") if isinstance(v, bytes) else "" if v is None else v for v in values
    ]
    if name in TEXT_REPLIES:
        return texts
    return [float(v) for v in (texts[1::2] if name.endswith("INFO") else texts)]


def assert_sketches_as_before(server, replies):
    assert replies
    for known in replies:
        name, *arguments = known["command"]
        reply = server(name, *(str(word).encode("latin-1") for word in arguments))
        expected = comparable(name, known["reply"])
        if name not in TEXT_REPLIES:
            expected = pytest.approx(expected, rel=1e-9, nan_ok=True)
        assert comparable(name, reply) == expected, known["command"][:2]


def test_its_top_ks_and_digests_answer_as_before_through_every_save(start, sketches):
    rdb, replies = sketches
    server = start(rdb=rdb, aof_use_rdb_preamble="no")
    assert_sketches_as_before(server, replies)
    server("DEBUG", "RELOAD")
    assert_sketches_as_before(server, replies)
    rewrite_aof(server)
    server("DEBUG", "LOADAOF")
    assert_sketches_as_before(server, replies)


def test_its_digests_are_saved_as_it_saved_them(start, sketches):
    server = start(rdb=sketches[0])
    for key in server("KEYS", "td:*"):
        assert server("DUMP", key)[1:-10] in sketches[0]


def test_its_top_ks_and_digests_take_writes_and_replicate_them(start, sketches):
    primary, replica = start(rdb=sketches[0]), start()

    def write():
        for key in primary("KEYS", "topk:*"):
            first, count = primary("TOPK.LIST", key, "WITHCOUNT")[:2]
            primary("TOPK.ADD", key, first, *items(500))
            assert primary("TOPK.COUNT", key, first) == [count + 1]
        for key in primary("KEYS", "td:*"):
            assert primary("TDIGEST.ADD", key, *range(1000), 1e9) == "OK"
            assert float(primary("TDIGEST.MAX", key)) == 1e9

    write()
    follow(replica, primary)
    write()
    catch_up(replica, primary)
    assert replica("DEBUG", "DIGEST") == primary("DEBUG", "DIGEST")


def test_its_top_k_payload_loads_and_damage_never_stops_the_server(start, sketches):
    server = start(rdb=sketches[0], module_arguments="bf-max-filter-size 10000000")
    frame, rdb = server("DUMP", "topk:default"), sketches[0]
    name = rdb.index(b"topk:default") + len(b"topk:default")
    ends = range(name, min(name + 1500, len(rdb)))
    payloads = (frame[:1] + rdb[name:end] + frame[-10:-8] for end in ends)
    payload = next(p for p in payloads if server("RESTORE", "k", 0, sealed(p)) == "OK")
    assert server("TOPK.LIST", "k") == server("TOPK.LIST", "topk:default")
    for at in [*range(10, 40), *range(len(payload) - 120, len(payload) - 2)]:
        for mask in (0x01, 0x80):
            changed = bytearray(payload)
            changed[at] ^= mask
            if server("RESTORE", "k", 0, sealed(changed), "REPLACE") == "OK":
                assert len(server("TOPK.INCRBY", "k", "a", 9, "page/1", 1)) == 2
                assert server("RESTORE", "k", 0, server("DUMP", "k"), "REPLACE") == "OK"
