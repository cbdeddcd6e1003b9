"""Settings for glibc's allocator, which it reads from the environment when a process starts."""

# Without these, glibc hands every large tensor back to the kernel and faults it in again.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}
