"""Batches of `bloom`, `split-block` and `classic`, beside Boost.Bloom's fastest layouts."""

import json
import statistics
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bench import charts, harness
from bench.harness import Table
from tools import peers

STEPS = {"add": "Add", "absent": "Absent", "half": "Half present"}
WHOLE, SINGLE, SMALL = 0, 1, (16, 100, 1000)
RATES = (0.01, 0.0001)
ALL_CORES = "bloomgate on all cores"


@dataclass
class Race:
    keys: int
    rate: float
    form: str
    results: list[dict]

    @property
    def label(self) -> list[str]:
        return [harness.short(self.keys), f"{self.rate * 100:g}%", self.form]

    def ours(self, batch: int, name: str = "bloomgate") -> dict:
        return next(r for r in self.results if r["batch"] == batch and r["name"] == name)

    def boost(self, batch: int, step: str) -> dict:
        layouts = (r for r in self.results if r["batch"] == batch and "bloomgate" not in r["name"])
        return min(layouts, key=lambda result: result[step])

    def ratio(self, batch: int, step: str) -> float:
        return self.boost(batch, step)[step] / self.ours(batch)[step]

    def cell(self, batch: int, step: str) -> str:
        ours, boost = self.ours(batch)[step], self.boost(batch, step)[step]
        return f"{ours:.2f} / {boost:.2f} = **{boost / ours:.2f}**"


@cache
def program(avx2_only: bool) -> Path:
    boost = peers.conda("libboost-headers>=1.90")
    flags = [f"-isystem{boost}/include", *["-march=x86-64-v3"] * avx2_only]
    return harness.program("grid.cpp", *flags).rename(harness.WORK / f"grid-{avx2_only:d}")


def race(kind: str, keys: int, rate: float, form: str, *batches: int, avx2: bool = False) -> Race:
    rounds = 41 if keys < 1_000_000 else 3
    command = ["env", *["BLOOMGATE_KERNEL=avx2"] * avx2, program(avx2)]
    lines = harness.output(*command, kind, keys, rate, form, rounds, *batches).splitlines()
    return Race(keys, rate, form, [json.loads(line) for line in lines])


def summary(ratios: list[float]) -> str:
    lost = sum(ratio < 1 for ratio in ratios)
    return (
        f"Geometric mean {statistics.geometric_mean(ratios):.2f}; lowest {min(ratios):.2f}; "
        f"{lost} of {len(ratios)} cells under 1."
    )


def against_boost(title: str, races: list[Race], batch: int) -> Table:
    table = Table(title, ["Keys", "Rate", "Form", *STEPS.values(), "Bits a key", "Measured rate"])
    for one in races:
        pair = one.ours(batch), one.boost(batch, "absent")
        table.add(
            *one.label,
            *(one.cell(batch, step) for step in STEPS),
            " / ".join(f"{result['bits']:.1f}" for result in pair),
            " / ".join(f"{result['rate'] * 100:.3g}%" for result in pair),
        )
    table.note = summary([one.ratio(batch, step) for one in races for step in STEPS])
    return table


def both_cores(races: list[Race]) -> Table:
    table = Table("All cores, as a multiple of one", ["Keys", "Rate", "Form", *STEPS.values()])
    for one in races:
        alone, together = one.ours(WHOLE), one.ours(WHOLE, ALL_CORES)
        table.add(*one.label, *(alone[step] / together[step] for step in STEPS))
    return table


def small_batches(races: list[Race]) -> Table:
    columns = [f"{size:,} a call" for size in SMALL]
    table = Table("Small batches: add, absent, half present", ["Keys", "Rate", "Form", *columns])
    for one in races:
        cells = (", ".join(f"{one.ratio(size, step):.2f}" for step in STEPS) for size in SMALL)
        table.add(*one.label, *cells)
    table.note = summary([r.ratio(size, step) for r in races for size in SMALL for step in STEPS])
    return table


def run(quick: bool) -> list[Table]:
    sizes = [100_000, 10_000_000] + ([] if quick else [200_000_000])
    cells = [(n, rate, form) for form in ("integers", "strings") for n in sizes for rate in RATES]
    races = [race("bloom", *cell, *SMALL) for cell in cells]
    charts.speed_chart(
        harness.WORK / "speed.svg",
        {
            "{2}, {0} at {1}".format(*one.label): [one.ratio(WHOLE, step) for step in STEPS]
            for one in races
        },
        [*STEPS.values()],
    )
    has_avx512 = "avx512" in Path("/proc/cpuinfo").read_text()
    others = {
        "`bloom`, with AVX2 on both sides": [
            race("bloom", *cell, avx2=True) for cell in cells if has_avx512
        ],
        "`split-block`": [
            race("split-block", *cell, avx2=has_avx512) for cell in cells if cell[1] == RATES[0]
        ],
        "`classic` beside Boost's classic filter": [
            race("classic", keys, RATES[0], "integers") for keys in sizes[:2]
        ],
    }
    return [
        against_boost("One batch, one thread", races, WHOLE),
        *(against_boost(title, some, WHOLE) for title, some in others.items() if some),
        both_cores([one for one in races if one.keys >= 10_000_000]),
        small_batches(races),
    ]
