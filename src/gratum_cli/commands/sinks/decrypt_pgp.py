from gratum_cli.commands import command
from gratum_cli.commands.options.pgp import PgpOptions
from gratum_cli.engine import Step


@command(
    example="export SECRET=swordfish; gratum files orders.csv | gratum encrypt-pgp --password-env SECRET"
    " | gratum decrypt-pgp --password-env SECRET --output-dir plain",
    holds="one batch of rows, and the names of the files",
    known_as=["decrypt"],
)
def decrypt_pgp(pgp: PgpOptions) -> Step:
    """Decrypt the file that each row names.

    It writes x for x.gpg, x.pgp or x.asc, and points the field at it. A damaged file is rejected as
    RUNTIME_ERROR, and leaves no plain text. Signatures are not checked.
    """
    return pgp.step(encrypts=False)
