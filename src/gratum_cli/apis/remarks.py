"""What an answer says about itself, beside its rows: that it failed, or that there are more."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Raw

from gratum_cli.values import decode, decode_shallow, splits, to_text

if TYPE_CHECKING:
    from gratum_cli.locations.http.transfer import Transfer

# Names are compared in lower case and without punctuation, so has_more is also hasMore.
_ABOUT_PAGES = r"(response)?meta(data)?|(page)?info|pagination|paging|pages?|links|cursor"
_MORE = (
    r"hasmore\w*|hasnext(page)?|more(results|records|itemsincollection)?|istruncated|exceededtransferlimit"
)
_LAST = r"islast(page)?|last(page)?"
_NEXT = r"(odata)?next(page|records)?(url|uri|link|token|cursor)?"
_TOTAL = r"total(count|results|items|size|records|elements|entries|rows)?|odatacount"
_PAGES = r"totalpages|pagecount"
_ERROR = r"errors?|errormessages?"
_SUCCESS = r"ok|success"
_CUT_SHORT = r"timedout|incompleteresults"
_ABOUT_ERRORS = r"error\w*|ok|success|status|code|message|description|details?|data|extensions|meta|requestid"


class Remarks:
    def __init__(self, transfer: "Transfer", json: bytes, path: str | None) -> None:
        self._transfer, self._path = transfer, path or ""
        self._top = _object(json.removeprefix(codecs.BOM_UTF8))
        self._fields = list(_beside_rows(self._top, self._path))

    def check(self) -> None:
        """Fail if the body reports an error, although its status is one of success."""
        if (said := self.error()) is not None:
            raise self._transfer.failure(f"the server reports an error: {self._transfer.quoted(said)}")

    def error(self) -> str | None:
        errors = [_words(value) for _, value in self._named(_ERROR, top=True) if _has_text(value)]
        signs = [
            f'"{name}": {to_text(value)}'
            for names, bad in ((_SUCCESS, False), (_CUT_SHORT, True), ("status", "error"))
            for name, value in self._named(names, top=True)
            if to_text(value) == to_text(bad)
        ]
        if not (errors or signs) or self._is_record(surely_failed=bool(errors and signs)):
            return None
        messages = [_words(value) for _, value in self._named("message|description", top=True) if value]
        return "; ".join([*(errors or signs), *messages])

    def _is_record(self, surely_failed: bool) -> bool:
        """A job or a test may have a field `error` or `ok` of its own, which is data."""
        if "jsonrpc" in self._top:
            return False
        if self._path:
            return "id" in self._top and self._path.partition(".")[0] in self._top
        is_all_report = all(re.fullmatch(_ABOUT_ERRORS, _plain(name)) for name in self._top)
        return not (is_all_report or (surely_failed and "id" not in self._top))

    def more(self) -> tuple[str, bool] | None:
        """The field that tells whether there are more pages, and whether there are."""
        flags = [
            (name, flag is sign)
            for names, sign in ((_MORE, True), (_LAST, False))
            for name, value in self._named(names)
            if (flag := {"true": True, "false": False}.get(to_text(value).lower())) is not None
        ]
        return max(flags, key=lambda flag: flag[1], default=None)

    def next_field(self) -> str | None:
        """One that seems to lead to another page."""
        return next((name for name, value in self._named(_NEXT) if value), None)

    def total_rows(self) -> int | None:
        headers = self._transfer.response.headers
        totals = [headers.get(name) for name in ("x-total-count", "x-total", "x-wp-total")]
        if not (span := headers.get("content-range", "")).startswith("bytes"):
            totals.append(span.partition("/")[2])
        if self._path:  # or else the rows of a page are not counted
            # Django calls it count, which elsewhere is the size of a page.
            names = _TOTAL + "|count" * ("previous" in self._top)
            totals += [value for _, value in self._named(names)]
        return _largest(totals)

    def total_pages(self) -> int | None:
        return _largest([value for _, value in self._named(_PAGES)])

    def _named(self, names: str, top: bool = False) -> Iterator[tuple[str, Any]]:
        matches = re.compile(names).fullmatch
        for prefix, name, plain, value in self._fields:
            if matches(plain) and not (top and prefix):
                with suppress(ValueError, RecursionError):  # the reader of the rows explains a bad body
                    yield prefix + name, decode(value)


def _beside_rows(fields: dict[str, Raw], path: str, prefix: str = "") -> Iterator[tuple[str, str, str, Raw]]:
    """The fields on the way to the rows, and those of objects such as pageInfo there."""
    onward = dict(splits(path))
    for name, value in fields.items():
        if name == path:
            continue
        plain = _plain(name)
        if name in onward or re.fullmatch(_ABOUT_PAGES, plain):
            yield from _beside_rows(_object(value), onward.get(name, ""), f"{prefix}{name}.")
        if name not in onward:
            yield prefix, name, plain, value


def _object(json: bytes | Raw) -> dict[str, Raw]:
    try:
        return decode_shallow(json)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return {}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _has_text(value: Any) -> bool:
    """APIs write "no error" as null, 0, "OK", [] or {"code": 0}."""
    if isinstance(value, dict):
        return value.get("code") not in (None, "", 0, "0", 200) or any(map(_has_text, value.values()))
    if isinstance(value, str):
        return value.lower() not in ("", "0", "false", "none", "null", "ok", "success")
    return value is True or (isinstance(value, list) and bool(value))


def _words(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_words, value))
    return to_text(value.get("message") or value if isinstance(value, dict) else value)


def _largest(values: list[Any]) -> int | None:
    # Elasticsearch's total is {"value": 9}.
    texts = (to_text(value.get("value") if isinstance(value, dict) else value) for value in values)
    return max((int(text) for text in texts if re.fullmatch("[0-9]{1,18}", text)), default=None)
