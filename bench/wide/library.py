"""Every operation of every kind, in a batch and one key a call."""

from bloomgate import KINDS

from bench import harness
from bench.harness import Table

OPERATIONS = ["hash", "add", "lookup", "test-and-add", "count", "remove"]
MOST_IN_SKETCH = 10_000_000


def operations(keys: int) -> Table:
    program = harness.program("operations.c")
    table = Table(f"Each kind at {keys:,} keys: ns a key, batch / single", ["Kind", *OPERATIONS])
    for kind in KINDS:
        held = min(keys, MOST_IN_SKETCH) if kind == "count-min" else keys
        lines = map(str.split, harness.output(program, kind, held).splitlines())
        cells = {name: f"{float(many):.1f} / {float(one):.0f}" for name, many, one in lines}
        table.add(kind, *(cells.get(name, "") for name in OPERATIONS))
    return table


def run(quick: bool) -> list[Table]:
    tables = [operations(keys) for keys in (100_000, 2_000_000 if quick else 100_000_000)]
    tables[-1].note = (
        "One thread, a rate of 1%, keys of 16 bytes. Hashing alone is the floor. "
        "Lookups are of keys that are present, and a `static` add includes the build. "
        f"`count-min` has at most {MOST_IN_SKETCH:,} keys, since it takes 40 bytes for each."
    )
    return tables
