"""Four Python workers on one shared filter, beside pybloomfiltermmap3 and a private filter each."""

import multiprocessing
import time
from collections.abc import Callable
from multiprocessing.synchronize import Barrier
from statistics import mean, median
from typing import Any

from bloomgate import Filter

from bench import harness
from bench.harness import Table
from tools import peers

WORKERS = 4
RATE = 0.01
SHARED, PRIVATE, PEER = "shared", "private", "pybloomfiltermmap3"
PATH = harness.WORK / "shared.filter"


def add_each(seen: Any, keys: list[str]) -> None:
    for key in keys:
        seen.add(key)


def test_and_add_each(seen: Any, keys: list[str]) -> None:
    """The peer's `add` returns whether the key was there."""
    test_and_add = getattr(seen, "test_and_add", seen.add)
    for key in keys:
        test_and_add(key)


def look_up_each(seen: Any, keys: list[str]) -> None:
    for key in keys:
        key in seen  # noqa: B015


STEPS = {"add": add_each, "test_and_add": test_and_add_each, "in": look_up_each}


def work(join: Callable[[], Any], urls: list[str], barrier: Barrier, results: Any) -> None:
    """Each adding step gets keys that are new, and half of the lookups find theirs."""
    seen, count = join(), 2 * len(urls) // 5
    mine = [url + "/" for url in urls]  # in this process's own pages
    parts = mine[:count], mine[count : 2 * count], mine[-count:]
    costs = []
    for step, part in zip(STEPS.values(), parts, strict=True):
        barrier.wait()
        start = time.process_time_ns()
        step(seen, part)
        costs.append((time.process_time_ns() - start) / count)
    barrier.wait()
    results.put(costs)


def race(join: Callable[[], Any], keys: list[list[str]]) -> list[float]:
    """The workers' mean nanoseconds a call, for each step."""
    context = multiprocessing.get_context("fork")
    barrier, results = context.Barrier(WORKERS), context.SimpleQueue()
    workers = [context.Process(target=work, args=(join, urls, barrier, results)) for urls in keys]
    for worker in workers:
        worker.start()
    costs = [results.get() for _ in workers]
    for worker in workers:
        worker.join()
    return [mean(step) for step in zip(*costs, strict=True)]


def keys_for(worker: int, count: int) -> list[str]:
    return [f"https://www.example.org/articles/{worker}/{i}" for i in range(5 * count // 2)]


def measure(name: str, capacity: int, keys: list[list[str]]) -> list[float]:
    from pybloomfilter import BloomFilter

    PATH.unlink(missing_ok=True)
    if name == PRIVATE:
        return race(lambda: Filter(capacity, RATE), keys)
    if name == PEER:
        BloomFilter(capacity, RATE, str(PATH)).close()
        return race(lambda: BloomFilter.open(str(PATH)), keys)
    Filter.share(PATH, capacity, RATE).close()
    return race(lambda: Filter.share(PATH), keys)


def run(quick: bool) -> list[Table]:
    peers.pip("pybloomfiltermmap3")
    table = Table(
        "A shared filter: four Python workers, one key a call (ns a call)",
        ["Capacity", "Call", SHARED, PEER, PRIVATE, f"{PEER} / {SHARED}", f"{SHARED} / {PRIVATE}"],
        note="URLs as `str`, at a rate of 1%; private is a filter for each worker. CPU time, with "
        "page faults, since no contender ever waits. The median of three runs.",
    )
    for capacity in [2_000_000] if quick else [2_000_000, 10_000_000]:
        keys = [keys_for(worker, min(capacity // 8, 500_000)) for worker in range(WORKERS)]
        names = (SHARED, PEER, PRIVATE)
        rounds = [[measure(name, capacity, keys) for name in names] for _ in range(3)]
        for i, step in enumerate(STEPS):
            ours, peer, private = (median(each[n][i] for each in rounds) for n in range(3))
            ratios = peer / ours, ours / private
            table.add(harness.short(capacity), f"`{step}`", ours, peer, private, *ratios)
    PATH.unlink(missing_ok=True)
    return [table]
