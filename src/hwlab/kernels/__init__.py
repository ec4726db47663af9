"""Private numba loops: arrays in, arrays out. Callers check and allocate; kernels trust and mutate.

Three things here are numba's internals, which is why pyproject.toml bounds its version: the options `_nrt` and
`no_cpython_wrapper`, the naming of cache files after `__qualname__` (both in jit.py), and `cgutils` (in simd.py).
"""
