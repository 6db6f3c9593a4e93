"""Guava's and DCSO's formats, beside Guava and DCSO's command. Both sides must write one file."""

import filecmp
import random
import shlex
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench import harness
from bench.harness import Table
from tools import peers

RATE = 0.01
RUNS = 3


@dataclass
class Job:
    count: int
    members: Path
    probes: Path
    ours: Path
    theirs: Path

    def note(self, hits: float) -> str:
        if not filecmp.cmp(self.ours, self.theirs, shallow=False):
            raise RuntimeError("our filter differs from the peer's")
        bits = 8 * self.ours.stat().st_size / self.count
        return f"The files are identical: {bits:.2f} bits a key, {hits / self.count:.3%} measured."


def write_urls(path: Path, count: int, section: str) -> None:
    """Distinct URLs of about 50 bytes, whose lengths vary."""
    script = f"""BEGIN {{
        srand({random.randrange(2**31)})
        for (i = 0; i < {count}; i++)
            printf "https://www.site%d.example/{section}/%s-%d\\n", rand() * 1e5,
                substr("archive/2019/articles/", 1, rand() * 22), i
    }}"""
    with path.open("wb") as file:
        subprocess.run(["awk", script], stdout=file, check=True)


def beside_guava(job: Job) -> Table:
    source = harness.ROOT / "bench" / "programs" / "GuavaBench.java"
    java = ["java", "-Xms3g", "-Xmx3g", "-XX:+UseParallelGC", "-XX:+UseTransparentHugePages"]
    programs = {
        job.theirs: [*java, "-cp", peers.maven("com.google.guava:guava:33.4.8-jre"), str(source)],
        job.ours: [str(harness.program("guava.c"))],
    }
    runs: dict[Path, list[list[float]]] = {path: [] for path in programs}
    for _ in range(RUNS):
        for path, program in programs.items():
            figures = harness.output(*program, job.members, job.probes, RATE, path)
            runs[path].append([*map(float, figures.split())])
    theirs, ours = ([*map(statistics.median, zip(*runs[path], strict=True))] for path in programs)

    table = Table(
        f"Guava's format, {job.count:,} URLs in memory, one thread (ns a key)",
        ["Operation", "Guava", "bloomgate", "Times faster"],
        note=job.note(ours[2]),
    )
    for column, operation in enumerate(["add", "look up absent keys"]):
        table.add(operation, theirs[column], ours[column], theirs[column] / ours[column])
    return table


def beside_dcso(job: Job) -> Table:
    peers.apt("golang-github-dcso-bloom-cli")
    command, members, probes, ours, theirs = (
        shlex.quote(str(path))
        for path in (harness.COMMAND, job.members, job.probes, job.ours, job.theirs)
    )
    size = f"-n {job.count} -p {RATE}"
    operations = {
        "build": (
            f"bloom create {size} {theirs} < {members}",
            f"{command} build --format dcso {size} -o {ours} {members}",
        ),
        "check absent keys": (
            f"bloom check {theirs} < {probes}",
            f"{command} check {ours} {probes}",
        ),
    }
    table = Table(
        f"DCSO's format, {job.count:,} URLs from a file (seconds)",
        ["Operation", "bloom", "One thread", "Times faster", "All threads", "Times faster"],
    )
    for operation, (peer, script) in operations.items():
        scripts = {"peer": peer, "one": f"{script} --threads 1", "all": script}
        base, one, every = (cost.seconds for cost in harness.compare(scripts, RUNS).values())
        table.add(operation, base, one, base / one, every, base / every)
    table.note = job.note(int(harness.output(harness.COMMAND, "check", "-c", job.ours, job.probes)))
    return table


def run(quick: bool) -> list[Table]:
    with tempfile.TemporaryDirectory(dir=harness.WORK) as folder:
        paths = (Path(folder, name) for name in ("members", "probes", "ours", "theirs"))
        job = Job(1_000_000 if quick else 10_000_000, *paths)
        write_urls(job.members, job.count, "in")
        write_urls(job.probes, job.count, "out")
        return [beside_guava(job), beside_dcso(job)]
