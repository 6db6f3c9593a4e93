"""Dependencies point one way: between the library's folders, and between any two files.

A source and the header of the same name count as one file. A file uses another if it includes or
imports it, or if its object needs a symbol that the other's defines."""

import re
from collections import defaultdict
from pathlib import Path

import pytest

from tools.commands import ROOT, run

LAYERS = ["os", "core", "kernels", "keys", "kinds", "probe", "formats", "api", "modules"]
FRONT_ENDS = ["cli", "python", "redis", "js", "examples"]
SUFFIXES = {".c", ".cc", ".h", ".py", ".ts"}

SYSTEM_HEADER = (
    r"<(sys/\w+|unistd|fcntl|dirent|dlfcn|pthread|threads|sched|signal|time|windows)\.h>"
)
SYSTEM_MACRO = r"\b(_WIN32|__APPLE__|__linux__|__unix__|__wasi__|__GLIBC__)\b"


def sources(*folders):
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return [p for p in paths if p.suffix in SUFFIXES and "node_modules" not in p.parts]


def name_of(path):
    return str(path.resolve().relative_to(ROOT).with_suffix(""))


def top_of(name):
    return name.split("/")[0]


def layer_of(name):
    top, folder = name.split("/")[:2]
    return folder if top == "src" else top


def named_in(path):
    """The files that this one includes or imports, as paths from some folder."""
    text = path.read_text()
    if path.suffix == ".ts":
        return [f"{name}.ts" for name in re.findall(r'from "(\.[^"]+)\.js"', text)]
    if path.suffix == ".py":
        found = re.findall(r"^from bloomgate(?:\.(\w+)| import ([\w, ]+))", text, re.MULTILINE)
        return [f"{name}.py" for one, several in found for name in (one or several).split(", ")]
    return re.findall(r'^#include [<"](.+)[>"]', text, re.MULTILINE)


def uses_by_name():
    for path in sources("include", "src", "modules", *FRONT_ENDS):
        around = [folder for folder in path.parents if ROOT in folder.parents]
        folders = [*around, ROOT / "src", ROOT / "modules", ROOT / "include"]
        for name in named_in(path):
            if found := [folder / name for folder in folders if (folder / name).is_file()]:
                yield name_of(path), name_of(found[0])


def objects_in(*builds):
    """The newest object of each source. CMake writes FOLDER/CMakeFiles/TARGET.dir/SOURCE.o."""
    found = {}
    for build in builds:
        for path in build.glob("*/CMakeFiles/*.dir/**/*.c.o"):
            folder, _, _, *rest = path.relative_to(build).with_suffix("").parts
            source = Path(ROOT, folder, *(".." if part == "__" else part for part in rest))
            if source.exists() and folder in ("src", *FRONT_ENDS):
                found.setdefault(name_of(source), []).append(path)
    return {
        name: max(paths, key=lambda path: path.stat().st_mtime) for name, paths in found.items()
    }


def uses_by_symbol(objects):
    names = {str(path): name for name, path in objects.items()}
    definers, needs = {}, []
    for line in run(
        "nm", "--portability", "--print-file-name", "--extern-only", *names
    ).splitlines():
        path, symbol, kind = re.match(r"(.+): (\S+) (\w)", line).groups()
        if kind == "U":
            needs.append((names[path], symbol))
        else:
            definers[top_of(names[path]), symbol] = names[path]
    for name, symbol in needs:
        for top in (top_of(name), "src", "modules"):
            if (top, symbol) in definers:
                yield name, definers[top, symbol]
                break


def cycles_in(uses):
    """Each largest group of files that all reach one another."""
    reaches = defaultdict(set)
    for user, used in uses:
        reaches[user].add(used)
    for middle in list(reaches):
        for reached in reaches.values():
            if middle in reached:
                reached |= reaches[middle]
    groups = ({b for b in reached if a in reaches.get(b, ())} for a, reached in reaches.items())
    return sorted({tuple(sorted(group)) for group in groups if len(group) > 1})


@pytest.fixture(scope="module")
def uses(build_dir):
    objects = objects_in(build_dir, *ROOT.glob("build/wheel/*"))
    assert {"src", "modules", "cli", "python", "redis"} <= set(map(top_of, objects))
    return {(a, b) for a, b in [*uses_by_name(), *uses_by_symbol(objects)] if a != b}


def test_a_cycle_of_any_length_is_found():
    uses = {("a", "b"), ("b", "c"), ("c", "a"), ("c", "d"), ("d", "e"), ("e", "d"), ("e", "f")}
    assert cycles_in(uses) == [("a", "b", "c"), ("d", "e")]


def test_no_files_use_each_other(uses):
    found = [sorted(use for use in uses if set(use) <= set(cycle)) for cycle in cycles_in(uses)]
    assert not found, "\n".join(", ".join(map(" -> ".join, cycle)) for cycle in found)


def test_a_layer_uses_only_those_below_it(uses):
    rank = {layer: at for at, layer in enumerate(["include", *LAYERS, *FRONT_ENDS])}
    upward = {(a, b) for a, b in uses if rank[layer_of(a)] < rank[layer_of(b)]}
    plugged_in = {(a, b) for a, b in upward if a.endswith("/registry") and top_of(b) == "modules"}
    assert upward - plugged_in == set()


def test_the_core_includes_no_module():
    assert [(a, b) for a, b in uses_by_name() if (top_of(a), top_of(b)) == ("src", "modules")] == []


def test_a_front_end_includes_only_public_headers():
    outside = [(a, b) for a, b in uses_by_name() if top_of(b) not in (top_of(a), "include")]
    assert [(a, b) for a, b in outside if top_of(a) in FRONT_ENDS] == []


def test_only_src_os_names_a_system():
    paths = [path for path in sources("src", "modules") if layer_of(name_of(path)) != "os"]
    pattern = re.compile(f"{SYSTEM_HEADER}|{SYSTEM_MACRO}")
    assert [(name_of(p), m[0]) for p in paths for m in pattern.finditer(p.read_text())] == []
