"""The Redis module: server CPU an item beside SMISMEMBER, and memory an item."""

import itertools
import statistics
import tempfile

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
            sizes = memory(server.start())
            send(server, "SADD small", range(1))
            send(server, "SADD large", range(1000))
            for keys in (1_000_000,) if quick else (1_000_000, 100_000_000):
                measure(server, keys, 7 if quick else 15, speed)
        finally:
            server.kill()
    return [speed, sizes]
