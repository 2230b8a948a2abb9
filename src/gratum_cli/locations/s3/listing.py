"""The objects under a prefix, and those that match a glob. A folder is a prefix that ends in a slash."""

import re
from collections.abc import Iterator
from typing import Any

from gratum_cli.errors import Failure
from gratum_cli.locations.listing import Entry, Listing
from gratum_cli.locations.names import glob_matches, pattern_of
from gratum_cli.locations.s3.client import Address, client, explaining
from gratum_cli.locations.schemes import LOCAL, SCHEMES, scheme_of

_Facts = dict[str, Any]  # of one object, as the service lists it


def matches(pattern: str) -> list[str]:
    bucket, glob = Address.of(pattern)
    fixed = _before_wildcard(glob)
    rest = glob[len(fixed) :]
    keys = [facts["Key"] for facts in _objects(Address(bucket, fixed), deep="/" in rest or "**" in rest)]
    if glob in keys:
        return [pattern]
    return [str(Address(bucket, key)) for key in sorted(keys) if glob_matches(key, glob)]


def entries(location: str, listing: Listing) -> Iterator[Entry]:
    address, pattern = Address.of(location), pattern_of(location)
    glob = pattern and Address.of(pattern).key
    aside = _set_aside(address, _before_wildcard(glob) if glob else _as_folder(address.key), listing)
    found = _named(address, listing) or (_matching(address.bucket, glob) if glob else [])
    if glob and not found:  # a folder may be empty, since it is there only while it holds something
        raise Failure(f"no file matches {location}.")
    for relative, facts in found:
        if listing.wants(relative) and not (key := facts["Key"]).startswith(aside):
            path = str(Address(address.bucket, key))
            yield Entry(path, key.rpartition("/")[2], facts["Size"], facts["LastModified"])


def _named(address: Address, listing: Listing) -> list[tuple[str, _Facts]]:
    """The object of that name, or else those in that folder, each with its path below it."""
    folder = _as_folder(address.key)
    if folder != address.key:
        with explaining("list", address):
            first = client().list_objects_v2(Bucket=address.bucket, Prefix=address.key, MaxKeys=1)
        if same := [facts for facts in first.get("Contents", ()) if facts["Key"] == address.key]:
            return [(address.key.rpartition("/")[2], same[0])]
    inside = _objects(Address(address.bucket, folder), deep=not listing.no_recursive)
    return [(facts["Key"][len(folder) :], facts) for facts in inside]


def _matching(bucket: str, glob: str) -> list[tuple[str, _Facts]]:
    """Also the objects in a folder that matches."""
    found = []
    for facts in _objects(Address(bucket, _before_wildcard(glob)), deep=True):
        names = facts["Key"].split("/")
        for depth in range(len(names) - glob.endswith("/"), 0, -1):
            if glob_matches("/".join(names[:depth]), glob.rstrip("/")):
                found.append(("/".join(names[depth:]) or names[-1], facts))
                break
    return found


def _set_aside(address: Address, start: str, listing: Listing) -> tuple[str, ...]:
    """The folders of `move` that a listing could wander into, as opposed to those that it names."""
    places = (
        address.beside(place) for place in listing.set_aside if scheme_of(place) in (LOCAL, SCHEMES["s3"])
    )
    folders = (_as_folder(place.key) for place in places if place.bucket == address.bucket)
    return tuple(folder for folder in folders if not start.startswith(folder))


def _objects(prefix: Address, deep: bool) -> Iterator[_Facts]:
    """Without the empty objects by which consoles mark folders."""
    with explaining("list", prefix):
        pages = client().get_paginator("list_objects_v2")
        for page in pages.paginate(
            Bucket=prefix.bucket, Prefix=prefix.key, **{} if deep else {"Delimiter": "/"}
        ):
            yield from (facts for facts in page.get("Contents", ()) if not facts["Key"].endswith("/"))


def _before_wildcard(glob: str) -> str:
    return re.split(r"[*?[]", glob)[0]


def _as_folder(key: str) -> str:
    return key and key.removesuffix("/") + "/"
