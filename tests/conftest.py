import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT))  # for tools.peers

# A job in the background ignores Ctrl-C, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ.get("BLOOMGATE_BUILD", ROOT / "build" / "release")).resolve()


@pytest.fixture(scope="session")
def bloomgate(build_dir):
    """Runs the command, and asserts its exit status unless that is None."""

    def run(*arguments, input=b"", status=0, **options):
        command = [build_dir / "cli" / "bloomgate", *map(str, arguments)]
        done = subprocess.run(command, input=input, capture_output=True, **options)
        assert status is None or done.returncode == status, done.stderr.decode(errors="replace")
        return done

    return run


@pytest.fixture(scope="session")
def fixtures():
    """Filters that other systems wrote, with their own answers."""
    if "BLOOMGATE_FIXTURES" not in os.environ:
        pytest.skip("BLOOMGATE_FIXTURES is not set")
    return Path(os.environ["BLOOMGATE_FIXTURES"])


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "none", folder]).returncode:
        pytest.skip("cannot mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)
