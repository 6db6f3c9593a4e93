"""`find` over a lake of Parquet files, beside DuckDB's probe of the same filters."""

import statistics
import subprocess
import time
from collections.abc import Callable

import duckdb
import numpy
import pyarrow
import pyarrow.parquet

from bench import harness

FILES, ROW_GROUPS, ROWS = 1000, 4, 2500


def make_lake() -> str:
    lake = harness.WORK / "lake"
    lake.mkdir(exist_ok=True)
    for number in range(FILES):
        path = lake / f"{number:04}.parquet"
        if not path.exists():
            ids = numpy.random.default_rng(number).integers(0, 2**40, ROW_GROUPS * ROWS)
            table = pyarrow.table({"user_id": ids, **{f"c{n}": ids % n for n in range(2, 9)}})
            filters = {"user_id": {"ndv": ROWS, "fpp": 0.01}}
            pyarrow.parquet.write_table(
                table, path, row_group_size=ROWS, bloom_filter_options=filters
            )
    return str(lake)


def run(quick: bool) -> list[harness.Table]:
    lake = make_lake()
    key = pyarrow.parquet.read_table(f"{lake}/0500.parquet")["user_id"][0].as_py()
    database = duckdb.connect()

    def find() -> list[str]:
        command = [harness.COMMAND, "find", lake, "--column=user_id", "--row-groups", f"-e{key}"]
        return sorted(subprocess.check_output(command, text=True).splitlines())

    def probe() -> list[str]:
        query = (
            "SELECT file_name, row_group_id FROM parquet_bloom_probe(?, 'user_id', ?::BIGINT) "
            "WHERE NOT bloom_filter_excludes"
        )
        rows = database.execute(query, [f"{lake}/*.parquet", key]).fetchall()
        return sorted(f"{path}\t{group}" for path, group in rows)

    def milliseconds(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        return (time.perf_counter() - start) * 1000

    if find() != probe():
        raise RuntimeError("the two disagree")
    rounds = [(milliseconds(find), milliseconds(probe)) for _ in range(5 if quick else 21)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    table = harness.Table(
        f"One key in {FILES:,} Parquet files of {ROW_GROUPS} row groups and 8 columns, in ms",
        ["bloomgate find", f"DuckDB {duckdb.__version__} parquet_bloom_probe", "Times faster"],
        note="The files are cached. Only `find` includes starting a process.",
    )
    table.add(ours, theirs, theirs / ours)
    return [table]
