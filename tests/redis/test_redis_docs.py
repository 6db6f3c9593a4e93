"""Runs the examples in docs/redis.md, and compares their output with the page's."""

import doctest
import re
import subprocess
from pathlib import Path

import redis
from tools.redis_servers import HOST

PAGE = Path(__file__).parents[2] / "docs" / "redis.md"


def examples(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE.read_text(), re.DOTALL))


def test_the_commands(server):
    _, *steps = re.split(r"^> ", examples("text"), flags=re.MULTILINE)
    assert steps
    for step in steps:
        command, expected = step.split("\n", 1)
        words = ["redis-cli", "--no-raw", "-h", HOST, "-p", str(server.port), *command.split()]
        assert subprocess.check_output(words, text=True) == expected


def test_the_python(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with redis.Redis(HOST, server.port, protocol=2) as client:
        parser, names = doctest.DocTestParser(), {"client": client}
        test = parser.get_doctest(examples("pycon"), names, PAGE.name, str(PAGE), 0)
        failed, attempted = doctest.DocTestRunner().run(test)
    assert failed == 0 < attempted
    assert (tmp_path / "backup.bgf").read_bytes() == (tmp_path / "blocked.bgf").read_bytes()
