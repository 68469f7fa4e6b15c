"""Where the `lwagent` command starts."""

import atexit
import gc
import os
import signal
import sys

from lwagent.heap import reuse_blocks_up_to

# More than any array of a usual stretch of signal.
REUSED_BYTES = 2**23


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        # It asks for a reload, and would kill the agent during the imports. None is due yet.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    _tune_process()

    from lwagent.cli import main as command_line

    command_line.main()


def _tune_process() -> None:
    # Our products are too small to share out, and idle threads would spin on the other cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # What is frozen is left to the kernel, which frees it at no cost.
    atexit.register(gc.freeze)
    reuse_blocks_up_to(REUSED_BYTES)


if __name__ == "__main__":
    main()
