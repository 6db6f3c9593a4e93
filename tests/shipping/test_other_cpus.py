"""NEON, and an x86 CPU without AVX2, under qemu-user."""

import json
import platform
from dataclasses import dataclass
from pathlib import Path

import pytest
from bloomgate import KINDS

from tools import peers
from tools.commands import ROOT, run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="they start from an x86 build"),
]

LIBRARIES = ["c6", "cmocka", "xxhash", "md", "archive", "csv", "yajl", "sodium"]
LIBRARIES += ["lz4", "brotli", "pcre2"]


@dataclass
class Cpu:
    kernel: str
    emulator: list
    build: Path

    def bloomgate(self, *arguments):
        return run(*self.emulator, self.build / "cli" / "bloomgate", *arguments)


def cross_compile(build):
    peers.apt("gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross")
    root = peers.sysroot("arm64", "zlib1g-dev", *(f"lib{name}-dev" for name in LIBRARIES))
    settings = {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": "aarch64",
        "CMAKE_C_COMPILER": "aarch64-linux-gnu-gcc",
        "CMAKE_SYSROOT": root,
        "BLOOMGATE_TESTS": "ON",
    }
    options = [f"-D{name}={value}" for name, value in settings.items()]
    run("cmake", "-S", ROOT, "-B", build, "-G", "Ninja", *options)
    run("cmake", "--build", build)
    return Cpu("neon", ["qemu-aarch64", "-L", root], build)


@pytest.fixture(scope="module", params=["arm64", "x86-without-avx2"])
def cpu(request, build_dir):
    peers.apt("qemu-user")
    if request.param == "arm64":
        return cross_compile(build_dir.parent / "arm64")
    return Cpu("portable", ["qemu-x86_64", "-cpu", "qemu64"], build_dir)


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/library/*_test.c")))
def test_the_library_s_own_tests_pass(cpu, name, tmp_path):
    run(*cpu.emulator, cpu.build / "tests" / name, cwd=tmp_path)


def write_keys(path, numbers):
    """Their lengths run through every size that the hash treats in its own way."""
    path.write_text("".join(f"{i}{'k' * (i % 300)}\n" for i in numbers))
    return path


@pytest.mark.parametrize("rate", [0.2, 0.01, 1e-4, 1e-8])
@pytest.mark.parametrize("kind", KINDS)
def test_files_and_answers_match_this_cpu_s(cpu, bloomgate, tmp_path, kind, rate):
    members = write_keys(tmp_path / "members", range(10_000))
    asked = write_keys(tmp_path / "asked", range(20_000))
    here, there = tmp_path / "here.bgf", tmp_path / "there.bgf"
    options = ["--kind", kind, "-n", 10_000, "-p", rate, members]
    bloomgate("build", "-o", here, *options)
    cpu.bloomgate("build", "-o", there, *options)
    assert json.loads(cpu.bloomgate("info", "--json", here))["kernel"] == cpu.kernel
    assert there.read_bytes() == here.read_bytes()
    answers = cpu.bloomgate("check", here, asked).encode()
    assert answers.startswith(members.read_bytes())
    assert answers == bloomgate("check", there, asked).stdout
