"""The command line on Debian's Contents lists, against `wc -l` as the floor; and its start-up."""

import contextlib
import json
import re
import shlex
import subprocess
from pathlib import Path

from bench import harness
from bench.harness import Table
from tools import peers

BLOOMGATE = shlex.quote(str(harness.COMMAND))


def peak_heap_mib(command: str) -> float:
    """Anonymous memory only, as the resident size also counts any file that is mapped."""
    peak = 0
    with subprocess.Popen(shlex.split(command), stdout=subprocess.DEVNULL) as process:
        status = Path(f"/proc/{process.pid}/status")
        while process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                peak = max([peak, *map(int, re.findall(r"RssAnon:\s*(\d+)", status.read_text()))])
    return peak / 1024


def contents(runs: int) -> Table:
    source = harness.contents_paths()
    target = harness.WORK / "contents.bgf"
    count = int(harness.output("wc", "-l", source).split()[0])
    paths, made = shlex.quote(str(source)), shlex.quote(str(target))
    commands = {
        "wc -l": f"wc -l {paths}",
        "build, sized by its input": f"{BLOOMGATE} build -o {made} {paths}",
        "build -n": f"{BLOOMGATE} build -n {count} -o {made} {paths}",
        "build -n, one thread": f"{BLOOMGATE} build -n {count} -o {made} --threads 1 {paths}",
        "check -c": f"{BLOOMGATE} check -c {made} {paths}",
        "check -c, one thread": f"{BLOOMGATE} check -c {made} --threads 1 {paths}",
        "check, printing every line": f"{BLOOMGATE} check {made} {paths}",
    }
    costs = harness.compare(commands, runs)
    table = Table(
        f"The command line on {count:,} paths ({source.stat().st_size / 1e6:.0f} MB)",
        ["Command", "Seconds", "Times wc -l", "Heap, MiB"],
    )
    for name, cost in costs.items():
        ratio = cost.seconds / costs["wc -l"].seconds
        table.add(name, cost.seconds, ratio, peak_heap_mib(commands[name]))

    probes = 1_000_000
    script = f"seq -f absent/%.0f {probes} | {BLOOMGATE} check -c {made}"
    rate = int(harness.output("bash", "-c", script)) / probes
    size = target.stat().st_size
    table.note = (
        f"The filter takes {size / 2**20:.1f} MiB, {8 * size / count:.1f} bits a key, and its "
        f"measured rate is {rate:.2%}. Each build includes a durable save."
    )
    return table


def start_up() -> Table:
    peers.apt("hyperfine")
    small, report = harness.WORK / "small.bgf", harness.WORK / "start-up.json"
    made = shlex.quote(str(small))
    harness.output("bash", "-c", f"seq 1000 | {BLOOMGATE} build -o {made}")
    commands = {"true": "true", "check -q -e KEY": f"{BLOOMGATE} check -q {made} -e 7"}
    options = ["--shell=none", "--style=none", "--warmup=20", "--runs=300", "--export-json", report]
    harness.output("hyperfine", *options, *commands.values())
    table = Table("Start-up, for one lookup in a small filter", ["Command", "Milliseconds"])
    for name, result in zip(commands, json.loads(report.read_text())["results"], strict=True):
        table.add(name, 1000 * result["median"])
    return table


def run(quick: bool) -> list[Table]:
    return [contents(runs=3 if quick else 11), start_up()]
