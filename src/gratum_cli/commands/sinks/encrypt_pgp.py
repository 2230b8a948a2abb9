from typing import Annotated

from typer import Option

from gratum_cli.commands import command
from gratum_cli.commands.options.pgp import Conversion, Pgp
from gratum_cli.engine import Step
from gratum_cli.errors import UsageError


@command(
    example="gratum files orders.csv | SECRET=swordfish gratum encrypt-pgp --password-env SECRET",
    holds="one batch of rows, and the names of the files",
    known_as=["encrypt", "gpg"],
)
def encrypt_pgp(
    pgp: Pgp, armor: Annotated[bool, Option("--armor", help="Write ASCII instead of binary.")] = False
) -> Step:
    """Encrypt the file that each row names.

    It writes x.gpg for every key of --key, or with a password, and points the field at it. The plain
    file stays.
    """
    if pgp.keys and pgp.password_env is not None:
        raise UsageError("a public key needs no password. Give either --key or --password-env.")

    def prepare() -> Conversion:
        from gratum_cli.pgp.crypto import encrypter

        return encrypter(pgp.keys or (), pgp.recipients or (), pgp.password(), armor)

    return pgp.step(prepare, rename=lambda name: name + ".gpg", private=False)
