"""Fetches the real programs that slow tests and benchmarks run against, once, by package name."""

import hashlib
import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("BLOOMGATE_PEERS", ROOT / "build" / "peers"))


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=sys.__stderr__)


def _folder(registry: str, *names: str) -> Path:
    folder = CACHE / f"{registry}-{hashlib.sha256(' '.join(names).encode()).hexdigest()[:12]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    return folder


def _need(program: str, package: str) -> None:
    if not shutil.which(program):
        apt(package)


def apt(*names: str) -> None:
    _run(ROOT / "dev", "packages", *names)


def sysroot(architecture: str, *names: str) -> Path:
    """Another CPU's Debian packages and their dependencies, unpacked but not installed."""
    folder = _folder(architecture, *names)
    root = folder / "root"
    if (folder / "complete").exists():
        return root
    for part in ["lists", "archives"]:
        (folder / part / "partial").mkdir(parents=True, exist_ok=True)
    (folder / "status").touch()
    settings = [
        f"APT::Architecture={architecture}",
        f"APT::Architectures={architecture}",
        f"Dir::State={folder}",
        f"Dir::State::status={folder}/status",
        f"Dir::Cache={folder}",
    ]
    apt_get = ["apt-get", "-qq", *(f"-o{setting}" for setting in settings)]
    _run(*apt_get, "-oAcquire::IndexTargets::deb::Contents-deb::DefaultEnabled=false", "update")
    _run(*apt_get, "install", "--download-only", "--no-install-recommends", *names)
    for package in folder.glob("archives/*.deb"):
        _run("dpkg-deb", "--extract", package, root)
    for link in root.rglob("*"):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(root / target.relative_to("/"))
    (folder / "complete").touch()
    return root


def pip(*names: str) -> None:
    _run(sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *names)
    importlib.invalidate_caches()


def pip_source(name: str) -> Path:
    """The unpacked source package, which has the tests that a wheel leaves out."""
    folder = _folder("source", name)
    if not (folder / "complete").exists():
        download = ["download", "--quiet", "--no-deps", "--no-binary", name, "--dest"]
        _run(sys.executable, "-m", "pip", *download, folder, name)
        _run("tar", "-xf", max(folder.glob("*.tar.gz")), "-C", folder, "--strip-components=1")
        (folder / "complete").touch()
    return folder


def conda(spec: str) -> Path:
    """The prefix of an environment that holds this conda-forge package."""
    prefix = _folder("conda", spec)
    if not (prefix / "complete").exists():
        if not shutil.which("micromamba"):
            raise RuntimeError(f"install micromamba, which fetches {spec} from conda-forge")
        _run("micromamba", "create", "-yq", "-p", prefix, "-c", "conda-forge", spec)
        (prefix / "complete").touch()
    return prefix


def maven(*coordinates: str) -> str:
    """The class path of these group:artifact:version jars, without their dependencies."""
    _need("mvn", "maven")
    _need("javac", "default-jdk-headless")
    jars = []
    for coordinate in coordinates:
        folder = _folder("maven", coordinate)
        if not any(folder.glob("*.jar")):
            artifact = f"-Dartifact={coordinate}"
            _run("mvn", "-B", "-q", "dependency:copy", artifact, f"-DoutputDirectory={folder}")
        jars += map(str, folder.glob("*.jar"))
    return os.pathsep.join(jars)


def cargo_install(crate: str) -> Path:
    """The crate's program, built for this CPU."""
    _need("cargo", "cargo")
    root = _folder("cargo", crate)
    if not (root / "bin" / crate).exists():
        _run(
            "env", "RUSTFLAGS=-Ctarget-cpu=native", "cargo", "install", "-q", "--root", root, crate
        )
    return root / "bin" / crate


def npm(name: str) -> Path:
    """A node_modules folder that holds this package."""
    _need("npm", "npm")
    prefix = _folder("npm", name)
    if not (prefix / "package-lock.json").exists():
        _run("npm", "install", "--silent", "--prefix", prefix, name)
    return prefix / "node_modules"
