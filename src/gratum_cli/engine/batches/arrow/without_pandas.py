"""For the code that must hand Python's values to Arrow."""

import sys

import pyarrow as pa


def keep_pandas_out() -> None:
    """Arrow looks for pandas once, at its first Python value, and importing that takes 0.4 s.

    Code that does use pandas is not harmed: Arrow looks again when it is asked for a data frame.
    """
    if "pandas" not in sys.modules:
        sys.modules["pandas"] = None  # type: ignore[assignment]
        try:
            pa.array([])
        finally:
            del sys.modules["pandas"]
