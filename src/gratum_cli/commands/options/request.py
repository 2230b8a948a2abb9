"""The options of `http` and `post` that make a request and send it."""

from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Option

from gratum_cli.apis import Call, Endpoint, Sending
from gratum_cli.commands import Role


@dataclass
class EndpointOptions(Endpoint):
    url: Annotated[str, Argument(metavar="URL", help="An http:// or https:// address.")]
    method: Annotated[
        str | None, Option("--method", "-X", metavar="METHOD", help="By default POST with a body, else GET.")
    ] = None
    header: Annotated[
        list[str] | None, Option("--header", "-H", metavar="NAME:TEXT", help="Send a header.")
    ] = None
    header_env: Annotated[
        list[str] | None,
        Option(metavar="HEADER=NAME", help="Send a header whose value is in an environment variable."),
    ] = None
    query: Annotated[list[str] | None, Option(metavar="NAME=TEXT", help="Add to the URL's query.")] = None
    user: Annotated[str | None, Option(metavar="NAME", help="Log in with basic authentication.")] = None
    password_env: Annotated[
        str | None, Option(metavar="NAME", help="The environment variable that holds the password.")
    ] = None
    token_env: Annotated[
        str | None, Option(metavar="NAME", help="The environment variable that holds a bearer token.")
    ] = None


@dataclass
class CallOptions(EndpointOptions, Call):
    body: Annotated[
        str | None, Option(metavar="JSON", help="Send this body as it is; @FILE sends a file."), Role.CODE
    ] = None
    field: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="Send a field of a JSON body; NAME:=JSON is exact."),
        Role.ASSIGNMENT,
    ] = None
    form: Annotated[list[str] | None, Option(metavar="NAME=TEXT", help="Send a field of a form body.")] = None


@dataclass
class SendingOptions(Sending):
    oauth_url: Annotated[
        str | None, Option(metavar="URL", help="Fetch tokens here, with OAuth 2 client credentials.")
    ] = None
    client_id: Annotated[str | None, Option(metavar="TEXT", help="The OAuth client's id.")] = None
    client_secret_env: Annotated[
        str | None, Option(metavar="NAME", help="The environment variable that holds the client's secret.")
    ] = None
    oauth_scope: Annotated[
        list[str] | None, Option("--scope", metavar="TEXT", help="Ask for a token with this scope.")
    ] = None
    rate: Annotated[
        str | None, Option(metavar="N/s", help="Send at most this many requests, as in 5/s or 100/min.")
    ] = None
    timeout: Annotated[
        float, Option(metavar="SECONDS", min=0.001, max=10**6, help="Give up on a server this long silent.")
    ] = 30
    retries: Annotated[
        int, Option(metavar="N", min=0, help="Try again this often after a 429, 5xx or dropped connection.")
    ] = 4
    max_wait: Annotated[
        float, Option(metavar="SECONDS", min=0, max=10**6, help="Fail if the server asks for a longer wait.")
    ] = 300
