"""From names to bytes and back: `expand` and `open_input` for reading, `open_output` for writing."""

from gratum_cli.locations.output import Output
from gratum_cli.locations.reading import expand, open_input
from gratum_cli.locations.writing import open_output

__all__ = [
    "Output", "expand", "open_input", "open_output",
    # Modules, which are loaded only where they are used:
    "appending", "chunks", "compression", "http", "local", "names", "pipes", "reading", "sftp", "writing",
]  # fmt: skip
