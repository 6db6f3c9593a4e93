"""Each command's replies and errors, exactly as they go over the wire."""

import pytest
from redis_steps import WRONG_TYPE, in_batches, items, pairs

from tools.redis_servers import Error

BF_RANGE = "ERR error rate must be in the range (0.000000, 1.000000)"
BF_FULL = "ERR non scaling filter is full"

# Command, reply in RESP2, reply in RESP3. Each starts from the keys that `keys` makes.
REPLIES = [
    ("BF.RESERVE new 0.01 10 expansion 4", "OK", "OK"),
    ("BF.ADD bf b", 1, True),
    ("BF.ADD bf a", 0, False),
    ("BF.MADD new a b a", [1, 1, 0], [True, True, False]),
    ("BF.INSERT bf NOCREATE ITEMS a ITEMS", [0, 1], [False, True]),
    ("BF.EXISTS bf a", 1, True),
    ("BF.EXISTS missing a", 0, False),
    ("BF.MEXISTS bf a b", [1, 0], [True, False]),
    ("BF.MEXISTS missing a b", [0, 0], [False, False]),
    ("BF.EXISTS text a", 0, False),
    ("BF.MEXISTS text a b", [0, 0], [False, False]),
    ("CF.EXISTS text a", 0, False),
    ("CF.MEXISTS text a b", [0, 0], [False, False]),
    ("CF.COUNT text a", 0, 0),
    ("BF.QUERY bf a b", [1, 0], [True, False]),
    ("BF.CARD bf", 1, 1),
    ("BF.CARD missing", 0, 0),
    ("BF.INFO bf capacity", [100], {"Capacity": 100}),
    ("BF.INFO bf FILTERS", [1], {"Number of filters": 1}),
    ("BF.INFO bf ITEMS", [1], {"Number of items inserted": 1}),
    ("BF.INFO bf EXPANSION", [2], {"Expansion rate": 2}),
    ("BF.INFO bf WINDOW", [None], {"Window": None}),
    ("CF.RESERVE new 100 bucketsize 4 MAXITERATIONS 9 EXPANSION 0", "OK", "OK"),
    ("CF.ADD cf a", 1, True),
    ("CF.ADDNX cf a", 0, False),
    ("CF.ADDNX new a", 1, True),
    ("CF.INSERT new CAPACITY 50 ITEMS a a", [1, 1], [True, True]),
    ("CF.INSERTNX cf NOCREATE ITEMS a b b", [0, 1, 0], [0, 1, 0]),
    ("CF.EXISTS cf a", 1, True),
    ("CF.EXISTS missing a", 0, False),
    ("CF.MEXISTS cf a b", [1, 0], [True, False]),
    ("CF.COUNT cf a", 2, 2),
    ("CF.COUNT missing a", 0, 0),
    ("CF.DEL cf a", 1, True),
    ("CF.DEL cf b", 0, False),
    ("CF.COMPACT cf", "OK", "OK"),
    ("CMS.INCRBY cms a 2 b 0 a 1", [7, 0, 8], [7, 0, 8]),
    ("CMS.QUERY cms a b", [5, 0], [5, 0]),
    ("CMS.MERGE cms 1 cms", "OK", "OK"),
    (
        "CMS.INFO cms",
        ["width", 100, "depth", 5, "count", 5],
        {"width": 100, "depth": 5, "count": 5},
    ),
]

ERRORS = {
    "BF.RESERVE bf 0.01 10": "ERR item exists",
    "BF.RESERVE new x 10": "ERR bad error rate",
    "BF.RESERVE new nan 10": "ERR bad error rate",
    "BF.RESERVE new 0 10": BF_RANGE,
    "BF.RESERVE new 1 10": BF_RANGE,
    "BF.RESERVE new 0.1 x": "ERR bad capacity",
    "BF.RESERVE new 0.1 9223372036854775808": "ERR bad capacity",
    "BF.RESERVE new 0.1 0": "ERR capacity must be in the range [1, 1073741824]",
    "BF.RESERVE new 0.1 -1": "ERR capacity must be in the range [1, 1073741824]",
    "BF.RESERVE new 0.1 1073741825": "ERR capacity must be in the range [1, 1073741824]",
    "BF.RESERVE new 0.1 9 EXPANSION": "ERR no expansion",
    "BF.RESERVE new 0.1 9 EXPANSION x": "ERR bad expansion",
    "BF.RESERVE new 0.1 9 EXPANSION 32769": "ERR expansion must be in the range [0, 32768]",
    "BF.RESERVE new 0.1 9 EXPANSION 2 NONSCALING": "Nonscaling filters cannot expand",
    "BF.RESERVE new 0.1 9 NONSCALNG": "ERR Unknown argument received",
    "BF.RESERVE new 0.1 9 WINDOW": "ERR bad window",
    "BF.RESERVE new 0.1 9 WINDOW 0": "ERR bad window",
    "BF.RESERVE new 0.1 9 WINDOW 5 EXPANSION 2": "ERR a window cannot expand",
    "BF.INSERT new ERROR 1 ITEMS a": "Bad error rate",
    "BF.INSERT new CAPACITY 0 ITEMS a": "Bad capacity",
    "BF.INSERT new EXPANSION -1 ITEMS a": "Bad expansion",
    "BF.INSERT new cap 9 ITEMS a": "Unknown argument received",
    "BF.INSERT new NOCREATE ITEMS a": "ERR not found",
    "BF.INSERT new CAPACITY 9 ITEMS": "ERR wrong number of arguments for 'bf.insert' command",
    "BF.ADD bf": "ERR wrong number of arguments for 'bf.add' command",
    "BF.INFO bf SIZE SIZE": "ERR wrong number of arguments for 'bf.info' command",
    "BF.INFO bf x": "Invalid information value",
    "BF.INFO new": "ERR not found",
    "BF.DEBUG new": "ERR not found",
    "BF.QUERY new a": "ERR not found",
    "BF.MERGE new bf missing": "ERR not found",
    "BF.SCANDUMP new 0": "ERR not found",
    "BF.SCANDUMP bf x": "Second argument must be numeric",
    "BF.LOADCHUNK new x y": "ERR Second argument must be numeric",
    "BF.LOADCHUNK new 1 junk": "ERR received bad data",
    "BF.LOADCHUNK new 5 junk": "ERR not found",
    "BF.LOADCHUNK bf 5 junk": "ERR invalid offset - no link found",
    "BF.LOADCHUNK bf 1 bgf:100": "ERR item exists",
    "CF.RESERVE cf 100": "ERR item exists",
    "CF.RESERVE new x": "Bad capacity",
    "CF.RESERVE new 7 BUCKETSIZE 4": "Capacity must be in the range [2 * BUCKETSIZE, 1073741824]",
    "CF.RESERVE new 99 BUCKETSIZE": "Couldn't parse BUCKETSIZE",
    "CF.RESERVE new 99 MAXITERATIONS x": "Couldn't parse MAXITERATIONS",
    "CF.RESERVE new 99 EXPANSION x": "Couldn't parse EXPANSION",
    "CF.RESERVE new 99 BUCKETSIZE 256": "BUCKETSIZE: value must be in the range [1, 255]",
    "CF.RESERVE new 99 MAXITERATIONS 0": "MAXITERATIONS: value must be in the range [1, 65535]",
    "CF.RESERVE new 99 EXPANSION -1": "EXPANSION: value must be in the range [0, 32768]",
    "CF.INSERT new CAPACITY x ITEMS a": "Bad capacity",
    "CF.INSERT new CAPACITY 3 ITEMS a": (
        "Capacity must be in the range [cf-bucket-size * 2, 1073741824]"
    ),
    "CF.INSERTNX new x ITEMS a": "Unknown argument received",
    "CF.INSERT new NOCREATE ITEMS a": "ERR not found",
    "CF.DEL new a": "Not found",
    "CF.DEL text a": "Not found",
    "CF.COMPACT new": "Cuckoo filter was not found",
    "CF.INFO new": "ERR not found",
    "CF.SCANDUMP cf x": "Invalid position",
    "CF.LOADCHUNK new 0 x": "Invalid position",
    "CF.LOADCHUNK new 1 junk": "Invalid header",
    "CF.LOADCHUNK cf 5 junk": "Couldn't load chunk!",
    "CMS.INITBYDIM text 9 9": "CMS: key already exists",
    "CMS.INITBYDIM new 0 9": "CMS: invalid width",
    "CMS.INITBYDIM new 9 x": "CMS: invalid depth",
    "CMS.INITBYPROB new 1 0.1": "CMS: invalid overestimation value",
    "CMS.INITBYPROB new 0.1 0": "CMS: invalid prob value",
    "CMS.INITBYPROB new 1e-300 0.1": "CMS: invalid init arguments",
    "CMS.INCRBY new a 1": "CMS: key does not exist",
    "CMS.INCRBY cms a 1 b x": "CMS: Cannot parse number",
    "CMS.INCRBY cms a 1 b -1": "CMS: Number cannot be negative",
    "CMS.INCRBY cms a 1 b": "ERR wrong number of arguments for 'cms.incrby' command",
    "CMS.QUERY new a": "CMS: key does not exist",
    "CMS.MERGE new 1 cms": "CMS: key does not exist",
    "CMS.MERGE cms 1 new": "CMS: key does not exist",
    "CMS.MERGE cms x cms": "CMS: invalid numkeys",
    "CMS.MERGE cms 0 cms": "CMS: Number of keys must be positive",
    "CMS.MERGE cms 2 cms": "CMS: wrong number of keys",
    "CMS.MERGE cms 1 cms cms": "CMS: wrong number of keys",
    "CMS.MERGE cms 1 cms WEIGHTS 1 2": "CMS: wrong number of keys/weights",
    "CMS.MERGE cms 1 cms WEIGHTS x": "CMS: invalid weight value",
    "CMS.MERGE cms 1 narrow": "CMS: width/depth is not equal",
    "CMS.MERGE cms 1 cms WEIGHTS -1": "CMS: MERGE overflow",
    "CMS.MERGE cms 1 cms WEIGHTS 4294967295": "CMS: MERGE overflow",
    "BF.RESERVE text 0.1 9": WRONG_TYPE,
    "BF.ADD cf a": WRONG_TYPE,
    "BF.EXISTS cf a": WRONG_TYPE,
    "BF.CARD text": WRONG_TYPE,
    "BF.MERGE bf text": WRONG_TYPE,
    "CF.ADD bf a": WRONG_TYPE,
    "CF.MEXISTS bf a": WRONG_TYPE,
    "CF.COUNT cms a": WRONG_TYPE,
    "BF.QUERY text a": WRONG_TYPE,
    "CMS.QUERY bf a": WRONG_TYPE,
}


@pytest.fixture
def keys(server):
    server("BF.ADD", "bf", "a")
    server("CF.INSERT", "cf", "ITEMS", "a", "a")
    server("CMS.INITBYDIM", "cms", 100, 5)
    server("CMS.INITBYDIM", "narrow", 99, 5)
    server("CMS.INCRBY", "cms", "a", 5)
    server("SET", "text", "x")


@pytest.mark.parametrize("protocol", [2, 3])
@pytest.mark.parametrize("row", REPLIES, ids=lambda row: row[0])
def test_reply(server, resp3, keys, row, protocol):
    reply = (server if protocol == 2 else resp3)(*row[0].split())
    assert not isinstance(reply, Error)
    assert repr(reply) == repr(row[protocol - 1])  # unlike ==, this tells 1 from True


@pytest.mark.parametrize(("family", "end"), [("BF", [0, b""]), ("CF", [0, None])])
def test_a_dump_ends_as_its_family_does(server, resp3, keys, family, end):
    for client in (server, resp3):
        reply = [0]
        for _ in ("header", "body", "end"):
            reply = client(f"{family}.SCANDUMP", family.lower(), reply[0])
        assert reply == end


def test_errors_have_their_texts_and_change_nothing(server, keys):
    before = server("DEBUG", "DIGEST")
    replies = {command: server(*command.split()) for command in ERRORS}
    assert replies == ERRORS
    assert all(isinstance(reply, Error) for reply in replies.values())
    assert server("DEBUG", "DIGEST") == before


@pytest.mark.parametrize("family", ["BF", "CF"])
def test_items_are_any_bytes(server, family):
    odd = [b"", b"\0", b"\0\0", b"\xff\r\n", b"x" * 100_000]
    assert server(f"{family}.INSERT", "k", "ITEMS", *odd) == [1] * 5
    assert server(f"{family}.MEXISTS", "k", *odd, b"\0\0\0") == [1] * 5 + [0]


def test_bloom_info_follows_growth(server, resp3):
    server("BF.RESERVE", "k", 0.001, 10, "EXPANSION", 3)
    added = sum(server("BF.MADD", "k", *items(50)))
    total, *layers = server("BF.DEBUG", "k")
    layers = [dict(word.split(":") for word in layer.decode().split()) for layer in layers]
    assert total == b"size:%d" % added
    assert [layer["capacity"] for layer in layers] == ["10", "30", "90"]
    assert list(layers[0]) == ["bytes", "bits", "hashes", "hashwidth", "capacity", "size", "ratio"]
    expected = {
        "Capacity": 130,
        "Size": sum(int(layer["bytes"]) + 64 for layer in layers) + 32,
        "Number of filters": 3,
        "Number of items inserted": added,
        "Expansion rate": 3,
    }
    assert list(pairs(server("BF.INFO", "k")).items())[:5] == list(expected.items())
    assert list(resp3("BF.INFO", "k").items())[:5] == list(expected.items())


@pytest.mark.parametrize("options", ["NONSCALING", "EXPANSION 0", "EXPANSION 2 NONSCALING"])
def test_a_full_bloom_filter_answers_every_item(server, options):
    words = f"k CAPACITY 3 ERROR 0.0001 {options} ITEMS a b a c d a e".split()
    assert server("BF.INSERT", *words) == [1, 1, 0, 1, BF_FULL, 0, BF_FULL]
    assert server("BF.ADD", "k", "d") == BF_FULL
    assert server("BF.MEXISTS", "k", "a", "b", "c", "d") == [1, 1, 1, 0]
    assert server("BF.INFO", "k", "EXPANSION") == [None]
    assert server("BF.CARD", "k") == 3


def test_a_key_name_is_not_an_option(server):
    server("BF.RESERVE", "nonscaling", 0.01, 1)
    assert server("BF.INFO", "nonscaling", "EXPANSION") == [2]


@pytest.mark.parametrize("rate", [0.99, 0.25, 1e-15, 1e-300])
@pytest.mark.parametrize("options", ["", "NONSCALING", "WINDOW 1000"])
def test_edge_rates_work_or_are_refused(server, rate, options):
    reply = server("BF.RESERVE", "k", rate, 1, *options.split())
    assert isinstance(reply, Error) == (rate == 1e-300)
    assert server("BF.MADD", "k", "a", "a") == [1, 0]


def test_cuckoo_info(server, resp3):
    server("CF.RESERVE", "k", 1000, "BUCKETSIZE", 4, "MAXITERATIONS", 9, "EXPANSION", 3)
    server("CF.INSERT", "k", "ITEMS", "a", "b", "c")
    server("CF.DEL", "k", "a")
    info = resp3("CF.INFO", "k")
    assert list(pairs(server("CF.INFO", "k")).items()) == list(info.items())
    assert 1000 < info.pop("Size") < 3000
    assert list(info.items()) == [
        ("Number of buckets", 250),
        ("Number of filters", 1),
        ("Number of items inserted", 2),
        ("Number of items deleted", 1),
        ("Bucket size", 4),
        ("Expansion rate", 4),
        ("Max iterations", 9),
    ]
    debug = b"bktsize:4 buckets:250 items:2 deletes:1 filters:1 max_iterations:9 expansion:4"
    assert server("CF.DEBUG", "k") == debug


def test_a_full_cuckoo_filter_loses_nothing(server, resp3):
    server("CF.RESERVE", "k", 100, "EXPANSION", 0)
    words = items(400)
    replies = server("CF.INSERT", "k", "ITEMS", *words)
    kept = [word for word, reply in zip(words, replies, strict=True) if reply == 1]
    assert len(kept) >= 100
    assert replies.count(-1) == 400 - len(kept) >= 100
    assert all(server("CF.MEXISTS", "k", *kept))
    assert server("CF.ADD", "k", words[-1]) == "Filter is full"
    assert resp3("CF.INSERT", "k", "ITEMS", words[-1])[0] is False
    assert -1 in resp3("CF.INSERTNX", "k", "ITEMS", *words[-9:])


def test_repeats_never_make_a_cuckoo_filter_grow(server):
    replies = server("CF.INSERT", "k", "ITEMS", *["a"] * 300)
    assert replies == [1] * 255 + [-1] * 45
    assert pairs(server("CF.INFO", "k"))["Number of filters"] == 1


def test_deleting_after_growth_and_compacting_keeps_the_rest(server):
    words = items(30_000)
    in_batches(server, "CF.INSERT {} ITEMS", "k", words)
    server("EVAL", "for i = 0, 29999, 2 do redis.call('CF.DEL', 'k', 'item:' .. i) end", 0)
    assert server("CF.COMPACT", "k") == "OK"
    assert pairs(server("CF.INFO", "k"))["Number of items inserted"] == 15_000
    assert all(server("CF.MEXISTS", "k", *words[1::2]))


ADD_A_MILLION = """
local present = 0
for batch = 0, 999 do
    local words = {}
    for i = 1, 1000 do words[i] = batch * 1000 + i end
    for _, reply in ipairs(redis.call(ARGV[1], KEYS[1], ARGV[2], unpack(words))) do
        if reply == 1 then present = present + 1 end
    end
end
return present
"""


@pytest.mark.parametrize(("family", "rate"), [("BF", 0.01), ("CF", 0.0075)])
def test_a_default_filter_takes_a_million_items_and_keeps_its_rate(server, family, rate):
    added = server("EVAL", ADD_A_MILLION, 1, "k", f"{family}.INSERT", "ITEMS")
    assert added == 1_000_000 if family == "CF" else added > 990_000
    assert all(server(f"{family}.MEXISTS", "k", *range(1, 1_000_000, 97)))
    hits = sum(in_batches(server, family + ".MEXISTS {}", "k", items(50_000)))
    assert hits < 50_000 * rate + 4 * (50_000 * rate) ** 0.5
    assert server("MEMORY", "USAGE", "k") < 4_500_000 or family == "CF"


def test_a_reserved_filter_takes_its_stated_memory(server):
    server("BF.RESERVE", "k", 0.01, 1_000_000)
    assert (
        1_200_000 < server("BF.INFO", "k", "SIZE")[0] < server("MEMORY", "USAGE", "k") <= 1_380_000
    )


def test_sketch_sizes_sums_and_saturation(server):
    server("CMS.INITBYPROB", "a", 0.01, 0.01)
    assert server("CMS.INFO", "a") == ["width", 200, "depth", 7, "count", 0]
    for key in ("b", "sum"):
        server("CMS.INITBYDIM", key, 200, 7)
    server("CMS.INCRBY", "a", "x", 5, "y", 3)
    server("CMS.INCRBY", "b", "x", 2)
    server("CMS.INCRBY", "sum", "z", 9)
    server("PEXPIRE", "sum", 100_000)
    assert server("CMS.MERGE", "sum", 2, "a", "b", "WEIGHTS", 2, -1) == "OK"
    assert server("CMS.QUERY", "sum", "x", "y", "z") == [8, 6, 0]
    assert pairs(server("CMS.INFO", "sum"))["count"] == 14
    assert server("PTTL", "sum") > 0
    assert server("CMS.INCRBY", "a", "x", 2**40, "y", 1) == ["CMS: INCRBY overflow", 4]
    assert server("CMS.QUERY", "a", "x") == [2**32 - 1]
