"""`sftp://` locations: reading, globs, saving and moving."""

from functools import partial

from gratum_cli.locations.sftp.download import matches, open_input
from gratum_cli.locations.sftp.files import entries_at as entries
from gratum_cli.locations.sftp.moving import move, remove
from gratum_cli.locations.sftp.upload import RemoteFile

open_output, open_direct = RemoteFile, partial(RemoteFile, direct=True)

__all__ = ["entries", "matches", "move", "open_direct", "open_input", "open_output", "remove"]
