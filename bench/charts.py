"""Draws the two charts of the docs."""

from pathlib import Path

from matplotlib import pyplot

pyplot.rcParams.update(
    {
        "axes.spines.right": False,
        "axes.spines.top": False,
        "figure.constrained_layout.use": True,
        "legend.frameon": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "bloomgate",
    }
)


def _save(path: Path) -> None:
    pyplot.savefig(path, metadata={"Date": None, "Creator": None})
    pyplot.close()


def speed_chart(path: Path, cells: dict[str, list[float]], steps: list[str]) -> None:
    _, axes = pyplot.subplots(figsize=(8, 5))
    height = 0.8 / len(steps)
    for index, step in enumerate(steps):
        places = [row + (index - (len(steps) - 1) / 2) * height for row in range(len(cells))]
        axes.barh(places, [ratios[index] for ratios in cells.values()], height, label=step)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_yticks(range(len(cells)), cells)
    axes.invert_yaxis()
    axes.set_xlabel("Speed, where Boost.Bloom's fastest layout is 1")
    axes.set_title("Batch calls on one thread, at the same rate")
    axes.figure.legend(loc="outside lower center", ncols=len(steps))
    _save(path)


def accuracy_chart(
    path: Path, loads: list[float], curves: dict[float, list[tuple[float, float]]]
) -> None:
    _, axes = pyplot.subplots(figsize=(8, 4.5))
    for rate, points in curves.items():
        predicted, measured = zip(*points, strict=True)
        (line,) = axes.semilogy(loads, predicted, label=f"{rate * 100:g}%")
        axes.semilogy(loads, measured, "o", color=line.get_color())
    axes.axvline(1, color="black", linewidth=1)
    axes.grid(axis="y", alpha=0.3)
    axes.set_xlabel("Keys held, as a share of the capacity")
    axes.set_ylabel("False-positive rate")
    axes.set_title("Predicted (lines) and measured (dots)")
    axes.legend(title="Rate asked for")
    _save(path)
