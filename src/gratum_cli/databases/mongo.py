"""MongoDB's documents as rows."""

import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from urllib.parse import unquote

import bson
import msgspec
import pymongo
import pymongo.uri_parser
from bson import json_util
from bson.codec_options import DatetimeConversion
from pymongo.errors import PyMongoError

from gratum_cli.databases import tls
from gratum_cli.engine import Context, Lines, conceal
from gratum_cli.errors import Failure, UsageError
from gratum_cli.values import Row, show
from gratum_cli.values.data_types import DataType

_PLAIN = frozenset({str, int, bool, type(None)})
_OPTIONS: Any = bson.CodecOptions(
    tz_aware=True, tzinfo=UTC, datetime_conversion=DatetimeConversion.DATETIME_AUTO
)
_BATCH_DOCUMENTS = 2000
_TLS_ADVICE = "\nAdd ?tlsCAFile=FILE to the URL to trust its CA, or ?tlsInsecure=true to skip the check."


def parse_query(text: str) -> Row:
    """Extended JSON, in which {"$oid": …} and {"$date": …} stand for their types."""
    try:
        query = json.loads(text, object_pairs_hook=_extended)
        bson.encode({"query": query})
    except (ValueError, TypeError, LookupError, ArithmeticError, bson.errors.BSONError) as error:
        raise UsageError(f"the query {show(text)} is not JSON: {error}.") from error
    if not isinstance(query, dict):
        raise UsageError(f"the query {show(text)} is not a JSON object.")
    return query


def _extended(pairs: list[tuple[str, Any]]) -> Any:
    """One object of a query. The driver's own parser drops what stands beside some of its keywords."""
    members = dict(pairs)
    if len(members) < len(pairs):
        raise UsageError("the query repeats a name in one object. Join the conditions, or list them in $and.")
    if "$regex" in members and (
        members.keys() - {"$regex", "$options"} or set(members.get("$options", "")) - set("imsux")
    ):
        return members  # an operator among others, which the server reads
    value = json_util.object_hook(members)
    if (
        value is not members
        and members.keys() & {"$binary", "$undefined"}
        and len(members.keys() - {"$type"}) > 1
    ):
        raise UsageError("in the query, a value such as $binary stands beside a condition. Put it in $eq.")
    return value


def documents(
    url: str,
    password: str | None,
    timeout: float,
    collection: str,
    query: Row,
    fields: Sequence[str],
    ctx: Context,
) -> Iterator[Lines]:
    try:
        with _client(url, password, timeout, ctx.note) as client:
            database = _database(client)
            projection = {"_id": False} | dict.fromkeys(fields, True) if fields else None
            done = 0
            for raw in database[collection].find_raw_batches(query, projection, batch_size=_BATCH_DOCUMENTS):
                found = bson.decode_all(raw, _OPTIONS)
                dates = {name for row in found for name, value in row.items() if type(value) is datetime}
                ctx.reading.add_types(dict.fromkeys(dates, DataType("timestamptz", places=3)))
                rows = list(map(_plain, found))
                yield Lines.of(rows, range(done + 1, done + len(rows) + 1))
                done += len(rows)
            if not done and collection not in database.list_collection_names(authorizedCollections=True):
                raise Failure(f"{database.name} has no collection {show(collection)}.")
    except PyMongoError as error:
        reason = re.split(r", full error:| \(configured timeouts|, Timeout: ", str(error))[0]
        advice = _TLS_ADVICE * ("CERTIFICATE_VERIFY_FAILED" in reason)
        raise Failure(f"MongoDB: {reason.rstrip('.')}.{advice}") from error


def _client(
    url: str, password: str | None, timeout: float, note: Callable[[str], None]
) -> "pymongo.MongoClient[Row]":
    if written := re.match(r"[^/]+://[^:/]*:(.+)@", url):
        conceal(unquote(written[1]))
    waits = ("connectTimeoutMS", "serverSelectionTimeoutMS")
    options: dict[str, Any] = {name: int(timeout * 1000) for name in waits if name.lower() not in url.lower()}
    if password is not None:
        options["password"] = password
    try:
        return pymongo.MongoClient(url, **options, **_tls_options(url, timeout, note))
    except (ValueError, pymongo.errors.InvalidURI):  # its own words may quote a piece of the password
        raise UsageError(
            "the URL is not of the form mongodb://user@host:port/name, with any password percent-encoded."
        ) from None


def _tls_options(url: str, timeout: float, note: Callable[[str], None]) -> dict[str, Any]:
    if url.startswith("mongodb+srv://") or re.search(r"[?&;](tls|ssl)\w*=", url, re.IGNORECASE):
        return {}  # the driver verifies unless it is told not to
    nodes = pymongo.uri_parser.parse_uri(url)["nodelist"]
    remote = [(host, port) for host, port in nodes if port and tls.is_remote(host)]
    if remote:
        if not any(tls.refuses_handshake(host, port, timeout) for host, port in remote):
            return {"tls": True}
        tls.allow_plain(remote[0][0], [host for host, _ in remote], "tls=false", note)
    return {}


def _database(client: "pymongo.MongoClient[Row]") -> Any:
    try:
        return client.get_default_database()
    except pymongo.errors.ConfigurationError:
        raise UsageError("the URL names no database. End it with /NAME.") from None


def _plain(value: Any) -> Any:
    kind = type(value)
    if kind is dict:
        return {name: item if type(item) in _PLAIN else _plain(item) for name, item in value.items()}
    if kind is list:
        return list(map(_plain, value))
    if kind in _PLAIN or (kind is float and math.isfinite(value)):
        return value
    if kind is bson.ObjectId:
        return str(value)
    if kind is bson.Int64:
        return int(value)
    if kind is datetime:
        return value.isoformat()
    if kind in (float, bson.Decimal128):
        number = Decimal(str(value))
        return msgspec.Raw(str(number)) if number.is_finite() else str(number)
    if kind is bson.Binary and value.subtype == bson.binary.UUID_SUBTYPE:
        return str(value.as_uuid())
    if isinstance(value, bytes):
        return bytes(value)  # written as base64
    return msgspec.Raw(json_util.dumps(value, separators=(",", ":")))
