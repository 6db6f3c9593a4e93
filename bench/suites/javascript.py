"""The npm package in Node, beside its peers; its download; and patches between two lists."""

import gzip
import json
import subprocess

from bench import harness
from bench.harness import COMMAND, ROOT, WORK, Table
from tools import peers

PACKAGE = ROOT / "build" / "js"
PEERS = ["bloomfilter", "@mcrowe/minibloom", "bloom-filters"]
WORKS = {"single": "One URL a call", "strings": "An array of URLs", "integers": "A Uint32Array"}


def timed(name: str, keys: int) -> dict[str, dict[str, float]]:
    entry = PACKAGE / "node.js"
    if name in PEERS:
        folder = peers.npm(name) / name
        manifest = json.loads((folder / "package.json").read_text())
        entry = folder / manifest.get("main", "bloomfilter.js")
    return json.loads(harness.output("node", ROOT / "bench/js/calls.mjs", name, entry, keys))


def calls(keys: int, names: list[str]) -> Table:
    table = Table(
        f"Node {harness.output('node', '--version').strip()}, {keys:,} keys at a rate of 1%",
        ["Keys", "Call", "bloomgate", *names, "x fastest", "Measured rates"],
        note="Nanoseconds a key. The peers have no batch calls, and take integers as strings.",
    )
    results = [timed(name, keys) for name in ["bloomgate", *names]]
    for work, title in WORKS.items():
        rates = ", ".join(f"{result[work]['rate']:.2%}" for result in results)
        for call in ["add", "has"]:
            own, *others = (float(result[work][call]) for result in results)
            table.add(title, call, own, *others, min(others) / own, rates)
    return table


def download() -> Table:
    scripts = [path.read_bytes() for path in PACKAGE.glob("*.js")]
    table = Table("The whole package", ["Bytes", "Each file gzipped"])
    table.add(sum(map(len, scripts)), sum(len(gzip.compress(script)) for script in scripts))
    return table


def patches(names: int = 300_000, changed: int = 100) -> Table:
    table = Table(
        f"A list of {names:,} domains, after {changed} are dropped and {changed} are new",
        ["Kind", "File bytes", "Bytes of zstd --patch-from"],
    )
    old, new, patch = WORK / "old.bgf", WORK / "new.bgf", WORK / "patch.zst"
    for kind, size in [("bloom", f"-n {names * 11 // 10}"), ("static", "")]:
        for path, first in [(old, 1), (new, 1 + changed)]:
            lines = f"seq -f 'site%.0f.example' {first} {first + names - 1}"
            harness.cost(
                f"{lines} | {COMMAND} build --force -o {path} --keys domain --kind {kind} {size}"
            )
        harness.cost(f"zstd -qf -19 --patch-from={old} {new} -o {patch} 2>/dev/null")
        table.add(kind, new.stat().st_size, patch.stat().st_size)
    return table


def run(quick: bool) -> list[Table]:
    subprocess.run([ROOT / "dev", "js"], check=True, stdout=subprocess.DEVNULL)
    large = [] if quick else [calls(2_000_000, PEERS[:2])]
    return [calls(100_000, PEERS), *large, download(), patches()]
