"""Times a hit in CuPy's disk cache or cuda.core's program cache, and prints it in microseconds.

    peers.py cupy|cuda.core SOURCE-FILE ARCH OPTIONS     (one option a line)
    peers.py versions

Neither needs a GPU here: like accd's, these times end with the bytes, before they are loaded.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

DURATION_NS = 700_000_000

Compile = Callable[[], object]


def use_cupy(source: str, arch: str, options: tuple[str, ...], folder: str) -> Compile:
    os.environ["CUPY_CACHE_DIR"] = folder
    from cupy._core import core
    from cupy.cuda import compiler, function

    class UnloadedModule(function.Module):
        def load(self, cubin: bytes) -> None:
            pass

    # Both would ask the GPU.
    compiler._get_arch_for_options_for_nvrtc = lambda _: (f"-arch={arch}", "cubin")
    function.Module = UnloadedModule
    number = arch.removeprefix("sm_")
    # Every kind of CuPy kernel goes through this.
    return lambda: core.compile_with_cache(source, options, arch=number)


def use_cuda_core(source: str, arch: str, options: tuple[str, ...], folder: str) -> Compile:
    from cuda.core import Program, ProgramOptions
    from cuda.core.utils import FileStreamProgramCache  # since 1.0

    if options:
        sys.exit("peers.py: cuda.core's cache takes no include paths")
    cache = FileStreamProgramCache(folder)
    settings = ProgramOptions(arch=arch)
    return lambda: Program(source, "c++", settings).compile("cubin", cache=cache)


def stored_files(folder: str) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*") if path.is_file()}


def median_hit_us(compile_once: Compile, folder: str) -> float:
    compile_once()
    stored = stored_files(folder)
    times: list[int] = []
    end = time.perf_counter_ns() + DURATION_NS
    while (start := time.perf_counter_ns()) < end:
        compile_once()
        times.append(time.perf_counter_ns() - start)
    # A miss would have written its entry again.
    if not stored or stored != stored_files(folder):
        sys.exit("peers.py: those were not hits")
    return statistics.median(times) / 1000


def versions() -> str:
    found = {package.name.replace("_", "-"): package.version for package in metadata.distributions()}
    peers = (name for name in sorted(found) if name.startswith(("cupy", "cuda-core")))
    return ", ".join(f"{name} {found[name]}" for name in peers)


def main(arguments: list[str]) -> None:
    if arguments == ["versions"]:
        print(versions())
        return
    peer, file, arch, options = arguments
    use = {"cupy": use_cupy, "cuda.core": use_cuda_core}[peer]
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        try:
            compile_once = use(Path(file).read_text(), arch, tuple(options.splitlines()), folder)
        except ImportError as error:
            sys.exit(f"peers.py: {error}")
        print(median_hit_us(compile_once, folder))


if __name__ == "__main__":
    main(sys.argv[1:])
