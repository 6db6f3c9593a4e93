"""ExactSet beside SQLite and LMDB, with four worker processes on one seen-set."""

import multiprocessing
import re
import shutil
import sqlite3
import statistics
import time
from collections.abc import Callable, Iterator
from multiprocessing.sharedctypes import Synchronized
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import Any

import lmdb
import numpy as np
from bloomgate import ExactSet

from bench import harness

WORKERS, BATCH = 4, 1000
FOLDER = harness.WORK / "seen"
Store = Callable[[Any], int]  # takes a batch of keys, and returns how many were new
Keys = Callable[[int, int], Iterator[Any]]


def _urls(worker: int, count: int) -> Iterator[list[bytes]]:
    """Each key comes to two workers, so half of the calls find a repeat. They are made first."""
    numbers = np.random.default_rng(worker).permutation(count) + worker // 2 * count
    urls = [b"https://example.org/page/%d" % number for number in numbers.tolist()]
    return iter([urls[at : at + BATCH] for at in range(0, count, BATCH)])


def _ids(worker: int, count: int) -> Iterator[Any]:
    return (np.arange(at, at + BATCH) for at in range(worker * count, (worker + 1) * count, BATCH))


def _exact(batched: bool, memory: int | None = None) -> Store:
    seen = ExactSet(FOLDER, memory=memory)
    if batched:
        return lambda keys: len(keys) - _count_true(seen.test_and_add_many(keys))
    return lambda keys: len(keys) - sum(map(seen.test_and_add, keys))


def _count_true(answers: Any) -> int:
    return answers.count(True) if isinstance(answers, list) else int(np.count_nonzero(answers))


def _sqlite(batched: bool) -> Store:
    database = sqlite3.connect(FOLDER / "seen.db", timeout=600, isolation_level=None)
    database.executescript(
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=off; PRAGMA cache_size=-262144;"
        "CREATE TABLE IF NOT EXISTS seen (key BLOB PRIMARY KEY) WITHOUT ROWID"
    )
    insert = "INSERT OR IGNORE INTO seen VALUES (?)"

    def in_one_transaction(keys: list[bytes]) -> int:
        database.execute("BEGIN IMMEDIATE")
        new = database.executemany(insert, zip(keys)).rowcount
        database.execute("COMMIT")
        return new

    if batched:
        return in_one_transaction
    return lambda keys: sum(database.execute(insert, (key,)).rowcount for key in keys)


def _lmdb() -> Store:
    environment = lmdb.open(str(FOLDER), map_size=1 << 32, sync=False, writemap=True)

    def put(key: bytes) -> bool:
        with environment.begin(write=True) as transaction:
            return bool(transaction.put(key, b"", overwrite=False))

    return lambda keys: sum(map(put, keys))


def _memory_in_use(processes: list[Any]) -> float:
    """MiB: mapped files count once between the workers, and so does all anonymous memory."""
    texts = (Path(f"/proc/{process.pid}/smaps_rollup").read_text() for process in processes)
    return sum(int(size) for text in texts for size in re.findall(r"Pss: +(\d+)", text)) / 1024


def _race(
    open_store: Callable[[], Store], keys: Keys, count: int, distinct: int, weighs: bool = False
) -> tuple[float, float, float]:
    """Calls a second, and the peak memory that the workers gained: while all worked, and in all."""

    def work(worker: int, start: Barrier, end: Barrier, new: "Synchronized[int]") -> None:
        batches = keys(worker, count // WORKERS)
        with new.get_lock():
            store = open_store()
        start.wait()
        found = sum(map(store, batches))
        with new.get_lock():
            new.value += found
        end.wait()

    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    context = multiprocessing.get_context("fork")
    start, end = context.Barrier(WORKERS + 1), context.Barrier(WORKERS + 1)
    new = context.Value("q")
    workers = [context.Process(target=work, args=(n, start, end, new)) for n in range(WORKERS)]
    for process in workers:
        process.start()
    while start.n_waiting < WORKERS:
        time.sleep(0.01)
    busy_peak = peak = idle = _memory_in_use(workers)
    start.wait()
    began = time.perf_counter()
    while weighs and end.n_waiting < WORKERS:
        peak = max(peak, _memory_in_use(workers))
        busy_peak = busy_peak if end.n_waiting else peak
        time.sleep(0.1)
    end.wait()
    seconds = time.perf_counter() - began
    for process in workers:
        process.join()
    shutil.rmtree(FOLDER)
    if new.value != distinct:
        raise RuntimeError(f"{new.value} keys were new, of {distinct}")
    return count / seconds, busy_peak - idle, peak - idle


def _beside_databases(quick: bool) -> harness.Table:
    table = harness.Table(
        "A seen-set for four Python workers: URLs, of which half are repeats",
        ["Store", "Keys a call", "Keys", "Keys a second", "Ours is faster by"],
        note="Targets: 4 times SQLite and ahead of LMDB; in batches, 10 times SQLite.",
    )
    single = {
        "ExactSet": lambda: _exact(False),
        "SQLite": lambda: _sqlite(False),
        "LMDB": _lmdb,
    }
    batched = {"ExactSet": lambda: _exact(True), "SQLite": lambda: _sqlite(True)}
    for size, count, stores in [(1, 400_000, single), (BATCH, 2_000_000, batched)]:
        count //= 5 if quick else 1
        rounds = [
            [_race(s, _urls, count, count // 2)[0] for s in stores.values()] for _ in range(3)
        ]
        rates = [statistics.median(column) for column in zip(*rounds, strict=True)]
        for name, rate in zip(stores, rates, strict=True):
            table.add(name, size, count, rate, rates[0] / rate)
    return table


def _under_a_cap(quick: bool) -> harness.Table:
    small, cap = (1_000_000, 26) if quick else (10_000_000, 256)
    table = harness.Table(
        f"Distinct integers from four workers, in batches of {BATCH:,}, under a cap of {cap} MiB",
        ["Keys", "Keys a second", "Share of the first rate", "Peak MiB", "Once some are idle"],
        note="Target: within the cap, at half the first rate or more. Memory has a run of its own, "
        "and includes mapped files. A worker that has finished keeps its last table mapped.",
    )
    rates = []
    for count in (small, 10 * small):
        race = lambda: _exact(True, cap << 20), _ids, count, count  # noqa: E731
        rates.append(_race(*race)[0])
        table.add(count, rates[-1], rates[-1] / rates[0], *_race(*race, weighs=True)[1:])
    return table


def run(quick: bool) -> list[harness.Table]:
    return [_beside_databases(quick), _under_a_cap(quick)]
