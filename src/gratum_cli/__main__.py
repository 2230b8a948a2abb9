"""The entry point."""

import gc
import os
import sys

from gratum_cli import ending


def main() -> None:
    # Before any slow import: a step that is killed while it starts must not look finished.
    ending.announce(1)
    # Arrow's own pool holds 40 MB more, and its Parquet code heeds no other way to choose one.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # NumPy would start a thread for each core, for matrices that gratum never multiplies.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    from gratum_cli.cli.app import app

    # Rows are many and hold no cycles, so collections would only cost time.
    gc.freeze()
    gc.set_threshold(200_000, 50, 100)
    gc.enable()
    bytes(2**24)  # once glibc has freed this much at a time, it stops handing back the pages of each block
    sys.setrecursionlimit(3000)  # room for the deepest row that is allowed
    app(sys.argv[1:], prog_name="gratum")


if __name__ == "__main__":
    main()
