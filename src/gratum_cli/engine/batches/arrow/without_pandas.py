"""For the code that must hand Python's values to Arrow."""

import sys

import pyarrow as pa


class _NoPandas:
    """A finder. None in sys.modules would not do: Arrow's compiled import takes that for the module."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def keep_pandas_out() -> None:
    """Arrow looks for pandas once, at its first Python value, and importing that takes 0.4 s.

    Code that does use pandas is not harmed: Arrow looks again when it is asked for a data frame.
    """
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(finder)
