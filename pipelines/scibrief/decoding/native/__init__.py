"""AVX2 kernels in C, built on first use. The runtime works without them, more slowly."""
