"""OpenPGP for the files that rows name."""

from gratum_cli.pgp.files import Pgp

__all__ = ["Pgp"]
