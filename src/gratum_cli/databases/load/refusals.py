"""Finding the rows that are to blame when many are refused at once."""

from collections.abc import Callable, Iterator

from gratum_cli.databases.database import Database

Attempt = Callable[[slice], str | None]  # why those rows are refused, if they are


def culprits(count: int, attempt: Attempt) -> Iterator[tuple[int, str]]:
    """The index of each row that is refused on its own, and why. Every other row is taken once, in order.

    The stride halves at a refusal and doubles otherwise, so rare and common culprits both cost few attempts.
    """
    start, stride = 0, count
    while start < count:
        stop = min(start + stride, count)
        if (reason := attempt(slice(start, stop))) is None:
            start, stride = stop, stride * 2
        elif stop - start > 1:
            stride = (stop - start) // 2
        else:
            yield start, reason
            start, stride = stop, 1


def refusal(database: Database, write: Callable[[], None]) -> str | None:
    """Write, or else leave no trace and give the database's reason. Any other error is raised."""
    before = database.connection.begin_nested()
    try:
        write()
    except database.errors as error:
        if not database.is_refusal(error):
            raise
        try:
            before.rollback()
        except database.errors:  # the refusal took the whole transaction along
            raise error from None
        return database.reason(error)
    before.commit()
    return None
