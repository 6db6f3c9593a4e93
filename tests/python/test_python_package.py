"""The package as it ships: its docs, its types, and its wheel."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import bloomgate
import pytest

from tools import peers

ROOT = Path(__file__).resolve().parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_examples_in_the_docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False)
    for result in (page, doctest.testmod(bloomgate)):
        assert result.attempted > 0
        assert result.failed == 0


def test_the_stubs_match_the_extension():
    stubtest = [sys.executable, "-m", "mypy.stubtest", "--mypy-config-file", "pyproject.toml"]
    assert "Success" in run(*stubtest, "bloomgate._core", cwd=ROOT)


@pytest.mark.parametrize("option", [*bloomgate.Options.__annotations__, "skip_verify"])
def test_each_declared_option_exists(option):
    assert bloomgate.plan(100, **{option: None}).capacity == 100


WITHOUT = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[2:]))
import array, bloomgate
seen = bloomgate.Filter.build([1, "a"], 1e-9)
print(seen.contains_many(eval(sys.argv[1])))
"""


@pytest.mark.parametrize(
    ("column", "missing", "mask"),
    [
        ("array.array('i', [1, 2])", ["numpy", "pyarrow"], "[True, False]"),
        ("__import__('polars').Series(['a', None])", ["numpy", "pyarrow"], "[True, False]"),
        ("__import__('pandas').array([1, None])", ["pyarrow"], "[ True False]"),
        ("__import__('pandas').Categorical([1, None])", ["pyarrow"], "[ True False]"),
    ],
)
def test_numpy_and_arrow_are_optional(column, missing, mask):
    assert run(sys.executable, "-c", WITHOUT, column, *missing).strip() == mask


USES_EVERY_LIBRARY = """
import bloomgate
assert "xn--bcher-kva.example" in bloomgate.Filter.build(["bücher.example"], keys="domain")
assert bloomgate.Filter(1, keys="ntlm").password_key("password").lower().startswith("8846f7")
assert bloomgate.Filter(1, format="dcso-gzip").to_bytes().startswith(b"\\x1f\\x8b")
print(open("/proc/self/maps").read())
"""


def new_python(folder):
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin" / "python"


def mapped_libraries(maps):
    return set(re.findall(r"/\S+\.so\S*", maps))


@pytest.mark.slow
def test_a_wheel_from_a_git_url_needs_no_system_library(tmp_path):
    python = new_python(tmp_path / "venv")
    run(python, "-m", "pip", "wheel", "--no-cache-dir", "-w", tmp_path, f"git+file://{ROOT}")
    run(python, "-m", "pip", "install", "--no-index", *tmp_path.glob("bloomgate-*.whl"))
    bare = run(
        python, "-c", "import math, uuid; print(open('/proc/self/maps').read())", cwd=tmp_path
    )
    loaded = run(python, "-c", USES_EVERY_LIBRARY, cwd=tmp_path)
    added = mapped_libraries(loaded) - mapped_libraries(bare)
    assert any("libmd" in path for path in added)
    assert [path for path in added if not path.startswith((str(tmp_path), sys.base_prefix))] == []


@pytest.mark.slow
def test_a_source_install_names_a_missing_library(tmp_path):
    hidden = [f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", "-DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY"]
    settings = [f"build-dir={tmp_path}/build", f"cmake.args={';'.join(hidden)}"]
    command = [new_python(tmp_path / "venv"), "-m", "pip", "install", ROOT]
    command += [f"--config-settings={setting}" for setting in settings]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0
    assert re.search(r"install\s+\S+-dev", done.stderr)


@pytest.mark.slow
def test_threads_are_safe_without_the_gil(tmp_path):
    run(peers.conda("python-freethreading") / "bin" / "python", "-m", "venv", tmp_path / "venv")
    python = tmp_path / "venv" / "bin" / "python"
    install = [python, "-m", "pip", "install", f"--config-settings=build-dir={tmp_path}/build"]
    run(*install, ROOT, "numpy", "pytest")
    assert run(python, "-Ic", "import bloomgate, sys; print(sys._is_gil_enabled())") == "False\n"
    tests = ROOT / "tests" / "python" / "test_python_safety.py"
    run(python, "-I", "-Xgil=0", "-m", "pytest", "--noconftest", "-pno:cacheprovider", tests)
