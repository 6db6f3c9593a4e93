"""Each Python method, beside what a `set` or a `bytearray` takes for the like."""

import os
import pickle
import tempfile
import timeit
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from bloomgate import Filter, Gate, plan

from bench import harness
from bench.harness import Table

# A statement and its floor. `f` is a full filter, `c` a counting one, and `s` a set.
SINGLE = {
    "f.add(key)": "s.add(key)",
    "key in f": "key in s",
    "f.test_and_add(key)": "key in s or s.add(key)",
    "c.count(key)": "counter[key]",
    "c.remove(key); c.add(key)": "s.remove(key); s.add(key)",
    "key in grown": "key in s",
    "key in text": "key.strip().lower() in s",
    "gated(key)": "function(key)",
}
BATCH = {
    "f.update(words)": "s.update(words)",
    "f.update(iter(words))": "s.update(iter(words))",
    "f.contains_many(words)": "s.issuperset(words)",
    "f.test_and_add_many(words)": "s.update(words)",
    "c.count_many(words)": "s.issuperset(words)",
    "c.remove_many(words); c.update(words)": "s.difference_update(words); s.update(words)",
    "Filter.build(words)": "set(words)",
    "Filter().update(words)": "set(words)",
    "f.update_from_list(words)": "s.update(words)",
    "f.contains_many(integers)": "integers.copy()",
    "f.contains_many(arrow)": "pc.is_in(arrow, arrow[:10])",
    "f.contains_many(series)": "series.isin(words[:10])",
}
WHOLE = {
    "Filter(count)": "bytearray(size)",
    "plan(count)": "function(key)",
    "f.info": "function(key)",
    "f.stats()": "memory.find(1)",
    "f.copy()": "memory.copy()",
    "f | f": "memory.copy()",
    "f & f": "memory.copy()",
    "f.to_bytes()": "memory.copy()",
    "Filter.from_bytes(data)": "memory.copy()",
    "pickle.loads(pickle.dumps(f))": "pickle.loads(pickle.dumps(memory))",
    "f.save(path)": "write_durably(path, data)",
    "Filter.open(path)": "path.read_bytes()",
    "Filter.open(path, mapped=True)": "path.read_bytes()",
    "f.clear()": "memory.copy()",
}


def write_durably(path: Path, data: bytes) -> None:
    with path.open("wb", buffering=0) as file:
        file.write(data)
        os.fsync(file.fileno())


def function(key: str) -> str:
    return key


TOOLS = {"Filter": Filter, "plan": plan, "pickle": pickle, "pc": pc}
TOOLS |= {"write_durably": write_durably, "function": function}


def key_names(count: int) -> dict[str, Any]:
    words = [f"user{i}@example.org" for i in range(count)]
    names = {"words": words, "key": words[0], "s": set(words), "counter": Counter(words[:10])}
    names |= {"integers": np.arange(count), "arrow": pa.array(words), "series": pd.Series(words)}
    filters = {
        "f": Filter(2 * count),
        "c": Filter(count, kind="counting"),
        "text": Filter(count, keys="text"),
        "grown": Filter(),
    }
    for each in filters.values():
        each.update(words)
    return names | filters | {"gated": Gate(filters["f"])(function)}


def whole_names(count: int, folder: str) -> dict[str, Any]:
    full = Filter(count)
    for start in range(0, count, 10_000_000):
        full.update(np.arange(start, min(start + 10_000_000, count)))
    data = full.to_bytes()
    names = {"f": full, "data": data, "memory": bytearray(b"\2") * len(data), "size": len(data)}
    return names | {"count": count, "key": "", "path": Path(folder, str(count))}


def nanoseconds(statement: str, names: dict[str, Any]) -> float:
    timer = timeit.Timer(statement, globals=TOOLS | names)
    first = timer.timeit(1)
    if first > 0.1:
        return 1e9 * first
    number = int(0.01 / timer.timeit(1)) + 1
    return 1e9 * median(timer.repeat(3, number)) / number


def compare(title: str, rows: dict[str, str], cases: dict[str, tuple[dict, float]]) -> Table:
    """Each case has the names that statements use, and the unit of its times in nanoseconds."""
    table = Table(title, ["Call", "Floor", *(name for case in cases for name in (case, "Floor"))])
    for pair in rows.items():
        times = [nanoseconds(each, names) / unit for names, unit in cases.values() for each in pair]
        table.add(*(f"`{each}`".replace("|", "\\|") for each in pair), *times)
    return table


def run(quick: bool) -> list[Table]:
    listed, held = (100_000, 1_000_000) if quick else (1_000_000, 100_000_000)
    few, many = key_names(10), key_names(listed)
    batches = {"10 keys, ns a call": (few, 1), f"{harness.short(listed)}, ns a key": (many, listed)}
    with tempfile.TemporaryDirectory(dir=harness.WORK) as folder:
        wholes = {
            "10 keys, µs": (whole_names(10, folder), 1e3),
            f"{harness.short(held)}, ms": (whole_names(held, folder), 1e6),
        }
        return [
            compare("Python: one key, in the cache", SINGLE, {"ns": (many, 1)}),
            compare("Python: batches", BATCH, batches),
            compare("Python: whole filters", WHOLE, wholes),
        ]
