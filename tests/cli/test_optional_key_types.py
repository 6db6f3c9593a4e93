"""The build option that leaves out the blocklist key types."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def configure(folder, *options):
    return subprocess.run(["cmake", "-S", ROOT, "-B", folder, *options], capture_output=True)


def test_a_missing_library_is_named_with_the_way_out(tmp_path):
    result = configure(tmp_path, "-DBLOOMGATE_md_LIBRARY=")
    assert result.returncode != 0
    assert b"libmd-dev" in result.stderr
    assert b"BLOOMGATE_PASSWORD_HASHES=OFF" in result.stderr


@pytest.mark.slow
def test_such_a_build_refuses_those_types_by_name(bloomgate, tmp_path):
    configure(tmp_path, "-DBLOOMGATE_BLOCKLIST_KEYS=OFF", "-DCMAKE_BUILD_TYPE=Debug")
    subprocess.run(["cmake", "--build", tmp_path, "--target", "bloomgate_cli"], check=True)
    command = tmp_path / "cli" / "bloomgate"
    assert b"libmd" not in subprocess.check_output(["ldd", command])
    for keys in ["domain", "url", "sha1", "ntlm"]:
        bloomgate("build", "-o", tmp_path / "f.bgf", "-n", "10", "--keys", keys, "--force")
        result = subprocess.run([command, "info", tmp_path / "f.bgf"], capture_output=True)
        assert result.returncode == 2
        assert f"leaves out '{keys}'".encode() in result.stderr
