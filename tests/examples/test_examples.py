"""The examples, against the real SQLite, LevelDB and memcached."""

import getpass
import os
import socket
import subprocess
import time

import pytest


@pytest.fixture
def example(build_dir):
    def run(name, *arguments):
        command = [build_dir / "examples" / name, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    return run


@pytest.fixture
def memcached_port(tmp_path):
    """A 2 MiB memcached, which picks a free loopback port and writes it to a file."""
    port_file = tmp_path / "port"
    command = ["memcached", "-l", "127.0.0.1", "-p", "-1", "-m", "2", "-u", getpass.getuser()]
    environment = {**os.environ, "MEMCACHED_PORT_FILENAME": str(port_file)}
    with subprocess.Popen(command, env=environment) as server:
        try:
            deadline = time.monotonic() + 30
            while not port_file.exists():
                assert server.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.01)
            yield int(port_file.read_text().split()[2])
        finally:
            server.kill()


def figures(lines):
    pairs = (line.split(": ") for line in lines if ": " in line)
    return {name: int(value) for name, value in pairs}


def rows(lines, *names):
    table = {line.split()[0]: line.split()[1:] for line in lines}
    return [[float(cell) for cell in table[name]] for name in names]


def memcached_stats(port):
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(b"stats\r\nquit\r\n")
        lines = connection.makefile().read().splitlines()
    return {line.split()[1]: line.split()[2] for line in lines if line.startswith("STAT")}


def test_sqlite_gives_the_same_results_and_sees_few_missing_users(example):
    found = figures(example("sqlite_users"))
    saved = found["queries without the filter"] - found["queries with the filter"]
    assert found["different results"] == 0
    assert 0.988 < saved / found["lookups of missing users"] < 1


def test_leveldb_finds_every_key_and_reads_few_blocks_for_missing_ones(example, tmp_path):
    none, builtin, ours = rows(example("leveldb_policy", tmp_path), "none", "leveldb", "bloomgate")
    found, reads, size, *_ = zip(none, builtin, ours, strict=True)
    assert found == (100_000,) * 3
    assert reads[0] > 99_000
    assert 0 < reads[2] < 0.011 * reads[0]
    assert size[2] < 0.011 * size[0]


def test_memcached_gets_fewer_lookups_and_writes(example, memcached_port):
    plain, gated = rows(example("memcached_gate", memcached_port), "without", "with")
    lookups, writes, hit_ratio = zip(plain, gated, strict=True)
    assert lookups[1] < 0.6 * lookups[0]
    assert writes[1] < 0.2 * writes[0]
    assert hit_ratio[1] > 0.85 * hit_ratio[0] > 0

    server = memcached_stats(memcached_port)
    assert int(server["cmd_get"]) == sum(lookups)
    assert int(server["cmd_set"]) == sum(writes)


def test_crawler_visits_every_page_once_despite_false_positives(example):
    found = figures(example("crawler"))
    assert found["visited exactly once"] == found["pages"]
    assert found["new pages that the filter alone would have missed"] > 0
    assert found["searches saved"] > 0.99 * found["pages"]
