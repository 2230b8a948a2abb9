import re
import unicodedata
from functools import lru_cache
from typing import Annotated, Literal

from typer import Argument, Option

from gratum_cli.commands import command
from gratum_cli.editing.renaming import Renaming, unchanged
from gratum_cli.engine import PureMap, Step
from gratum_cli.engine.passing import renames
from gratum_cli.errors import UsageError
from gratum_cli.values import show, split_pair


@command(
    example="gratum csv orders.csv | gratum rename-fields id=order_id qty=quantity",
    known_as=["fieldmap", "clean-names"],
)
def rename_fields(
    pairs: Annotated[
        list[str] | None, Argument(metavar="[OLD=NEW...]", help="One OLD may have several NEWs.")
    ] = None,
    only: Annotated[bool, Option("--only", help="Drop the other fields.")] = False,
    case: Annotated[
        Literal["snake"] | None,
        Option(metavar="STYLE", help="Rename the other fields too. snake turns Unit Price into unit_price."),
    ] = None,
) -> Step:
    """Rename fields, each in its place.

    All are renamed at once, so a=b b=a swaps two. Landing on a field that stays is an error.
    """
    if not (pairs or case):
        raise UsageError("give the fields to rename as OLD=NEW, or --case snake.")
    if only and (case or not pairs):
        raise UsageError("--only drops the fields that --case would rename. Give one of the two.")
    new_names: dict[str, list[str]] = {}
    for old, new in dict.fromkeys(map(_pair, pairs or ())):
        new_names.setdefault(old, []).append(new)
    others = (lambda name: ()) if only else (lambda name: (_snake_case(name),)) if case else unchanged
    renaming = Renaming(new_names, others)
    touches = [new for names in new_names.values() for new in names]
    return PureMap(
        lambda batch, ctx: renaming.apply(batch),
        needs=list(new_names),
        touches=touches,
        types=renames(new_names, others),
    )


def _pair(text: str) -> tuple[str, str]:
    old, new = split_pair(text, "OLD=NEW")
    if not new.strip():
        raise UsageError(f"{show(text)} has no new name. To drop a field, use remove-field.")
    return old, new.strip()


@lru_cache(maxsize=4096)
def _snake_case(name: str) -> str:
    """A name with no letter or digit stays as it is, and so do leading underscores, as in `_id`."""
    letters = re.sub("['’]", "", unicodedata.normalize("NFC", name))
    words = [letters[word.start() : word.end()] for word in _WORD.finditer("".join(map(_kind, letters)))]
    return name.removesuffix(name.lstrip("_")) + "_".join(words).lower() if words else name


# Over the kinds of a name's characters: HTTPStatus, userIDs and address2Line are two words each.
_WORD = re.compile("A+s0*(?![as])|A+(?=A[as])|A*[as0]+|A+")


def _kind(character: str) -> str:
    if character.isupper():
        return "A"
    if character.isdigit() or character == "s":
        return "s" if character == "s" else "0"
    return "a" if unicodedata.category(character)[0] in "LMN" else " "
