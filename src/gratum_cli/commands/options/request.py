"""The options of `http` that make its request."""

from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Option

from gratum_cli.apis import Call
from gratum_cli.commands import Role


@dataclass
class CallOptions(Call):
    url: Annotated[str, Argument(metavar="URL", help="An http:// or https:// address.")]
    method: Annotated[
        str | None, Option("--method", "-X", metavar="METHOD", help="By default GET, or POST with a body.")
    ] = None
    header: Annotated[
        list[str] | None, Option("--header", "-H", metavar="NAME:TEXT", help="Send a header.")
    ] = None
    header_env: Annotated[
        list[str] | None,
        Option(metavar="HEADER=NAME", help="Send a header whose value is in an environment variable."),
    ] = None
    query: Annotated[list[str] | None, Option(metavar="NAME=TEXT", help="Add to the URL's query.")] = None
    body: Annotated[
        str | None, Option(metavar="JSON", help="Send this body as it is; @FILE sends a file."), Role.CODE
    ] = None
    field: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="Send a field of a JSON body; NAME:=JSON is exact."),
        Role.ASSIGNMENT,
    ] = None
    user: Annotated[str | None, Option(metavar="NAME", help="Log in with basic authentication.")] = None
    password_env: Annotated[
        str | None, Option(metavar="NAME", help="The environment variable that holds the password.")
    ] = None
    token_env: Annotated[
        str | None, Option(metavar="NAME", help="The environment variable that holds a bearer token.")
    ] = None
