"""Runs the shell sessions in the command's pages, and compares their output with the page's."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def sessions(page):
    for section in (DOCS / page).read_text().split("\n## "):
        blocks = re.findall(r"```console\n(.*?)```", section, re.DOTALL)
        assert section.count("```") == 2 * len(blocks), "an example that would not be run"
        if blocks:
            yield pytest.param("".join(blocks), id=f"{page}: {section.splitlines()[0]}")


PAGES = ["cli.md", "foreign.md", "index.md", "input.md", "recipes.md"]


@pytest.mark.parametrize("session", [session for page in PAGES for session in sessions(page)])
def test_example(session, build_dir, tmp_path):
    steps = [step.split("\n", 1) for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]]
    assert steps
    folders = [build_dir / "cli", Path(sys.executable).parent, os.environ["PATH"]]
    for command, shown in steps:
        printed = subprocess.check_output(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=tmp_path,
            env={**os.environ, "PATH": os.pathsep.join(map(str, folders))},
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert printed == shown, command
