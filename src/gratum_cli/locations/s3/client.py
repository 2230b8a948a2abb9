"""Addresses, the connection to the service, and its errors in plain words."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from gratum_cli.errors import Failure

_CONNECTIONS = 64  # for the workers of an exchange, each with a few transfers
_WRONG_KEY = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
_CAUSES = {
    "404": "there is no such object",
    "NoSuchKey": "there is no such object",
    "NoSuchBucket": "there is no such bucket",
    "InvalidAccessKeyId": f"the server does not know the access key. {_WRONG_KEY}",
    "SignatureDoesNotMatch": f"the secret key is wrong. {_WRONG_KEY}",
    "PreconditionFailed": "something else has changed it meanwhile",
}
_making = threading.Lock()


class Address(NamedTuple):
    bucket: str
    key: str  # as it is, with no percent-encoding

    @classmethod
    def of(cls, location: str) -> "Address":
        bucket, _, key = location.partition("://")[2].partition("/")
        if not re.fullmatch(r"[\w.-]+", bucket, re.ASCII):
            raise Failure(
                f"{location} names no bucket. Write s3://BUCKET/KEY, with no wildcard in BUCKET. "
                "A server goes in AWS_ENDPOINT_URL, and credentials in the usual AWS variables."
            )
        return cls(bucket, key)

    @classmethod
    def of_object(cls, location: str) -> "Address":
        if not (address := cls.of(location)).key.rpartition("/")[2]:
            raise Failure(f"{location} is a folder. Name a file in it.")
        return address

    @property
    def names(self) -> dict[str, str]:
        return {"Bucket": self.bucket, "Key": self.key}

    def beside(self, place: str) -> "Address":
        """A plain path starts at the top of this bucket."""
        return Address.of(place) if "://" in place else Address(self.bucket, re.sub(r"^(\.?/)+", "", place))

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}"


def client() -> Any:
    with _making:
        return _client_of(os.getpid())


@cache
def _client_of(process: int) -> Any:
    """A forked worker must not use the sockets of its parent."""
    config = Config(
        connect_timeout=10,
        max_pool_connections=_CONNECTIONS,
        retries={"mode": "standard"},
        request_checksum_calculation="when_required",  # many servers refuse the newer checksums
        response_checksum_validation="when_required",
    )
    return boto3.Session().client("s3", config=config)


def code_of(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code"))


def conditionally(request: Callable[..., Any], condition: dict[str, str], **arguments: Any) -> None:
    """Some servers refuse a write that has a condition."""
    try:
        request(**arguments, **condition)
    except ClientError as error:
        if code_of(error) != "NotImplemented":
            raise
        request(**arguments)


@contextmanager
def explaining(verb: str, address: Address) -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError, ValueError) as error:  # the last for a malformed endpoint
        raise Failure(f"cannot {verb} {address}: {_cause(error).rstrip('.')}.") from error


def _cause(error: Exception) -> str:
    if isinstance(error, NoCredentialsError):
        return "there are no credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
    if isinstance(error, ClientError):
        code, message = code_of(error), error.response.get("Error", {}).get("Message") or "no reason"
        return _CAUSES.get(code) or f"the server answers {code} ({message.rstrip('.')})"
    return " ".join(str(error).split())
