"""Runs the suites in bench/suites and prints their tables: python -m bench.run [SUITE...]"""

import argparse
import importlib
from pathlib import Path

from bench import harness


def main() -> None:
    suites = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("[!_]*.py"))
    parser = argparse.ArgumentParser(prog="./dev bench")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(suites))
    parser.add_argument("--quick", action="store_true", help="small sizes only")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(suites):
        parser.error(f"unknown suite {unknown.pop()}; choose from {', '.join(suites)}")

    for name in arguments.suites or suites:
        tables = importlib.import_module(f"bench.suites.{name}").run(arguments.quick)
        report = "\n".join(table.markdown() for table in tables)
        (harness.WORK / f"{name}.md").write_text(report)
        print(report, flush=True)


if __name__ == "__main__":
    main()
