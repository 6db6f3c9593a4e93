"""The Redis module: server time beside the commands on sets, and memory."""

import itertools
import random
import statistics
import tempfile
from collections.abc import Callable, Sequence

from bench import harness
from tools import peers
from tools.redis_servers import Server, encode

ITEMS_A_CALL = 1000
CALLS_A_ROUND = 200
RATE = 0.01
YARDSTICK = "SMISMEMBER, set of a thousand"
ITEM_TEMPLATE = b"".join(b"$16\r\n#%03d\r\n" % i for i in range(ITEMS_A_CALL))


def request(command: str, call: int) -> bytes:
    """Each call has items of its own: 16 bytes, of which the call's number is the first 13."""
    words = command.split()
    head = b"*%d\r\n" % (len(words) + ITEMS_A_CALL) + encode(*words).split(b"\r\n", 1)[1]
    return head + ITEM_TEMPLATE.replace(b"#", b"user:%08d" % call)


def send(server: Server, command: str, calls: range) -> int:
    """Returns how many items were answered with 1."""
    ones = 0
    for call in calls:
        server.connection.socket.sendall(request(command, call))
        if command.startswith("SADD"):
            ones += server.connection.read()
            continue
        reply = server.connection.file.read(len(b"*1000\r\n") + len(b":0\r\n") * ITEMS_A_CALL)
        assert reply.startswith(b"*1000\r\n:") and b"-" not in reply, reply[:100]
        ones += reply.count(b":1")
    return ones


def cpu_seconds(server: Server) -> float:
    cpu = server.info("cpu")
    return float(cpu["used_cpu_sys"]) + float(cpu["used_cpu_user"])


def cost(server: Server, command: str, calls: range) -> tuple[float, float]:
    """Nanoseconds of the server's CPU an item, network and parsing included; the share of 1s."""
    before = cpu_seconds(server)
    ones = send(server, command, calls)
    items = len(calls) * ITEMS_A_CALL
    return (cpu_seconds(server) - before) * 1e9 / items, ones / items


def measure(server: Server, keys: int, rounds: int, table: harness.Table) -> None:
    """The adds that are timed are the last that fit, so the filter is nearly full for all."""
    filled = keys // ITEMS_A_CALL - CALLS_A_ROUND
    server("DEL", "filter")
    server("BF.RESERVE", "filter", RATE, keys)
    send(server, "BF.MADD filter", range(filled))
    unused = (range(n, n + CALLS_A_ROUND) for n in itertools.count(10**7, CALLS_A_ROUND))
    samples: dict[str, list[tuple[float, float]]] = {}
    for number in range(rounds):
        new, absent = next(unused), next(unused)
        first = number * CALLS_A_ROUND % filled
        server("COPY", "filter", "copy", "REPLACE")
        for name, command, calls in (
            (YARDSTICK, "SMISMEMBER small", absent),
            ("SMISMEMBER, set of a million", "SMISMEMBER large", absent),
            ("BF.MADD, new items", "BF.MADD copy", new),
            ("BF.MEXISTS, absent items", "BF.MEXISTS copy", absent),
            ("BF.MEXISTS, present items", "BF.MEXISTS copy", range(first, first + CALLS_A_ROUND)),
        ):
            samples.setdefault(name, []).append(cost(server, command, calls))
    times = {name: statistics.median(ns for ns, _ in runs) for name, runs in samples.items()}
    for name, runs in samples.items():
        share = statistics.mean(share for _, share in runs)
        table.add(keys, name, times[name], times[name] / times[YARDSTICK], f"{share:.2%}")


def memory(server: Server) -> harness.Table:
    table = harness.Table(
        "Redis: memory for a million items at 1%",
        ["filter", "MEMORY USAGE, bytes an item", "used_memory, bytes an item", "false positives"],
        note="used_memory counts the allocator's rounding up, whose pages are never touched.",
    )
    for name, reserve in (("reserved", True), ("default, grown from 100", False)):
        send(server, "BF.MEXISTS sized", range(1))  # so that the client's buffers exist already
        before = int(server.info("memory")["used_memory"])
        if reserve:
            server("BF.RESERVE", "sized", RATE, 1_000_000)
        send(server, "BF.MADD sized", range(1000))
        used = int(server.info("memory")["used_memory"]) - before
        rate = send(server, "BF.MEXISTS sized", range(1000, 2000)) / 1e6
        table.add(name, server("MEMORY", "USAGE", "sized") / 1e6, used / 1e6, f"{rate:.2%}")
        server("DEL", "sized")
    return table


# ---- Pipelines of any commands ----

Commands = Sequence[Sequence[object]]
Times = tuple[float, float]


def pipelined(server: Server, commands: Commands, depth: int) -> Times:
    """Nanoseconds a command: inside it, by INFO commandstats; and all of the server's CPU."""
    starts = range(0, len(commands), depth)
    requests = [
        b"".join(encode(*words) for words in commands[start : start + depth]) + encode("ECHO", "#")
        for start in starts
    ]
    server("CONFIG", "RESETSTAT")
    before = cpu_seconds(server)
    for data in requests:
        server.connection.socket.sendall(data)
        replies = b""
        while not replies.endswith(b"\r\n#\r\n"):
            replies += server.connection.file.read1(1 << 20)
    cpu = cpu_seconds(server) - before
    line = server.info("commandstats")[f"cmdstat_{str(commands[0][0]).lower()}"]
    stats = dict(field.split("=") for field in line.split(","))
    assert stats["failed_calls"] == stats["rejected_calls"] == "0", line
    return float(stats["usec"]) * 1e3 / len(commands), cpu * 1e9 / len(commands)


def compare(
    server: Server,
    table: harness.Table,
    work: str,
    names: tuple[str, str],
    arguments: Callable[[int], Commands],
    rounds: int,
) -> None:
    """Adds a row for our command beside the yardstick, which get the same arguments in turn."""
    samples: list[list[Times]] = [[], []]
    for number in range(rounds):
        rows = arguments(number)
        items = len(rows[0])
        for name, times in zip(names, samples, strict=True):
            # A name with no key takes a new one for each command.
            words = name.split()
            commands = [
                (*words, *row) if len(words) > 1 else (name, f"{name[0]}:{row[0]}", *row)
                for row in rows
            ]
            inside, cpu = pipelined(server, commands, max(1, 200 // items))
            times.append((inside / items, cpu / items))
    (inside, cpu), (their_inside, their_cpu) = (
        [statistics.median(column) for column in zip(*times, strict=True)] for times in samples
    )
    pair = " / ".join(name.split()[0] for name in names)
    table.add(work, pair, inside, inside / their_inside, cpu, cpu / their_cpu)


def beside_sets(server: Server, rounds: int) -> harness.Table:
    table = harness.Table(
        "Redis: pipelined commands beside those on a set",
        ["work", "commands", "ns an item inside", "over the set's", "ns of CPU", "over the set's"],
        note="Inside is INFO commandstats. CPU is the server's, with parsing and the network.",
    )
    generator = random.Random(1)

    def row(work: str, ours: str, theirs: str, arguments: Callable[[int], Commands]) -> None:
        compare(server, table, work, (ours, theirs), arguments, rounds)

    def new_items(number: int) -> Commands:
        return [[f"next:{number:03}{i:08}"] for i in range(20_000)]

    def half_present(_: int) -> Commands:
        calls = (generator.randrange(2000) for _ in range(100_000))
        return [[f"user:{call:08}{generator.randrange(1000):03}"] for call in calls]

    def calls_of(item: Callable[[], object]) -> Callable[[int], Commands]:
        return lambda _: [[item() for _ in range(ITEMS_A_CALL)] for _ in range(50)]

    send(server, "BF.MADD grown", range(1000))
    grown = "one item, default key grown to a million"
    row(grown, "BF.EXISTS grown", "SISMEMBER large", half_present)
    row(grown, "BF.ADD grown", "SADD large", new_items)
    row("a new key with one item", "BF.ADD", "SADD", new_items)
    server("TDIGEST.CREATE", "digest")
    values = calls_of(lambda: generator.lognormvariate(0, 1))
    row("1,000 values of 17 digits", "TDIGEST.ADD digest", "SMISMEMBER small", values)
    server("TOPK.RESERVE", "top", 100, 2000, 7, 0.9)
    weights = list(itertools.accumulate(rank**-1.1 for rank in range(1, 1_000_001)))
    ranks = range(len(weights))
    zipf = calls_of(lambda: f"user:{generator.choices(ranks, cum_weights=weights)[0]:011}")
    row("1,000 items, Zipf 1.1", "TOPK.ADD top", "SMISMEMBER small", zipf)
    server("CF.RESERVE", "full", 100_000, "EXPANSION", 0)
    send(server, "CF.INSERT full ITEMS", range(100))
    pipelined(server, [["CF.INSERT", "full", "ITEMS", *range(10_000)]], 1)
    refused = calls_of(lambda: generator.getrandbits(50))
    row("1,000 items, refused as full", "CF.INSERT full ITEMS", "SMISMEMBER small", refused)
    return table


def single_keys(server: Server) -> harness.Table:
    table = harness.Table("Redis: the smallest key and a large one", ["figure", "value"])

    def used() -> int:
        return int(server.info("memory")["used_memory"])

    commands = [["BF.ADD", f"key:{i}", "a"] for i in range(100_000)]
    before = used()
    pipelined(server, commands, 200)
    table.add("A default key with one item, bytes of used_memory", (used() - before) / 100_000)
    server("DEBUG", "RELOAD")
    table.add("The same after an RDB load", (used() - before) / 100_000)
    table.add("The same by MEMORY USAGE", server("MEMORY", "USAGE", "key:1"))
    reserves = [[["BF.RESERVE", f"large:{i}", RATE, 100_000_000]] for i in range(5)]
    times = [pipelined(server, command, 1)[0] / 1e6 for command in reserves]
    table.add("BF.RESERVE for 100 million, ms: the slowest of five", max(times))
    server("FLUSHALL", "SYNC")
    return table


def run(quick: bool) -> list[harness.Table]:
    peers.apt("redis-server")
    speed = harness.Table(
        "Redis: server CPU at 1,000 items a call",
        ["keys reserved", "command", "ns an item", "over SMISMEMBER", "answered 1"],
        note="The ratios are to the smaller set, which stays in the cache and so is the faster.",
    )
    with tempfile.TemporaryDirectory() as directory:
        server = Server("redis-server", harness.BUILD / "redis" / "bloomgate-redis.so", directory)
        try:
            keys_table = single_keys(server.start())
            sizes = memory(server)
            send(server, "SADD small", range(1))
            send(server, "SADD large", range(1000))
            for keys in (1_000_000,) if quick else (1_000_000, 100_000_000):
                measure(server, keys, 7 if quick else 15, speed)
            pipelines = beside_sets(server, 5 if quick else 9)
        finally:
            server.kill()
    return [speed, pipelines, sizes, keys_table]
