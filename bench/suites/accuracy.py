"""Measured rates beside the models' predictions, as a filter fills and passes its capacity."""

import warnings

import numpy
from bloomgate import Filter

from bench import charts, harness
from bench.harness import Table

CAPACITY = 1_000_000
LOADS = [0.5, 0.625, 0.75, 0.875, 1, 1.25, 1.5, 2]


def fill_and_probe(rate: float, probes: int) -> list[tuple[float, float]]:
    """The predicted and the measured rate at each load."""
    seen = Filter(CAPACITY, rate)
    strangers = numpy.arange(-probes, 0)
    points = []
    for load in LOADS:
        keys = int(load * CAPACITY)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # going past the capacity is the point
            seen.update(numpy.arange(keys))
        hits = numpy.count_nonzero(seen.contains_many(strangers))
        points.append((seen.rate_at(keys), hits / probes))
    return points


def run(quick: bool) -> list[Table]:
    probes = 10_000_000 if quick else 200_000_000
    curves = {rate: fill_and_probe(rate, probes) for rate in [0.1, 0.01, 0.001, 0.0001]}
    charts.accuracy_chart(harness.WORK / "accuracy.svg", LOADS, curves)
    table = Table(
        f"The rate of a million sequential integers at capacity, over {probes:,} lookups",
        ["Asked for", "Predicted", "Measured"],
    )
    for rate, points in curves.items():
        table.add(*(f"{100 * value:.4g}%" for value in (rate, *points[LOADS.index(1)])))
    return [table]
