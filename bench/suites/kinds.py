"""`scalable`, `counting`, `window` and `count-min` beside their peers from crates.io."""

from pathlib import Path

from bloomgate import plan

from bench import harness
from bench.harness import Table

RATE = 0.01
COLUMNS = ["Kind", "Library", "Add ns", "Lookup ns", "Error", "Bits a key", "Add x", "Lookup x"]
NOTE = (
    "One thread; 64-bit keys; lookups of absent keys. The x columns are the peer's time over that "
    "of our slower row. Keeping a key in one cache line costs space, so no setting matches both a "
    "peer's space and its error: one row of ours asks for the same rate, and one for no more bits. "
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


def figures(program: Path, *arguments: object) -> list[float]:
    return [*map(float, harness.output(program, *arguments).split())]


def compare(title: str, keys: int, cases: list[Contest], match_space: bool = True) -> Table:
    ours, theirs = harness.program("kinds.c"), harness.rust_program("kinds")
    table = Table(title, COLUMNS)
    for kind, peers, (rate, *capacity) in cases:
        own = {"bloomgate": figures(ours, kind, keys, rate, *capacity)}
        others = {peer: figures(theirs, peer, keys, rate, *capacity) for peer in peers}
        if match_space and kind != "count-min":
            memory = int(min(bits for *_, bits in others.values()) * keys / 8)
            rate_in_it = plan(*capacity or [keys], kind=kind, memory=memory).fp_rate
            own["bloomgate, same space"] = figures(ours, kind, keys, rate_in_it, *capacity)
        add, lookup, *_ = map(max, zip(*own.values(), strict=True))
        for name, row in own.items():
            table.add(kind, name, *row, "", "")
        for name, row in others.items():
            table.add(kind, name, *row, row[0] / add, row[1] / lookup)
    return table


def run(quick: bool) -> list[Table]:
    sizes = [100_000, 10_000_000 if quick else 100_000_000]
    tables = [compare(f"Other kinds, {keys:,} keys", keys, contests(keys)) for keys in sizes]
    tables[-1].note = NOTE
    growing: list[Contest] = [("scalable", ["growable-bloom-filter"], [RATE, 100])]
    grown = compare("Grown from 100 to 1,000,000 keys", 1_000_000, growing, match_space=False)
    grown.note = "Both were asked for 1%."
    return [*tables, grown]
