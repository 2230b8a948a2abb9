from typing import Annotated

from typer import Option

from gratum_cli.commands import command
from gratum_cli.commands.options.pgp import PgpOptions
from gratum_cli.engine import Step


@command(
    example="gratum files orders.csv | SECRET=swordfish gratum encrypt-pgp --password-env SECRET",
    holds="one batch of rows, and the names of the files",
    known_as=["encrypt", "gpg"],
)
def encrypt_pgp(
    pgp: PgpOptions, armor: Annotated[bool, Option("--armor", help="Write ASCII instead of binary.")] = False
) -> Step:
    """Encrypt the file that each row names.

    It writes x.gpg for every key of --key, or with a password, and points the field at it. The plain
    file stays.
    """
    return pgp.step(encrypts=True, armor=armor)
