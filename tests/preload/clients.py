"""Compiles through CuPy or cuda.core with no GPU, and prints a digest of each binary."""

import hashlib
import os
import sys

SCALE = "template <class T> __global__ void scale(T *p) { p[threadIdx.x] *= 3; }"
NAMES = ("scale<float>", "scale<int>")
REDUCE = """#include <cub/block/block_reduce.cuh>
extern "C" __global__ void sum(float *p) {
    __shared__ cub::BlockReduce<float, 64>::TempStorage storage;
    *p = cub::BlockReduce<float, 64>(storage).Sum(p[threadIdx.x]);
}"""
CALLER = "__device__ float f(float); __global__ void k(float *p) { *p = f(*p); }"
CALLEE = "__device__ float f(float x) { return sinf(x); }"


def show(binary: bytes, names: object = None) -> None:
    print(hashlib.sha256(binary).hexdigest(), names)


def use_cupy() -> None:
    import cupy
    from cupy.cuda import compiler

    # It would ask the GPU.
    compiler._get_arch_for_options_for_nvrtc = lambda _: ("-arch=sm_90", "cubin")
    cccl = os.path.join(os.path.dirname(cupy.__file__), "_core/include/cupy/_cccl")
    options = (
        "--std=c++17",
        f"-I{sys.prefix}/targets/{os.uname().machine}-linux/include",
        *(f"-I{cccl}/{part}" for part in ("cub", "thrust", "libcudacxx")),
    )
    for source, names in (SCALE, NAMES), (REDUCE, None):
        show(*compiler.compile_using_nvrtc(source, options, "90", name_expressions=names))


def use_cuda_core() -> None:
    from cuda.core import Linker, LinkerOptions, Program, ProgramOptions

    program = Program(SCALE, "c++", ProgramOptions(arch="sm_90"))
    code = program.compile("cubin", name_expressions=NAMES)
    show(code.code, code.symbol_mapping)
    options = ProgramOptions(arch="sm_90", link_time_optimization=True)
    parts = [Program(text, "c++", options).compile("ltoir") for text in (CALLER, CALLEE)]
    linker = Linker(*parts, options=LinkerOptions(arch="sm_90", link_time_optimization=True))
    show(linker.link("cubin").code)


if __name__ == "__main__":
    os.environ["CONDA_PREFIX"] = sys.prefix
    {"cupy": use_cupy, "cuda.core": use_cuda_core}[sys.argv[1]]()
