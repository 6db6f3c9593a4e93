import functools
import json

import pytest

from tools import peers
from tools.redis_servers import Server

CONDA_PACKAGES = {"redis-8": ("redis-server", 8), "valkey-9": ("valkey-server", 9)}


@functools.cache
def find_program(flavour):
    if flavour == "debian":
        return "redis-server"
    name, major = CONDA_PACKAGES[flavour]
    return f"{peers.conda(f'{name}={major}')}/bin/{name}"


@pytest.fixture(
    scope="session",
    params=["debian", *(pytest.param(name, marks=pytest.mark.slow) for name in CONDA_PACKAGES)],
)
def flavour(request):
    return request.param


@pytest.fixture(scope="session")
def make_server(flavour, build_dir, tmp_path_factory):
    module = build_dir / "redis" / "bloomgate-redis.so"
    return lambda **settings: Server(
        find_program(flavour), module, tmp_path_factory.mktemp("redis"), **settings
    )


def stop(server):
    server.kill()
    log = server.log()
    assert not any(
        sign in log for sign in ("BUG REPORT", "Sanitizer", "runtime error", "CRITICAL")
    ), log


@pytest.fixture
def start(make_server):
    """Starts a server for this test alone. `rdb` is the content of its dump.rdb."""
    servers = []

    def start_one(rdb=None, **settings):
        servers.append(make_server(**settings))
        if rdb:
            (servers[-1].directory / "dump.rdb").write_bytes(rdb)
        return servers[-1].start()

    yield start_one
    for server in servers:
        server.kill()
    for server in servers:
        stop(server)


@pytest.fixture(scope="session")
def shared_server(make_server):
    server = make_server().start()
    yield server
    stop(server)


@pytest.fixture
def server(shared_server):
    """An empty server with the default settings, which the test must leave as they are."""
    assert shared_server("FLUSHALL") == "OK"
    return shared_server


@pytest.fixture
def resp3(server):
    connection = server.connect()
    connection("HELLO", 3)
    yield connection
    connection.close()


@pytest.fixture
def setting(flavour):
    """A module setting's name on this server."""
    return lambda name: name if flavour == "redis-8" else f"bf.{name}"


@pytest.fixture
def redisbloom(fixtures):
    """What RedisBloom saved and answered: `rdb`, `probes` and `keys`."""
    folder = fixtures / "redisbloom"
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    return expected | {"rdb": (folder / "dump.rdb").read_bytes()}
