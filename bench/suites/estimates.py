"""llvm-mca's estimates for the hot loops on other CPUs. These are not measurements."""

import re
import subprocess

from bench import harness
from bench.harness import Table
from tools import peers

KEYS_A_STEP = 8
COMPILERS = {
    "avx2": ["x86_64-linux-gnu-gcc", "-march=x86-64-v3", "-mtune=generic"],
    "avx512": ["x86_64-linux-gnu-gcc", "-march=icelake-server", "-mprefer-vector-width=512"],
    "neon": ["aarch64-linux-gnu-gcc", "-idirafter/usr/include"],
}
CPUS = {
    "Zen 3": ("avx2", "x86_64", "znver3"),
    "Zen 4, AVX2": ("avx2", "x86_64", "znver4"),
    "Zen 4": ("avx512", "x86_64", "znver4"),
    "Ice Lake": ("avx512", "x86_64", "icelake-server"),
    "Neoverse V2": ("neon", "aarch64", "neoverse-v2"),
}


def loops_of(kernel: str) -> dict[str, str]:
    source = harness.ROOT / "bench" / "programs" / "hot_loops.c"
    folders = [f"-I{harness.ROOT / folder}" for folder in ("src", "include")]
    flags = ["-O3", "-fno-tree-slp-vectorize", f'-DKERNEL="kernels/{kernel}.c"', *folders]
    # Without the kernel's own table, only the loops that are asked for get compiled.
    assembly = harness.output(*COMPILERS[kernel], *flags, "-fwhole-program", "-S", source, "-o-")
    bodies = re.findall(r"^hot_(\w+):\n(.*?)\n\tret", assembly, re.MULTILINE | re.DOTALL)
    return {name: re.sub(r"^\s*(\.|vzeroupper).*", "", body, flags=re.M) for name, body in bodies}


def cycles_a_key(body: str, architecture: str, cpu: str) -> float:
    command = ["llvm-mca-19", f"-mtriple={architecture}", f"-mcpu={cpu}", "-iterations=100"]
    report = subprocess.run(command, input=body, capture_output=True, text=True, check=True).stdout
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / 100 / KEYS_A_STEP


def run(quick: bool) -> list[Table]:
    peers.apt("llvm-19", "gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross")
    loops = {kernel: loops_of(kernel) for kernel in COMPILERS}
    table = Table("Estimated cycles a key, on integers in the first-level cache", ["Loop", *CPUS])
    for name in loops["avx2"]:
        cells = (cycles_a_key(loops[kernel][name], *cpu) for kernel, *cpu in CPUS.values())
        table.add(name.replace("_", " "), *cells)
    return [table]
