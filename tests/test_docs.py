"""The README's examples and the C examples run, and the pages' links lead somewhere."""

import doctest
import os
import re

import pytest

from tools.commands import ROOT, run
from tools.redis_servers import Server

README = ROOT / "README.md"


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    assert found
    return found


@pytest.mark.parametrize(
    "code",
    blocks(README, "c") + blocks(ROOT / "docs" / "library.md", "c"),
    ids=lambda code: str(len(code)),
)
def test_c_example(code, build_dir, tmp_path):
    library = build_dir / "src"
    flags = ["-Wall", "-Werror", f"-I{ROOT}/include", f"-L{library}", f"-Wl,-rpath,{library}"]
    run("cc", *flags, "-xc", "-", "-lbloomgate", input=code, cwd=tmp_path)
    run("./a.out", cwd=tmp_path)


def test_readme_python():
    result = doctest.testfile(str(README), module_relative=False)
    assert result.attempted and not result.failed


def test_readme_shell(build_dir, tmp_path):
    lines = blocks(README, "console")[0].splitlines()
    script = "\n".join(line[2:] for line in lines if line.startswith("$ "))
    environment = os.environ | {"PATH": f"{build_dir / 'cli'}:{os.environ['PATH']}"}
    printed = run("bash", "-ec", script, cwd=tmp_path, env=environment)
    assert printed.splitlines() == [line for line in lines if not line.startswith("$ ")]


def test_readme_redis(build_dir, tmp_path):
    commands = re.findall(r"^redis-cli ([^#\n]*)", README.read_text(), re.MULTILINE)
    server = Server("redis-server", build_dir / "redis" / "bloomgate-redis.so", tmp_path).start()
    try:
        assert [server(*command.split()) for command in commands] == [[1, 1], [1, 0]]
    finally:
        server.kill()


@pytest.mark.parametrize("page", [README, *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
