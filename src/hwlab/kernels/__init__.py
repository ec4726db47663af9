"""Private numba loops: arrays in, arrays out. Callers check and allocate; kernels trust and mutate."""
