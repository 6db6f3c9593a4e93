"""Runs each recipe in docs/recipes.md, and compares its output with the page's."""

import os
import re
import subprocess
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text()
RECIPES = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])


@pytest.mark.parametrize("title", RECIPES)
def test_recipe(title, build_dir, tmp_path):
    session = "".join(re.findall(r"```console\n(.*?)```", RECIPES[title], re.DOTALL))
    steps = [step.split("\n", 1) for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]]
    assert steps
    for command, shown in steps:
        printed = subprocess.check_output(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=tmp_path,
            env={**os.environ, "PATH": f"{build_dir / 'cli'}{os.pathsep}{os.environ['PATH']}"},
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert printed == shown, command
