"""Single calls, concurrent adds and whole-filter work, beside fastbloom, libbloom and memcpy."""

from bench import harness
from bench.harness import Table
from tools import peers


def run(quick: bool) -> list[Table]:
    peers.apt("libbloom-dev")
    programs = harness.program("calls.c", "-lbloom"), harness.rust_program("calls")
    steps = ["add", "present", "absent"]
    single = Table(
        "One key a call: nanoseconds, and the multiple of ours",
        ["Keys", "Library", "Add", "Present", "Absent", "Bits a key", "Measured rate"],
    )
    shared = Table(
        "`concurrent` adds on two threads: nanoseconds, and fastbloom's multiple of ours",
        ["Keys", "fastbloom's atomic filter", "One key a call", "1,000 keys a call"],
    )
    works = ["union", "statistics", "verified-open"]
    whole = Table(
        "Whole-filter work, as a multiple of the speed of memcpy",
        ["Keys", "memcpy, GB/s", "Union", "Statistics", "Verified view"],
    )
    for keys, rounds in [(100_000, 41), (10_000_000, 1 if quick else 5)]:
        lines = "".join(harness.output(program, keys, rounds) for program in programs).splitlines()
        took = {name: float(value) for name, value in map(str.split, lines)}
        label = harness.short(keys)
        for name in ["bloomgate", "fastbloom", "libbloom"]:
            times = ((took[f"{name}/{step}"], took[f"bloomgate/{step}"]) for step in steps)
            cells = (f"{time:.1f} ({time / ours:.1f})" for time, ours in times)
            rate = f"{took[f'{name}/absent/rate']:.2%}"
            single.add(label, name, *cells, took[f"{name}/bits"], rate)
        peer = took["fastbloom/shared"]
        ours = took["bloomgate/shared"], took["bloomgate/shared-batches"]
        shared.add(label, peer, *(f"{time:.1f} ({peer / time:.1f})" for time in ours))
        whole.add(label, 1 / took["memcpy"], *(took["memcpy"] / took[work] for work in works))
    return [single, shared, whole]
