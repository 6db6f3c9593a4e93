"""What the benchmark suites share: building programs, timing commands, inputs and tables."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from tools import peers

ROOT = peers.ROOT
BUILD = Path(os.environ.get("BLOOMGATE_BUILD", ROOT / "build" / "release"))
COMMAND = BUILD / "cli" / "bloomgate"
WORK = Path(os.environ.get("BLOOMGATE_BENCH_WORK", ROOT / "build" / "bench"))
WORK.mkdir(parents=True, exist_ok=True)


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[object]] = field(default_factory=list)
    note: str = ""

    def add(self, *cells: object) -> None:
        self.rows.append(list(cells))

    def markdown(self) -> str:
        rows = [self.columns, *([_show(cell) for cell in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        lines = ("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
        return "\n".join([f"### {self.title}", "", *lines, "", self.note]).rstrip() + "\n"


def _show(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:.3g}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)


def short(count: int) -> str:
    return f"{count // 1_000_000}M" if count >= 1_000_000 else f"{count // 1000}K"


def program(name: str, *flags: str) -> Path:
    """Builds bench/programs/NAME (.c or .cpp) for this CPU, against the shared library."""
    source = ROOT / "bench" / "programs" / name
    binary = WORK / source.stem
    compiler = ["c++", "-std=c++20"] if source.suffix == ".cpp" else ["cc", "-D_GNU_SOURCE"]
    library = [f"-L{BUILD}/src", f"-Wl,-rpath,{BUILD}/src", "-lbloomgate", "-lm", "-pthread"]
    tuning = ["-O3", "-march=native", "-DNDEBUG", "-fno-plt", f"-I{ROOT}/include"]
    subprocess.run([*compiler, *tuning, source, "-o", binary, *flags, *library], check=True)
    return binary


def rust_program(name: str) -> Path:
    """Builds bench/rust/NAME for this CPU. Its binary has the same name."""
    target = peers.CACHE / "rust"
    environment = os.environ | {"RUSTFLAGS": "-Ctarget-cpu=native", "CARGO_TARGET_DIR": str(target)}
    folder = ROOT / "bench" / "rust" / name
    subprocess.run(["cargo", "build", "-q", "--release"], cwd=folder, env=environment, check=True)
    return target / "release" / name


def output(*command: object) -> str:
    return subprocess.run(
        [*map(str, command)], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


@dataclass
class Cost:
    seconds: float
    peak_mib: float  # resident, in the largest process


def cost(script: str) -> Cost:
    """Runs a shell command once, dropping its output."""
    with tempfile.NamedTemporaryFile("r") as report:
        command = ["time", "-f%M", "-o", report.name, "bash", "-o", "pipefail", "-c", script]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return Cost(time.perf_counter() - start, int(report.read()) / 1024)


def compare(scripts: dict[str, str], runs: int = 5) -> dict[str, Cost]:
    """The median cost of each shell command. They take turns, so that drift hits all alike."""
    rounds = [{name: cost(script) for name, script in scripts.items()} for _ in range(runs)]
    return {
        name: Cost(
            statistics.median(costs[name].seconds for costs in rounds),
            max(costs[name].peak_mib for costs in rounds),
        )
        for name in scripts
    }


def made_once(name: str, script: str) -> Path:
    """A file that holds the output of a shell command."""
    path = WORK / name
    if not path.exists():
        draft = path.with_suffix(".draft")
        with draft.open("wb") as file:
            subprocess.run(["bash", "-c", script], check=True, stdout=file)
        draft.rename(path)
    return path


def contents_paths() -> Path:
    """The path of every file in Debian, one a line."""
    peers.apt("apt-file")
    lists = "/var/lib/apt/lists/*Contents-*"
    return made_once(
        "contents.txt",
        f"ls {lists} >/dev/null 2>&1 || apt-file update >&2;"
        f"/usr/lib/apt/apt-helper cat-file {lists} | LC_ALL=C sed -E 's/[ \\t]+[^ \\t]+$//'",
    )
