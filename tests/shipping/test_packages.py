"""CPack's packages and the README's two commands, away from what this machine has installed."""

import lzma
import os
import platform
import shutil
from pathlib import Path

import pytest

from tools import peers
from tools.commands import ROOT, run

pytestmark = pytest.mark.slow

MAIN_JOB = """
bloomgate build -o keys.bgf keys.xz
seq 100000 | bloomgate check -c keys.bgf
seq 100001 200000 | bloomgate check -c keys.bgf
"""

# The namespaces take the mounts, and any process left running, away with them.
ENTER = """
mount -t proc proc proc
mount -t tmpfs shm dev/shm
mount -t devpts -o ptmxmode=666 devpts dev/pts
exec chroot . sh -ec "$1"
"""
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
MODULE = "/usr/lib/bloomgate/bloomgate-redis.so"


def assert_main_job_runs(folder, shell):
    """Its input is compressed, since the command loads libarchive only when it needs to."""
    keys = b"".join(b"%d\n" % i for i in range(1, 100_001))
    (folder / "keys.xz").write_bytes(lzma.compress(keys))
    members, strangers = map(int, shell(MAIN_JOB).split())
    assert members == 100_000
    assert 0 < strangers < 1200


@pytest.fixture(scope="module")
def packages(build_dir, tmp_path_factory):
    peers.apt("dpkg-dev", "file")
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "-B", folder, cwd=build_dir)
    return folder


def copy_registry_settings(root):
    settings = run("apt-config", "dump", "--no-empty", "Acquire").splitlines(keepends=True)
    wanted = [line for line in settings if "IndexTargets" not in line]
    (root / "etc/apt/apt.conf.d/90host").write_text("".join(wanted))
    certificates = Path("/usr/local/share/ca-certificates").glob("*.crt")
    for path in [*Path("/etc").glob("pip.conf"), *certificates]:
        run("install", "-Dm644", path, root / path.relative_to("/"))


@pytest.fixture
def fresh_root(tmp_path):
    """The smallest system of this machine's own release, in which no service starts."""
    if os.geteuid() != 0:
        pytest.skip("debootstrap and chroot need root")
    peers.apt("debootstrap")
    root = tmp_path / "root"
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    run("unshare", "--mount", "debootstrap", "--variant=minbase", release, root)
    copy_registry_settings(root)
    run("install", "/dev/stdin", root / "usr/sbin/policy-rc.d", input="#!/bin/sh\nexit 101\n")
    yield root
    shutil.rmtree(root)


def inside(root, script):
    passed_on = {
        name: value
        for name, value in os.environ.items()
        if name.startswith("PIP_") or name.lower().endswith("_proxy")
    }
    environment = passed_on | {"PATH": SYSTEM_PATH, "HOME": "/root"}
    namespaces = ["unshare", "--mount", "--pid", "--kill-child"]
    return run(*namespaces, "sh", "-ec", ENTER, "sh", script, cwd=root, env=environment)


def test_the_tarball_runs_where_it_is_unpacked(packages, tmp_path):
    [tarball] = packages.glob("*.tar.gz")
    run("tar", "-xf", tarball, "--strip-components=1", cwd=tmp_path)
    path = {"PATH": f"{tmp_path}/bin:{SYSTEM_PATH}"}
    assert_main_job_runs(tmp_path, lambda job: run("sh", "-ec", job, cwd=tmp_path, env=path))


def test_the_deb_brings_all_that_it_needs(packages, fresh_root):
    [deb] = packages.glob("*.deb")
    shutil.copy(deb, fresh_root)
    inside(fresh_root, f"apt-get update; apt-get install -y --no-install-recommends /{deb.name}")
    assert_main_job_runs(fresh_root, lambda job: inside(fresh_root, job))
    assert "not found" not in inside(fresh_root, f"test -x {MODULE}; ldd {MODULE}")


def test_the_readme_s_two_commands_need_nothing_else(fresh_root):
    run("git", "clone", "--no-hardlinks", ROOT, fresh_root / "root" / "bloomgate")
    assert "keys a second" in inside(fresh_root, "cd ~/bloomgate; ./dev demo")
    report = inside(fresh_root, "cd ~/bloomgate; ./dev test")
    print(report)
    assert "100% tests passed" in report
