"""index and find beside ripgrep, on a folder of logs."""

import random
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from bench import harness
from tools import peers

PATTERN = r"trace=(\S+)"
FILE_BYTES = 1_500_000


def _log(rng: random.Random, number: int) -> str:
    """Each request has a trace of its own, and writes one to five lines."""
    lines: list[str] = []
    size = 0
    while size < FILE_BYTES:
        trace, user = f"{rng.getrandbits(64):016x}", rng.randrange(10**6)
        for step in range(rng.randint(1, 5)):
            second, rest = divmod(len(lines) * 7, 1000)
            lines.append(
                f"2026-03-{number % 28 + 1:02}T10:{second // 60:02}:{second % 60:02}.{rest:03}Z "
                f"INFO api-{number % 16} trace={trace} user={user} step={step} status=200\n"
            )
            size += len(lines[-1])
    return "".join(lines)


def _folders(count: int) -> tuple[Path, Path]:
    plain, packed = (harness.WORK / f"{name}-{count}" for name in ("logs", "gzipped-logs"))
    if not packed.exists():
        plain.mkdir(exist_ok=True)
        for number in range(count):
            (plain / f"{number:03}.log").write_text(_log(random.Random(number), number))
        draft = shutil.copytree(plain, harness.WORK / "logs.draft", dirs_exist_ok=True)
        subprocess.run(["gzip", "-rf", draft], check=True)
        draft.rename(packed)
    return plain, packed


def _seconds(command: list[object]) -> float:
    """With no shell, whose start would be much of a find. A pipe takes the output, because ripgrep
    may do less for /dev/null."""
    start = time.perf_counter()
    with subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE, bufsize=0) as process:
        while process.stdout and process.stdout.read(1 << 20):
            pass
    if process.returncode != 0:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start


def _indexing(folder: Path, runs: int) -> harness.Table:
    table = harness.Table(
        f"Index {len(list(folder.iterdir()))} logs of 1.5 MB",
        ["Keys", "index, s", "rg -o, s", "Times ripgrep's", "Bytes a distinct key", "Again, s"],
    )
    index = harness.WORK / "timed.bgi"
    for name, pattern in {"Lines": None, "One pattern": PATTERN}.items():
        options = ["--match", pattern] if pattern else []
        ours: list[object] = [harness.COMMAND, "index", "-o", index, *options, folder]
        rounds = []
        for _ in range(runs):
            index.unlink(missing_ok=True)
            rounds.append((_seconds(ours), _seconds(["rg", "-oI", pattern or ".+", folder])))
        first, ripgrep = map(statistics.median, zip(*rounds, strict=True))
        keys = sum(
            harness.output(harness.COMMAND, "dedupe", *options, path).count("\n")
            for path in folder.iterdir()
        )
        table.add(
            name, first, ripgrep, first / ripgrep, index.stat().st_size / keys, _seconds(ours)
        )
    return table


def _finding(plain: Path, packed: Path, runs: int) -> harness.Table:
    table = harness.Table(
        "Print the lines of one trace",
        ["Files", "find --confirm, ms", "ripgrep, ms", "Times faster"],
        note="Each run asks for another trace, so false positives count at their true rate.",
    )
    logs = random.Random(0).sample(sorted(plain.iterdir()), runs)
    traces = [log.read_text().rpartition("trace=")[2][:16] for log in logs]
    for name, (folder, flags) in {"Plain": (plain, "-F"), "Gzipped": (packed, "-Fz")}.items():
        index = folder.with_suffix(".bgi")
        harness.output(harness.COMMAND, "index", "-o", index, "--match", PATTERN, folder)
        ours: list[object] = [harness.COMMAND, "find", index, "--confirm", "-e"]
        theirs: list[object] = ["rg", flags, folder, "-e"]
        if harness.output(*ours, traces[0]) != harness.output(*theirs, traces[0]):
            raise RuntimeError("find and ripgrep disagree")
        found = statistics.mean(_seconds([*ours, trace]) for trace in traces)
        ripgrep = statistics.median(_seconds([*theirs, trace]) for trace in traces[:3])
        table.add(name, found * 1000, ripgrep * 1000, ripgrep / found)
    return table


def run(quick: bool) -> list[harness.Table]:
    peers.apt("ripgrep")
    plain, packed = _folders(40 if quick else 400)
    return [_indexing(plain, runs=3), _finding(plain, packed, runs=30)]
