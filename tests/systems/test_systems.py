"""The C tests on musl, under Wine and under Node's WASI."""

import pytest

from tools import peers
from tools.commands import run
from tools.systems import ENVIRONMENT, SYSTEMS, build_with_cmake

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["musl", "windows", "wasi"])
def build(request, build_dir):
    system, folder = SYSTEMS[request.param], build_dir.parent / request.param
    system.install_compiler()
    peers.apt(*system.runner_packages)
    build_with_cmake(request.param, folder, "-DBLOOMGATE_TESTS=ON", "-DBLOOMGATE_CMOCKA=OFF")
    return folder


def test_the_c_tests_pass(build):
    report = run("ctest", "--output-on-failure", cwd=build, env=ENVIRONMENT)
    assert all(name in report for name in ["pinned_test", "file_test", "100% tests passed"])


def test_the_same_keys_give_the_same_bytes(build, build_dir):
    [program] = (build / "tests").glob("file_digests*")
    there = run(*SYSTEMS[build.name].runner, program, env=ENVIRONMENT)
    assert there.splitlines() == run(build_dir / "tests" / "file_digests").splitlines()
    assert "differs" not in there
