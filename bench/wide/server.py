"""Each Redis command: the server's CPU, parsing and replying included, beside Redis's own sets."""

import itertools
import tempfile
from collections.abc import Iterator

from bench import harness
from bench.harness import Table
from bench.suites.redis import cpu_seconds
from tools import peers
from tools.redis_servers import Error, Server, encode

ITEMS_A_CALL = 100
# In a command, ? stands for one item, * for ITEMS_A_CALL, and + for as many with an increment.
# Each command gets the same items, and the adds before it make them present.
ITEM_COMMANDS = [
    ("SADD set ?", "SADD set *"),
    ("SISMEMBER set ?", "SMISMEMBER set *"),
    ("BF.ADD bf ?", "BF.MADD bf *"),
    (None, "BF.INSERT bf ITEMS *"),
    ("BF.EXISTS bf ?", "BF.MEXISTS bf *"),
    (None, "BF.QUERY bf *"),
    ("BF.ADD window ?", "BF.MADD window *"),
    ("BF.ADD grown ?", "BF.MADD grown *"),
    ("CF.ADD cf ?", "CF.INSERT cf ITEMS *"),
    ("CF.ADDNX cf ?", "CF.INSERTNX cf ITEMS *"),
    ("CF.EXISTS cf ?", "CF.MEXISTS cf *"),
    ("CF.COUNT cf ?", None),
    ("CF.DEL cf ?", None),
    ("CMS.INCRBY cms ? 1", "CMS.INCRBY cms +"),
    ("CMS.QUERY cms ?", "CMS.QUERY cms *"),
]
# N is the number of keys.
KEY_COMMANDS = [
    "EXISTS bf",
    "BF.RESERVE new 0.01 N; DEL new",
    "CF.RESERVE new N; DEL new",
    "CMS.INITBYDIM new N 1; DEL new",
    "BF.ADD new item; DEL new",
    "BF.CARD bf",
    "BF.INFO bf",
    "BF.DEBUG bf",
    "CF.INFO cf",
    "CF.DEBUG cf",
    "CF.COMPACT cf",
    "CMS.INFO cms",
    "COPY bf new; DEL new",
    "BF.MERGE new bf; DEL new",
    "CMS.MERGE cms 1 cms",
    "BF.SCANDUMP bf 0; BF.SCANDUMP bf CURSOR",
]


def seconds(server: Server, commands: list[list[str]]) -> float:
    """Sends the commands in one pipeline."""
    requests = b"".join(encode(*words) for words in commands)
    before = cpu_seconds(server)
    server.connection.socket.sendall(requests)
    for words in commands:
        reply = server.connection.read()
        if any(isinstance(each, Error) for each in (reply if type(reply) is list else [reply])):
            raise RuntimeError(f"{words[0]}: {reply}")
    return cpu_seconds(server) - before


def spell(command: str, items: Iterator[str]) -> Iterator[str]:
    for word in command.split():
        if word not in "?*+":
            yield word
            continue
        for item in itertools.islice(items, 1 if word == "?" else ITEMS_A_CALL):
            yield from (item, "1") if word == "+" else (item,)


def item_nanoseconds(server: Server, command: str, count: int) -> float:
    each = 1 if "?" in command else ITEMS_A_CALL
    items = (f"{each}:user:{number:09}" for number in itertools.count())
    commands = [list(spell(command, items)) for _ in range(count // each)]
    return 1e9 * seconds(server, commands) / count


def key_microseconds(server: Server, script: str, keys: int) -> float:
    script = script.replace("CURSOR", str(server("BF.SCANDUMP", "bf", 0)[0]))
    commands = [command.split() for command in script.replace(" N", f" {keys}").split(";")]
    repeats = 1 if seconds(server, commands) > 0.001 else 500
    return 1e6 * seconds(server, commands * repeats) / repeats


def reserve(server: Server, keys: int) -> None:
    """Enough adds to touch every page, so that the first use of memory is not timed."""
    items = (f"{number}" for number in itertools.count())
    commands = [
        "FLUSHALL",
        f"BF.RESERVE bf 0.01 {keys}",
        f"BF.RESERVE window 0.01 {keys} WINDOW 1000000",
        f"CF.RESERVE cf {keys}",
        f"CMS.INITBYDIM cms {keys // 10} 5",
    ]
    adds = ["BF.MADD bf *", "BF.MADD window *", "CF.INSERT cf ITEMS *", "CMS.INCRBY cms +"]
    commands += adds * (keys // 1000 // ITEMS_A_CALL)
    seconds(server, [list(spell(command, items)) for command in commands])


def item_table(server: Server, keys: int, count: int) -> Table:
    table = Table(
        f"Redis: server CPU an item, with {keys:,} keys reserved",
        ["One item a call", "ns", f"{ITEMS_A_CALL} items a call", "ns"],
        note="Calls are pipelined. The sets are the floor; `grown` has the default settings.",
    )
    for pair in ITEM_COMMANDS:
        cells = []
        for command in pair:
            name = command and " ".join(command.split()[:2])
            cells += [f"`{name}`", item_nanoseconds(server, command, count)] if name else ["", ""]
        table.add(*cells)
    return table


def run(quick: bool) -> list[Table]:
    peers.apt("redis-server")
    keys = 1_000_000 if quick else 100_000_000
    whole = Table(
        "Redis: server CPU for commands on a whole key, µs",
        ["Command", "10 keys", f"{harness.short(keys)} keys"],
        note="`EXISTS` and `COPY` are the floors. A dump's chunk is at most 16 MiB.",
    )
    with tempfile.TemporaryDirectory() as directory:
        server = Server("redis-server", harness.BUILD / "redis" / "bloomgate-redis.so", directory)
        try:
            server.start()
            columns = []
            for size in (10, keys):
                reserve(server, size)
                columns.append([key_microseconds(server, each, size) for each in KEY_COMMANDS])
            for script, *times in zip(KEY_COMMANDS, *columns, strict=True):
                whole.add(f"`{script}`", *times)
            return [item_table(server, keys, 10_000 if quick else 40_000), whole]
        finally:
            server.kill()
