"""The other systems that the library is built for, and how each one's programs are run here."""

import os
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from tools import peers
from tools.commands import ROOT, run

WASI_PACKAGES = ["clang", "lld", "llvm", "wasi-libc", "libclang-rt-dev-wasm32"]


@dataclass
class System:
    packages: list[str]
    compiler: list[str]
    runner: list[str] | None = None  # None if its programs cannot run here
    runner_packages: list[str] = field(default_factory=list)

    def install_compiler(self) -> None:
        peers.apt("libxxhash-dev", *self.packages)
        if "ziglang" in self.compiler:
            peers.pip("ziglang")


def _macos(cpu: str) -> System:
    return System([], [sys.executable, "-m", "ziglang", "cc", f"--target={cpu}-macos"])


SYSTEMS = {
    "musl": System(["musl-tools"], ["musl-gcc", "-static"], []),
    "windows": System(
        ["gcc-mingw-w64-x86-64-win32"], ["x86_64-w64-mingw32-gcc"], ["wine"], ["wine", "wine64"]
    ),
    "wasi": System(
        WASI_PACKAGES,
        ["clang", "--target=wasm32-wasi", "-msimd128", "-Wl,-z,stack-size=1048576"],
        ["node", "--experimental-wasi-unstable-preview1", str(ROOT / "tools" / "run_wasi.mjs")],
        [] if shutil.which("node") else ["nodejs"],
    ),
    "macos-arm64": _macos("aarch64"),
    "macos-x86-64": _macos("x86_64"),
}

peers.CACHE.mkdir(parents=True, exist_ok=True)
ENVIRONMENT = os.environ | {"WINEPREFIX": str(peers.CACHE / "wine"), "WINEDEBUG": "-all"}


def copy_xxhash(folder: Path) -> Path:
    """Alone in a folder, since a cross compiler must not see this system's other headers."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy2("/usr/include/xxhash.h", folder)
    return folder


def build_with_cmake(name: str, build: Path, *options: str) -> None:
    """The library, with the modules that need no other library."""
    settings = {
        "XXHASH_INCLUDE_DIR": copy_xxhash(build / "xxhash"),
        "CMAKE_COMPILE_WARNING_AS_ERROR": "ON",
        **dict.fromkeys(
            (
                f"BLOOMGATE_{part}"
                for part in ["CLI", "REDIS", "FOREIGN_FORMATS", "EXACT_SET", "PASSWORD_HASHES"]
            ),
            "OFF",
        ),
    }
    flags = [f"-D{setting}={value}" for setting, value in settings.items()]
    toolchain = ROOT / "cmake" / "toolchains" / f"{name}.cmake"
    run("cmake", "-S", ROOT, "-B", build, "-GNinja", "--toolchain", toolchain, *flags, *options)
    run("cmake", "--build", build)
