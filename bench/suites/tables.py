"""`cuckoo` and `static` beside their peers from crates.io."""

from bench import harness
from bench.harness import Table
from bench.suites.kinds import COLUMNS

# Both peers have 8-bit fingerprints and no choice of rate, so we ask for theirs, rounded down.
CONTESTS = [("cuckoo", "cuckoofilter", 0.022), ("static", "xorf", 0.00391)]
NOTE = (
    "One thread; 64-bit keys; lookups of absent keys. The x columns are the peer's time over ours. "
    "cuckoofilter has foldhash for its hasher. xorf is BinaryFuse8, and needs distinct keys; "
    "`static` takes a stream, and its time includes storing the keys and dropping repeats."
)


def compare(keys: int) -> Table:
    ours, theirs = harness.program("kinds.c"), harness.rust_program("tables")
    table = Table(f"Cuckoo and static, {keys:,} keys", COLUMNS)
    for kind, peer, rate in CONTESTS:
        own = [*map(float, harness.output(ours, kind, keys, rate).split())]
        other = [*map(float, harness.output(theirs, peer, keys).split())]
        table.add(kind, "bloomgate", *own, "", "")
        table.add(kind, peer, *other, other[0] / own[0], other[1] / own[1])
    return table


def run(quick: bool) -> list[Table]:
    # cuckoofilter rounds up to a power of two, and each of these sizes fills three quarters of it.
    tables = [compare(100_000), compare(6_400_000 if quick else 100_000_000)]
    tables[-1].note = NOTE
    return tables
