"""`s3://` locations: reading, globs, saving and moving."""

from gratum_cli.locations.s3.download import open_input
from gratum_cli.locations.s3.listing import entries, matches
from gratum_cli.locations.s3.moving import move, remove
from gratum_cli.locations.s3.upload import Upload

open_output = Upload

__all__ = ["entries", "matches", "move", "open_input", "open_output", "remove"]
