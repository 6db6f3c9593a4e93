"""All that the other suites leave out, each row beside a floor. The parts are in bench/wide."""

from bench.harness import Table
from bench.wide import commands, library, methods, server


def run(quick: bool) -> list[Table]:
    return [table for part in (library, commands, methods, server) for table in part.run(quick)]
