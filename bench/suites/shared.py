"""Four Python workers on one shared filter, beside pybloomfiltermmap3 and a private filter each."""

import multiprocessing
import time
from collections.abc import Callable
from multiprocessing.synchronize import Barrier
from statistics import median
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


def work(join: Callable[[], Any], keys: list[list[str]], barrier: Barrier) -> None:
    """Each of the two adding steps gets keys that are new, and the lookups some of each."""
    seen = join()
    mine = [[key[:-1] + "/" for key in part] for part in keys]  # in this process's own pages
    for step, part in zip(STEPS.values(), mine, strict=True):
        barrier.wait()
        step(seen, part)
        barrier.wait()


def race(join: Callable[[], Any], keys: list[list[list[str]]]) -> list[float]:
    """Millions of calls a second, among all the workers, for each step."""
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(WORKERS + 1)
    workers = [context.Process(target=work, args=(join, mine, barrier)) for mine in keys]
    for worker in workers:
        worker.start()
    rates = []
    for part in keys[0]:
        barrier.wait()
        start = time.perf_counter()
        barrier.wait()
        rates.append(WORKERS * len(part) / (time.perf_counter() - start) / 1e6)
    for worker in workers:
        worker.join()
    return rates


def keys_for(worker: int, count: int) -> list[list[str]]:
    urls = [f"https://www.example.org/articles/{worker}/{i}." for i in range(5 * count // 2)]
    return [urls[:count], urls[count : 2 * count], urls[3 * count // 2 :]]


def measure(name: str, capacity: int, keys: list[list[list[str]]]) -> list[float]:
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
        "A shared filter: four Python workers, one key a call (millions a second)",
        ["Capacity", "Call", SHARED, PEER, PRIVATE, f"{SHARED} / {PEER}", f"{PRIVATE} / {SHARED}"],
        note="URLs as `str`, at a rate of 1%. Each worker has its own private filter. Medians.",
    )
    for capacity in [2_000_000] if quick else [2_000_000, 10_000_000]:
        keys = [keys_for(worker, min(capacity // 8, 500_000)) for worker in range(WORKERS)]
        names = (SHARED, PEER, PRIVATE)
        rounds = [[measure(name, capacity, keys) for name in names] for _ in range(5)]
        for i, step in enumerate(STEPS):
            ours, peer, private = (median(each[n][i] for each in rounds) for n in range(3))
            ratios = ours / peer, private / ours
            table.add(harness.short(capacity), f"`{step}`", ours, peer, private, *ratios)
    PATH.unlink(missing_ok=True)
    return [table]
