"""`blas_peer.py onednn` or `openblas` times matmul_1024 by that library's sgemm."""

import ctypes
import sys
from ctypes import c_char, c_float, c_int64
from functools import partial

import numpy as np

from timing import Step, report

SIZE = 1024
ROOM = np.random.default_rng(0).standard_normal(3 * SIZE**2 + 16, np.float32)
# Each begins a cache line, as a tensor does.
A, B, C = ROOM[-ROOM.ctypes.data % 64 // 4 :][: 3 * SIZE**2].reshape(3, SIZE, SIZE)


def sgemm(library: str) -> Step:
    n = c_int64(SIZE)
    a, b, c = (ctypes.c_void_p(matrix.ctypes.data) for matrix in (A, B, C))
    operands = (n, n, n, c_float(1), a, n, b, n, c_float(0), c, n)
    if library == "onednn":
        onednn = ctypes.CDLL(f"{sys.prefix}/lib/libdnnl.so")
        step = partial(onednn.dnnl_sgemm, c_char(b"N"), c_char(b"N"), *operands)
    else:
        row_major, as_stored = 101, 111
        openblas = ctypes.CDLL(f"{sys.prefix}/lib/libopenblas.so.0")
        step = partial(openblas.cblas_sgemm, row_major, as_stored, as_stored, *operands)
    step()
    np.testing.assert_allclose(C[-1], (A[-1, :, None] * B).sum(0), atol=1e-3)
    return step


if __name__ == "__main__":
    name = sys.argv.pop(1)
    report(name, {"matmul_1024": partial(sgemm, name)})
