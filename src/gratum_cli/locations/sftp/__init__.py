"""`sftp://` locations: reading, globs and saving."""

from functools import partial

from gratum_cli.locations.sftp.download import matches, open_input
from gratum_cli.locations.sftp.upload import RemoteFile

open_output, open_direct = RemoteFile, partial(RemoteFile, direct=True)

__all__ = ["matches", "open_direct", "open_input", "open_output"]
