"""A static filter of breached passwords, built from a stream of HASH:count lines."""

from bench import harness

RATE = 0.001
SAMPLE = 5_000_000


def run(quick: bool) -> list[harness.Table]:
    count = 10_000_000 if quick else 200_000_000
    lines = f"{harness.program('digest_lines.c')} hibp"
    path = harness.WORK / "passwords.bgf"
    build = f"{harness.COMMAND} build -o {path} --kind static --keys sha1 -p {RATE}"

    def found(questions: str) -> int:
        return int(harness.output("sh", "-c", f"{questions} | {harness.COMMAND} check -c {path}"))

    floor = harness.cost(f"{lines} {count} | wc -l")
    built = harness.cost(f"{lines} {count} | {build}")
    if found(f"{lines} {count}") != count:
        raise RuntimeError("the filter lost a key")
    rate = found(f"{lines} {SAMPLE} 1") / SAMPLE
    size = path.stat().st_size
    path.unlink()

    table = harness.Table(
        f"A static filter of {count:,} SHA-1 HASH:count lines from a pipe, at a rate of {RATE:.1%}",
        ["Seconds", "Into wc -l", "Peak MiB", "File MiB", "Bits a key", "Measured rate"],
        note="The generator shares the cores. Every line was then found.",
    )
    table.add(built.seconds, floor.seconds, built.peak_mib, size / 2**20, size * 8 / count, rate)
    return [table]
