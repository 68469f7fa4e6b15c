"""How glibc hands out memory; see mallopt(3). Each of these holds for the whole process."""

import ctypes

M_ARENA_MAX = -8
# glibc learns from no larger block.
LARGEST_REUSED = 2**25 - 2**16


def reuse_blocks_up_to(size: int) -> None:
    """Otherwise each array gets new pages from the kernel, which takes a fifth of the time.

    Once glibc has freed a block, it keeps smaller ones for reuse.
    """
    bytes(size)


def share_one_heap() -> None:
    """With a heap for each thread, what one has freed is of no use to the others."""
    ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
