from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from typer import Option

from gratum_cli.commands import command
from gratum_cli.commands.options.fields import Fields
from gratum_cli.editing import apply_changes
from gratum_cli.editing.changes import TEXT_OR_NULL, attempt, once_each
from gratum_cli.editing.day_order import OnceDecided
from gratum_cli.engine import Batch, Column, Context, PureMap, Step
from gratum_cli.engine.batches.texts import texts_of
from gratum_cli.engine.passing import keeps_but
from gratum_cli.errors import UsageError
from gratum_cli.values import parse_fields
from gratum_cli.values.data_types import MOMENT
from gratum_cli.values.spellings import date_formats, zones
from gratum_cli.values.spellings.dates import read_dates


@command(
    example="gratum csv orders.csv | gratum as-date day --to '%d %b %Y'",
    holds="one batch of rows; up to 10,000 rows while the order of day and month is in doubt",
    known_as=["date", "strptime", "strftime", "datefmt", "as-time"],
)
def as_date(
    fields: Fields,
    day_first: Annotated[bool, Option("--day-first", help="04/05/2021 is 4 May.")] = False,
    month_first: Annotated[bool, Option("--month-first", help="04/05/2021 is April 5.")] = False,
    formats: Annotated[
        list[str] | None,
        Option("--format", metavar="FORMAT", help="As for strptime, or epoch, epoch-ms or excel."),
    ] = None,
    to: Annotated[str | None, Option(metavar="FORMAT", help="Write this format instead of ISO.")] = None,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="The zone of times that name none: Europe/Berlin, +01:00.")
    ] = None,
    utc: Annotated[bool, Option("--utc", help="Convert times to UTC, so that they sort as text.")] = False,
    to_zone: Annotated[str | None, Option(metavar="ZONE", help="Convert times to this zone.")] = None,
) -> Step:
    """Convert dates and times to ISO 8601 text.

    It takes what has one reading, such as 2024/03/01, 1 Mar 2024 or 13.05.2021. The order in 04/05/2021
    is decided for each field by a value in its first 10,000 rows that proves one. Blanks become null.
    Anything else is rejected as INVALID_FORMAT.
    """
    if day_first + month_first + bool(formats) > 1:
        raise UsageError("give only one of --day-first, --month-first and --format.")
    if utc and to_zone is not None:
        raise UsageError("give only one of --utc and --to-zone.")
    names = parse_fields(fields)
    orders = dict.fromkeys(names, day_first) if day_first or month_first else {}
    by_format = date_formats.reader(formats) if formats else None
    stages: list[Callable[[str], Any]] = []
    stages += [partial(zones.in_zone, zones.find_zone(timezone))] if timezone is not None else []
    stages += [zones.in_utc] if utc else []
    zone = None if to_zone is None else zones.find_zone(to_zone)
    writer = None if to is None else date_formats.writer(to)
    assumes_utc = timezone is None and (utc or to_zone is not None or to in ("epoch", "epoch-ms", "%s"))

    def change(field: str, ctx: Context, column: Column) -> list[Any] | None:
        def convert(texts: list[str]) -> list[Any]:
            dates = by_format(texts) if by_format else read_dates(texts, orders.get(field))
            if assumes_utc and any(zones.lacks_zone(iso) for iso in dates if type(iso) is str):
                ctx.note(f"times in {field} that name no zone are taken as UTC (--timezone names another)")
            for stage in stages:
                dates = attempt(stage, dates)
            if zone:
                dates = zones.all_to_zone(zone, dates) or attempt(partial(zones.to_zone, zone), dates)
            return attempt(writer, dates) if writer else dates

        cells = once_each(list(map(str.strip, texts_of(column))), convert)
        return None if cells == column.values and column.kinds <= TEXT_OR_NULL else cells

    def each(batch: Batch, ctx: Context) -> Batch:
        return apply_changes(batch, ctx, {field: partial(change, field, ctx) for field in names}, fills=True)

    return (
        PureMap(each, needs=names) if orders or formats else OnceDecided(each, needs=names, orders=orders)
    ).passing(keeps_but(names, MOMENT if to is None else None))
