"""MongoDB's documents as rows."""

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
from gratum_cli.engine.batches import Lines
from gratum_cli.engine.errors import Failure, UsageError
from gratum_cli.engine.secrets import conceal
from gratum_cli.engine.values import Row, show

_PLAIN = frozenset({str, int, bool, type(None)})
_OPTIONS: Any = bson.CodecOptions(
    tz_aware=True, tzinfo=UTC, datetime_conversion=DatetimeConversion.DATETIME_AUTO
)
_BATCH_DOCUMENTS = 2000
_TLS_ADVICE = "\nAdd ?tlsCAFile=FILE to the URL to trust its CA, or ?tlsInsecure=true to skip the check."


def parse_query(text: str) -> Row:
    """Extended JSON, in which {"$oid": …} and {"$date": …} stand for their types."""
    try:
        query = json_util.loads(text)
    except (ValueError, TypeError, bson.errors.BSONError) as error:
        raise UsageError(f"the query {show(text)} is not JSON: {error}.") from error
    if not isinstance(query, dict):
        raise UsageError(f"the query {show(text)} is not a JSON object.")
    return query


def documents(
    url: str,
    password: str | None,
    timeout: float,
    collection: str,
    query: Row,
    fields: Sequence[str],
    note: Callable[[str], None],
) -> Iterator[Lines]:
    try:
        with _client(url, password, timeout, note) as client:
            database = _database(client)
            projection = {"_id": False} | dict.fromkeys(fields, True) if fields else None
            done = 0
            for raw in database[collection].find_raw_batches(query, projection, batch_size=_BATCH_DOCUMENTS):
                rows = list(map(_plain, bson.decode_all(raw, _OPTIONS)))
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
    for host, port in pymongo.uri_parser.parse_uri(url)["nodelist"]:
        if port and tls.is_remote(host):
            if not tls.refuses_handshake(host, port, timeout):
                return {"tls": True}
            note(tls.PLAIN.format(host))
            break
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
