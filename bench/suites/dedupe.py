"""dedupe beside the tools that people use for it: in memory, and under a cap."""

import subprocess
import time
from pathlib import Path

from bench import harness
from tools import peers


def _in_memory(quick: bool) -> harness.Table:
    count = 1_000_000 if quick else 10_000_000
    peers.apt("gawk", "mawk")
    paths = harness.contents_paths()
    source = harness.made_once(
        f"shuffled-paths-{count}.txt",
        f"shuf {paths} | head -n {count * 733 // 1000} | "
        f"{{ tee {paths}.part; shuf -r {paths}.part; }} | head -n {count} | shuf; rm {paths}.part",
    )
    tools = {
        "bloomgate dedupe": f"{harness.COMMAND} dedupe",
        "bloomgate dedupe --threads 1": f"{harness.COMMAND} dedupe --threads 1",
        "huniq": str(peers.cargo_install("huniq")),
        "gawk": "LC_ALL=C gawk '!s[$0]++'",
        "mawk": "LC_ALL=C mawk '!s[$0]++'",
    }
    ours, theirs = (f"{tools[name]} <{source} | cksum" for name in ("bloomgate dedupe", "huniq"))
    if harness.output("sh", "-c", ours) != harness.output("sh", "-c", theirs):
        raise RuntimeError("dedupe and huniq disagree")

    costs = harness.compare({name: f"{tool} <{source}" for name, tool in tools.items()}, runs=3)
    table = harness.Table(
        f"Dedupe {count:,} shuffled paths", ["Tool", "Seconds", "Times ours", "Peak MiB"]
    )
    for name, cost in costs.items():
        table.add(
            name, cost.seconds, cost.seconds / costs["bloomgate dedupe"].seconds, cost.peak_mib
        )
    return table


def _anonymous_cost(script: str, lines: int) -> harness.Cost:
    """The system keeps no peak of anonymous memory, so this samples it."""
    start, peak_kib = time.perf_counter(), 0
    with (
        subprocess.Popen(f"exec {script}", shell=True, stdout=subprocess.PIPE) as process,
        subprocess.Popen(["wc", "-l"], stdin=process.stdout, stdout=subprocess.PIPE) as counter,
    ):
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().partition("RssAnon:")[2]
            peak_kib = max(peak_kib, int(status.split()[0]) if status else 0)
            time.sleep(0.01)
        if process.returncode != 0 or int(counter.communicate()[0]) != lines:
            raise RuntimeError(f"{script} did not print every line")
    return harness.Cost(time.perf_counter() - start, peak_kib / 1024)


def _under_a_cap(quick: bool) -> harness.Table:
    count, cap = (6_000_000, 32) if quick else (100_000_000, 256)
    source = harness.made_once("ids.txt", f"{harness.program('digest_lines.c')} ids {count}")
    try:
        ours = _anonymous_cost(f"{harness.COMMAND} dedupe --memory {cap}MiB {source}", count)
        theirs = _anonymous_cost(f"env LC_ALL=C sort -u -S {cap}M {source}", count)
    finally:
        source.unlink()
    table = harness.Table(
        f"Dedupe {count:,} distinct event IDs in {cap} MiB",
        ["Tool", "Seconds", "Times ours", "Peak anonymous MiB"],
        note="One run each.",
    )
    for name, cost in {"bloomgate dedupe": ours, "sort -u": theirs}.items():
        table.add(name, cost.seconds, cost.seconds / ours.seconds, cost.peak_mib)
    return table


def run(quick: bool) -> list[harness.Table]:
    return [_in_memory(quick), _under_a_cap(quick)]
