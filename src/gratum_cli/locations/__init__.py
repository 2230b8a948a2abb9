"""From names to bytes and back: `expand` and `open_input` for reading, `open_output` for writing."""

from gratum_cli.locations.reading import expand, open_input
from gratum_cli.locations.writing import Output, open_output

__all__ = ["Output", "expand", "open_input", "open_output"]
