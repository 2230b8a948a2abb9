"""`sftp://` locations: reading, globs and saving."""

from gratum_cli.locations.sftp.download import matches, open_input
from gratum_cli.locations.sftp.upload import RemoteFile

__all__ = ["RemoteFile", "matches", "open_input"]
