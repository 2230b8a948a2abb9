"""The options that encrypt-pgp and decrypt-pgp share."""

from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role
from gratum_cli.pgp import Pgp


@dataclass
class PgpOptions(Pgp):
    field: Annotated[str, Argument(metavar="[FIELD]", help="The field that names each row's file.")] = "path"
    keys: Annotated[
        list[str] | None, Option("--key", metavar="FILE", help="Keys, as gpg exports them."), Role.INPUT
    ] = None
    recipients: Annotated[
        list[str] | None,
        Option("--recipient", metavar="WHO", help="Use only this key: an address, a name or a fingerprint."),
    ] = None
    password_env: Annotated[
        str | None,
        Option(
            metavar="NAME", help="The variable with a secret key's passphrase, or else a file's password."
        ),
    ] = None
    output_dir: Annotated[
        str | None, Option(metavar="DIR", help="Write there, instead of beside each file."), Role.OUTPUT
    ] = None
