"""`scalable`, `counting`, `window` and `count-min` beside their peers from crates.io."""

from bench import harness
from bench.harness import Table

RATE = 0.01
COLUMNS = ["Kind", "Library", "Add ns", "Lookup ns", "Error", "Bits a key", "Add x", "Lookup x"]
NOTE = (
    "One thread; 64-bit keys; lookups of absent keys. The x columns are the peer's time over ours. "
    "`window` holds both generations full, beside two fastbloom filters that take turns. "
    "Each sketch's bound is 10 counts, and its error is the share of counts that pass it."
)

# A kind, its peers, and the rate and any capacity that all of them get.
Contest = tuple[str, list[str], list[float]]


def contests(keys: int) -> list[Contest]:
    return [
        ("scalable", ["growable-bloom-filter"], [RATE]),
        ("counting", ["fastbloom-rs", "bloom"], [RATE]),
        ("window", ["fastbloom"], [RATE, keys // 2 + 1]),
        ("count-min", ["cmsketch", "count-min-sketch"], [10 / keys]),
    ]


def compare(title: str, keys: int, cases: list[Contest]) -> Table:
    ours, theirs = harness.program("kinds.c"), harness.rust_program("kinds")
    table = Table(title, COLUMNS)
    for kind, peers, sizes in cases:
        own = [*map(float, harness.output(ours, kind, keys, *sizes).split())]
        table.add(kind, "bloomgate", *own, "", "")
        for peer in peers:
            other = [*map(float, harness.output(theirs, peer, keys, *sizes).split())]
            table.add(kind, peer, *other, other[0] / own[0], other[1] / own[1])
    return table


def run(quick: bool) -> list[Table]:
    sizes = [100_000, 10_000_000 if quick else 100_000_000]
    tables = [compare(f"Other kinds, {keys:,} keys", keys, contests(keys)) for keys in sizes]
    tables[-1].note = NOTE
    growing: list[Contest] = [("scalable", ["growable-bloom-filter"], [RATE, 100])]
    return [*tables, compare("Grown from 100 to 1,000,000 keys", 1_000_000, growing)]
