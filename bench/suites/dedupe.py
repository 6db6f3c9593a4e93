"""dedupe beside the tools that people use for it: in memory, counting, and under a cap.

$BLOOMGATE_BASELINE may name another release's command, to compare with."""

import os
import shutil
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


def _urls(count: int, choices: int) -> Path:
    return harness.made_once(
        f"urls-{count}-of-{choices}.txt",
        f"shuf -r -i 1-{choices} -n {count} | sed 's|^|https://shop.example.org/catalogue/item/|'",
    )


def _counting(quick: bool) -> harness.Table:
    count = 1_000_000 if quick else 10_000_000
    tools = {
        "bloomgate dedupe -c": f"{harness.COMMAND} dedupe -c",
        "huniq -c": f"{peers.cargo_install('huniq')} -c",
        "sort, uniq -c": "(export LC_ALL=C; sort | uniq -c)",
    }
    table = harness.Table(
        f"Count {count:,} URLs",
        ["Drawn from", "Tool", "Seconds", "Times ours", "Peak MiB"],
        note="Targets: 10 times sort, and twice huniq.",
    )
    for choices in (count * 3 // 2, count // 10):
        scripts = {name: f"{tool} <{_urls(count, choices)}" for name, tool in tools.items()}
        costs = harness.compare(scripts, runs=3)
        ours = costs["bloomgate dedupe -c"].seconds
        for name, cost in costs.items():
            table.add(choices, name, cost.seconds, cost.seconds / ours, cost.peak_mib)
    return table


def _beside_baseline(quick: bool, baseline: str) -> harness.Table:
    count = 1_000_000 if quick else 10_000_000
    source, states = _urls(count, count * 3 // 2), harness.WORK / "states"
    work = {
        "In memory": "{command} dedupe",
        "Under 32 MiB": "{command} dedupe --memory 32MiB",
        "Into a new state": "rm -rf {state}; {command} dedupe --state {state}",
        "Again, all repeats": "{command} dedupe --state {state}",
    }
    table = harness.Table(
        f"Dedupe {count:,} URLs, beside {baseline}", ["Work", "Seconds", "Baseline", "Times ours"]
    )
    states.mkdir(exist_ok=True)
    for name, script in work.items():
        scripts = {
            which: f"{script.format(command=command, state=states / which)} {source}"
            for which, command in [("ours", harness.COMMAND), ("baseline", baseline)]
        }
        ours, theirs = (cost.seconds for cost in harness.compare(scripts, runs=3).values())
        table.add(name, ours, theirs, theirs / ours)
    shutil.rmtree(states)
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
    tables = [_in_memory(quick), _counting(quick), _under_a_cap(quick)]
    if baseline := os.getenv("BLOOMGATE_BASELINE"):
        tables.append(_beside_baseline(quick, baseline))
    return tables
