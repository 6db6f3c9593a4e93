"""The command line: each command, input format and key type, and inputs of odd shapes."""

import contextlib
import os
import shlex
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench import harness
from bench.harness import Table
from tools import peers

B = shlex.quote(str(harness.COMMAND))
SECONDS_A_ROW = 0.4  # a quicker command is repeated

# What awk prints for line number i. r is a number below 2^31 that looks random and never repeats.
EMAIL = '"user%d@example.org", r'
WORDS = "r, r * 3 % 2^31, r * 5 % 2^31, r * 7 % 2^31"
TYPED_LINES = {
    "text": ("text", '" User%d@Example.org", r'),
    "int32": ("int32", '"%d", r'),
    "int64": ("int64", '"%d%08d", r, i'),
    "hex": ("hex", f'"%08x%08x%08x%08x", {WORDS}'),
    "utf16": ("utf16", EMAIL),
    "sha1": ("sha1", f'"%08X%08X%08X%08X%08X:7", {WORDS}, i'),
    "ntlm": ("ntlm", f'"%08X%08X%08X%08X:7", {WORDS}'),
    "domain": ("domain", '"www.site%d.example", r'),
    "domain, 20 labels": ("domain", f'"{"a.bc." * 9}site%d.example", r'),
    "domain, international": ("domain", '"bücher%d.example", r'),
    "url": ("url", '"https://www.site%d.example/news/%d?page=2", r, i'),
}
PACKERS = {
    "gzip": ("gzip -1", "gzip -dcf"),
    "zstd": ("zstd -q", "zstd -dcf"),
    "xz": ("xz -0 -T0", "xz -dcf -T1"),
    "zip": ("zip -q -1", "unzip -p"),
}


class Time(NamedTuple):
    wall: float
    cpu: float


def time_once(script: str) -> Time:
    """Without the shell and the `time` of harness.cost, which would swamp a short command."""
    words = ["sh", "-c", script] if set("|<>*") & set(script) else shlex.split(script)
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(words[0], words, os.environ, file_actions=quiet), 0)
    if status:
        raise ChildProcessError(script)
    return Time(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)


def timed(script: str, before: str = "true") -> Time:
    runs: list[Time] = []
    while len(runs) < 9 and sum(run.wall for run in runs) < SECONDS_A_ROW:
        time_once(before)
        runs.append(time_once(script))
    return Time(*map(median, zip(*runs, strict=True)))


def made(name: str, script: str) -> str:
    """A short name, in the current folder, for an input that is kept between runs."""
    link = Path(name)
    if not link.exists():
        link.symlink_to(harness.made_once(f"wide-{name}", script))
    return name


def lines(name: str, count: int, line: str) -> str:
    loop = f"for (i = 1; i <= {count}; i++) {{ r = i * 48271 % 2147483647; printf {line}; print }}"
    return made(f"{name}-{count}", f"mawk {shlex.quote(f'BEGIN {{ {loop} }}')}")


def command_times(count: int, exact_count: int) -> dict[str, list[Time]]:
    """For a file, and then for a pipe."""
    keys, fewer = (made(f"numbers-{n}", f"seq {n}") for n in (count, exact_count))
    empty = f"{B} build -o f -n {count} /dev/null"
    counting = f"{B} build -o c --kind counting"
    rows = {
        "wc -l": ("wc -l", keys),
        "build": (f"{B} build -o f", keys),
        "add": (f"{B} add f", keys, empty),
        "build -n": (f"{B} build -o f -n {count}", keys),
        "check -c": (f"{B} check -c f", keys),
        "check": (f"{B} check f", keys),
        "build --kind static *": (f"{B} build -o s --kind static", fewer),
        "remove *": (f"{B} remove c", fewer, f"{counting} -n {exact_count} {fewer}"),
        "build --kind counting *": (counting, fewer),
        "count *": (f"{B} count c", fewer),
        "check --confirm *": (f"{B} check s --confirm {fewer}", fewer),
        "dedupe *": (f"{B} dedupe", fewer),
        "dedupe --approximate *": (f"{B} dedupe --approximate", fewer),
    }
    times = {
        name: [timed(each, *before) for each in (f"{command} {path}", f"cat {path} | {command}")]
        for name, (command, path, *before) in rows.items()
    }
    whole = {
        "cat FILTER": "cat f",
        "info": f"{B} info f",
        "merge": f"{B} merge -o m f f",
        "plan": f"{B} plan -n {count}",
    }
    return times | {name: [timed(command)] for name, command in whole.items()}


def each_command(count: int) -> Table:
    small, large = command_times(10, 10), command_times(count, count // 10)
    table = Table(
        f"Each command, on 10 and on {count:,} short keys",
        ["Command", "10 keys, ms", "File, s", "CPU, s", "Pipe, s"],
        note=f"* On {count // 10:,} keys. `wc -l` and `cat` are the floors.",
    )
    for name, (file, *pipe) in large.items():
        table.add(name, 1000 * small[name][0].wall, *file, pipe[0].wall if pipe else "")
    return table


def input_formats(count: int) -> Table:
    plain = lines("emails", count, EMAIL)
    csv = lines("csv", count, '"%d,user%d@example.org,\\"Doe, J\\"", i, r')
    json = lines("json", count, r'"{\"id\": %d, \"to\": \"user%d@example.org\"}", i, r')
    utf16 = made(f"utf16-{count}", f"iconv -t utf-16 {plain}")
    rows = {
        "plain": (plain, "", "wc -l"),
        "CRLF": (made(f"crlf-{count}", rf"sed 's/$/\r/' {plain}"), "", "wc -l"),
        "-z": (made(f"nul-{count}", rf"tr '\n' '\0' < {plain}"), "-z", "wc -l"),
        "CSV": (csv, "--column 2", "cut -d, -f2"),
        "JSON Lines": (json, "--field to", "cut -d: -f3"),
        "UTF-16": (utf16, "", "iconv -f utf-16 -t utf-8"),
    } | {
        name: (made(f"emails-{count}.{name}", f"{pack} < {plain} | cat"), "", unpack)
        for name, (pack, unpack) in PACKERS.items()
    }
    time_once(f"{B} build -o f -n {count} {plain}")
    table = Table(
        f"Each input format: `check -c` on {count:,} keys",
        ["Format", "File, s", "CPU, s", "Pipe, s", "Floor", "Its s", "Times the floor"],
    )
    for name, (path, options, floor) in rows.items():
        check = f"{B} check -c f {options}"
        file, pipe = timed(f"{check} {path}"), timed(f"cat {path} | {check}")
        least = timed(f"{floor} {path}").wall
        table.add(name, *file, pipe.wall, f"`{floor}`", least, file.wall / least)
    return table


def key_types(count: int) -> Table:
    table = Table(
        f"Each key type: CPU ns a line, on {count:,} lines",
        ["Key type", "build -n", "as `bytes`", "check -c", "as `bytes`"],
        note="A `domain` lookup tries each parent too, and a `url` lookup up to 30 expressions.",
    )
    for number, (name, (key_type, line)) in enumerate(TYPED_LINES.items()):
        path = lines(f"typed{number}", count, line)
        builds, checks = [], []
        for keys in (key_type, "bytes"):
            builds.append(timed(f"{B} build -o f -n {count} --keys {keys} --threads 1 {path}"))
            checks.append(timed(f"{B} check -c f --threads 1 {path}"))
        table.add(name, *(each.cpu * 1e9 / count for each in builds + checks))
    return table


def odd_inputs(count: int) -> Table:
    plain, files = lines("emails", count, EMAIL), count // 1000
    time_once(f"head -n {10 * files} {plain} | split -l 10 -a 4 - part-")
    long_lines = f"tr -d '\\n' < {plain} | fold -b -w"
    inputs = {
        "ordinary lines": plain,
        "sorted": made(f"sorted-{count}", f"LC_ALL=C sort {plain}"),
        "one line, repeated": lines("repeats", count, '"user@example.org"'),
        "lines of one byte": lines("letters", count, '"%c", 97 + r % 26'),
        "lines of 1 kB": made(f"long-{count}", f"{long_lines} 1000"),
        "lines of 50 MB": made(f"huge-{count}", f"{long_lines} 50000000"),
        f"{files:,} files of 10 lines": "part-*",
    }
    commands = {
        "wc -l": "wc -l",
        "build": f"{B} build -o f",
        "check": f"{B} check f",
        "dedupe": f"{B} dedupe",
    }
    table = Table(
        "Inputs of odd shapes: seconds",
        ["Input", *commands],
        note=f"The first four have {count:,} lines; the long lines have the first one's bytes.",
    )
    for name, path in inputs.items():
        table.add(name, *(timed(f"{command} {path}").wall for command in commands.values()))
    return table


def run(quick: bool) -> list[Table]:
    peers.apt("mawk", "zstd", "xz-utils", "zip", "unzip")
    count = 1_000_000 if quick else 100_000_000
    with tempfile.TemporaryDirectory(dir=harness.WORK) as folder, contextlib.chdir(folder):
        return [
            each_command(count),
            input_formats(count // 10),
            key_types(100_000 if quick else 500_000),
            odd_inputs(count // 10),
        ]
