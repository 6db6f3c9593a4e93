"""The core as one C file. `./dev systems` runs the tests whose names say "compiles"."""

import platform
import re
import tarfile

import pytest

from tools.commands import ROOT, run
from tools.systems import ENVIRONMENT, SYSTEMS, copy_xxhash

pytestmark = pytest.mark.slow

WARNINGS = ["-Wall", "-Wextra", "-Wno-missing-field-initializers", "-Werror"]
STANDARD_C = ["-DBG_STANDARD_C", "-std=c11", "-pedantic-errors", "-Wvla"]
QUICKLY = ["-O0", "-g0", "-fno-sanitize=undefined", "-Dalways_inline=unused"]
HERE = ROOT / "tests" / "systems"


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    folder = copy_xxhash(tmp_path_factory.mktemp("amalgamation"))
    run(ROOT / "dev", "amalgamate", folder)
    return folder


def link(compiler, core, program, *inputs):
    run(*compiler, *WARNINGS, f"-I{core}", *inputs, "-lm", "-o", program)
    return program


@pytest.mark.parametrize("name", SYSTEMS)
def test_it_compiles_and_links_for(name, core, tmp_path):
    SYSTEMS[name].install_compiler()
    sources = [core / "bloomgate.c", HERE / "embedder.c"]
    link([*SYSTEMS[name].compiler, *QUICKLY], core, tmp_path / "a.exe", *sources)


def test_it_compiles_as_standard_c(core):
    run("cc", *WARNINGS, *STANDARD_C, "-fsyntax-only", f"-I{core}", core / "bloomgate.c")


@pytest.fixture(scope="module", params=["cc", "clang", "cc -DBG_STANDARD_C"])
def compiled(request, core, tmp_path_factory):
    """A compiler's command, and the object that a plain -O2 gives."""
    SYSTEMS["wasi"].install_compiler()
    compiler, path = [*request.param.split(), "-O2"], tmp_path_factory.mktemp("core") / "core.o"
    run(*compiler, *WARNINGS, "-c", core / "bloomgate.c", "-o", path)
    return compiler, path


def test_it_gives_the_library_s_bytes(compiled, core, build_dir, tmp_path):
    compiler, built = compiled
    program = link(compiler, core, tmp_path / "digests", HERE / "file_digests.c", built)
    assert run(program) == run(build_dir / "tests" / "file_digests")


def test_it_picks_a_kernel_and_refuses_the_modules_names(compiled, core, bloomgate, tmp_path):
    from bloomgate import FORMATS  # here, so that `./dev systems` needs no Python build

    compiler, built = compiled
    program = link(compiler, core, tmp_path / "embedder", HERE / "embedder.c", built)
    bloomgate("build", "-n", 10, "-o", tmp_path / "f.bgf", input=b"a\n")
    kernel = re.search(
        rb'"kernel": ?"(\w+)"', bloomgate("info", "--json", tmp_path / "f.bgf").stdout
    )
    assert run(program, "bytes", "bloomgate") == f"maybe no {kernel[1].decode()}\n"
    for name in FORMATS[1:]:
        assert f"leaves out the '{name}' format" in run(program, "bytes", name)
    for name in ["domain", "url", "sha1", "ntlm"]:
        assert f"leaves out '{name}' keys" in run(program, name, "bloomgate")
    assert all(name.startswith("bg_") for name in run("nm", "-gj", "--defined-only", built).split())


@pytest.mark.skipif(platform.machine() != "x86_64", reason="Wine runs x86 programs")
def test_on_windows_it_gives_the_library_s_bytes(core, build_dir, tmp_path):
    windows = SYSTEMS["windows"]
    windows.install_compiler()
    run(ROOT / "dev", "packages", *windows.runner_packages)
    sources = [core / "bloomgate.c", HERE / "file_digests.c"]
    program = link([*windows.compiler, "-O2"], core, tmp_path / "digests.exe", *sources)
    there = run(*windows.runner, program, env=ENVIRONMENT)
    assert there == run(build_dir / "tests" / "file_digests")


def test_the_source_package_holds_it():
    with tarfile.open(run(ROOT / "dev", "source").strip()) as package:
        names = {name.partition("/")[2] for name in package.getnames()}
    wanted = ["bloomgate.c", "bloomgate.h", "bloomgate/inline.h"]
    assert {"CMakeLists.txt", *(f"amalgamation/{name}" for name in wanted)} <= names
