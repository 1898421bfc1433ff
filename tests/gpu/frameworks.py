"""Checks values that CuPy or PyTorch's jiterator compute on the GPU with freshly compiled kernels."""

import sys

COUNT = 1000


def use_cupy() -> None:
    import cupy

    x = cupy.arange(COUNT, dtype="float64")
    assert (x * x + 1).tolist() == [i * i + 1 for i in range(COUNT)]
    assert float(x.reshape(10, -1).sum(axis=1).max()) == sum(range(900, COUNT))
    source = "template <int N> __global__ void scale(double *p) { p[threadIdx.x] *= N; }"
    module = cupy.RawModule(code=source, name_expressions=["scale<2>", "scale<3>"])
    module.get_function("scale<3>")((1,), (COUNT,), (x,))
    assert x.tolist() == [3 * i for i in range(COUNT)]


def use_torch() -> None:
    import torch

    x = torch.arange(COUNT, dtype=torch.float64, device="cuda")
    for factor in 2, 5:
        source = f"template <typename T> T f(T x, T y) {{ return x * y + {factor}; }}"
        function = torch.cuda.jiterator._create_jit_fn(source.replace(" f(", f" f{factor}("))
        assert function(x, x).tolist() == [i * i + factor for i in range(COUNT)]


if __name__ == "__main__":
    {"cupy": use_cupy, "torch": use_torch}[sys.argv[1]]()
