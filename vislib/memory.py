"""A setting of the C library that makes training on a CPU quicker."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """Have this process reuse its large blocks of memory.

    Linux's C library hands them back to the system, which must then clear every page again at the
    next step. PyTorch's GPU memory has a cache of this kind already.
    """
    if platform.libc_ver()[0] == "glibc":
        set_option, trim_threshold, most_mappings = ctypes.CDLL(None).mallopt, -1, -4
        set_option(most_mappings, 0)
        set_option(trim_threshold, 2**31 - 1)
