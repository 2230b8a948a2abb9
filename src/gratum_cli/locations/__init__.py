"""From names to bytes and back. `schemes.py` has the table of the places that a name can lead to."""

from gratum_cli.locations.folders import files_below, has_file, may_be_folder
from gratum_cli.locations.local import is_special
from gratum_cli.locations.names import below, identity_of, literal, located, name_of, path_of, shown
from gratum_cli.locations.output import Output
from gratum_cli.locations.reading import expand, open_archive, open_input, open_packed, open_with_charset
from gratum_cli.locations.schemes import scheme_of
from gratum_cli.locations.writing import check_writable, open_output, open_unstaged, try_output

__all__ = [
    "below", "identity_of", "literal", "located", "name_of", "path_of", "scheme_of", "shown",
    "expand", "open_archive", "open_input", "open_packed", "open_with_charset",
    "files_below", "has_file", "may_be_folder",
    "Output", "check_writable", "is_special", "open_output", "open_unstaged", "try_output",
    # Modules, which are loaded only where they are used:
    "appending", "chunks", "compression", "http", "listing", "moving", "pipes", "sftp", "steady",
]  # fmt: skip
