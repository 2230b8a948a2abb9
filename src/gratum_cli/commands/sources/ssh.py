import os
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.listing import Age, ListingOptions
from gratum_cli.engine import Batches, Context, Source, Step
from gratum_cli.locations.listing import listed


@command(
    example="gratum ssh reports@files.example.com:outbox --glob '*.csv' | gratum exchange 'read {path}'",
    holds="the list of files",
    known_as=["sftp", "scp"],
)
def ssh(
    place: Annotated[
        str,
        Argument(metavar="[USER@]HOST:PATH", help="A remote folder, file or glob; or an sftp:// location."),
        Role.INPUT,
    ],
    listing: ListingOptions,
    age: Age,
    download: Annotated[
        str | None,
        Option(metavar="DIR", help="Fetch the files to here; path is then the local copy."),
        Role.OUTPUT,
    ] = None,
    port: Annotated[
        int | None, Option(metavar="N", min=1, max=65535, help="The server's port; or GRATUM_SSH_PORT.")
    ] = None,
    identity: Annotated[
        str | None,
        Option("--identity", "-i", metavar="FILE", help="A private key; or GRATUM_SSH_IDENTITY."),
        Role.INPUT,
    ] = None,
    password_env: Annotated[
        str | None,
        Option(
            metavar="NAME", help="The variable with the password or passphrase; or GRATUM_SSH_PASSWORD_ENV."
        ),
    ] = None,
    known_hosts: Annotated[
        str | None,
        Option(metavar="FILE", help="The host keys to trust; or GRATUM_SSH_KNOWN_HOSTS."),
        Role.INPUT,
    ] = None,
    timeout: Annotated[
        float | None,
        Option(
            metavar="SECONDS", min=0.001, help="Give up on a server this long silent; or GRATUM_SSH_TIMEOUT."
        ),
    ] = None,
) -> Step:
    """List or fetch files over SFTP."""
    from gratum_cli.locations.sftp.files import entries, location_of
    from gratum_cli.locations.sftp.login import sealed

    files = {"identity": identity, "known-hosts": known_hosts}
    options = {"port": port, "password-env": password_env, "timeout": timeout}
    options |= {name: os.path.abspath(os.path.expanduser(path)) for name, path in files.items() if path}
    address, pattern = location_of(place)

    def read(ctx: Context) -> Batches:
        waiting = listing.of_inbox(age.seconds, ctx)
        return listed(entries(sealed(address, options), pattern, waiting, download, ctx), ctx)

    return Source(read)
