"""One connection to any database that SQLAlchemy knows: connecting, errors and statements."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, NoSuchModuleError, SQLAlchemyError

from gratum_cli.databases import tls
from gratum_cli.databases.holding import right_of_way
from gratum_cli.databases.statement import Statement, Syntax
from gratum_cli.errors import Failure, UsageError
from gratum_cli.values import Number, to_text
from gratum_cli.values.data_types import DataType

Result = sa.CursorResult[Any]
_T = TypeVar("_T")
_engines: dict[Hashable, sa.Engine] = {}  # a nested pipeline may connect once for each row


class Answer(NamedTuple):
    result: Result
    names: list[str]
    readers: Mapping[int, Callable[[Any], Any]]  # for the columns that the driver does not give as they are
    types: Mapping[int, DataType | None]


def driver_error(error: BaseException) -> BaseException:
    return (error.orig or error) if isinstance(error, DBAPIError) else error


def _exact(value: Any) -> Any:
    return Decimal(value.text) if type(value) is Number else value


class Session:
    syntax = Syntax()
    connection: sa.Connection
    no_tls_error = ""  # how the driver says that the server offers none
    tls_advice = ""
    plain_option = ""  # how a URL asks for no TLS

    def __init__(self, url: sa.URL, timeout: float) -> None:
        self.url, self.timeout = url, timeout
        self.label = str(sa.URL.create(url.get_backend_name(), None, None, url.host, url.port, url.database))
        self.identity: Hashable = url
        self.note: Callable[[str], None] = lambda text: None
        self._given_url, self.url = url, url.update_query_dict(self.verifying_options())

    # Connecting

    @cached_property
    def engine(self) -> sa.Engine:
        key = (self.url, self.identity, self.timeout)
        if key not in _engines:
            try:
                _engines[key] = self.make_engine()
            except NoSuchModuleError:
                raise UsageError(f"no database is known as {self.url.drivername}://.") from None
            except ImportError as error:
                raise Failure(f"{self.url.drivername}:// needs the Python package {error.name}.") from error
        return _engines[key]

    def make_engine(self) -> sa.Engine:
        return sa.create_engine(self.url, poolclass=sa.NullPool)

    @property
    def hosts(self) -> list[str]:
        return [self.url.host or ""]

    def verifying_options(self) -> dict[str, str]:
        """What the URL needs for the server's certificate and name to be checked, unless it has chosen."""
        return {}

    def exists(self) -> bool:
        return True

    def check_writable(self) -> None:
        """Fail now, where it is known without a write that one would fail."""

    @contextmanager
    def connected(self, create: bool = False) -> Iterator[Self]:
        """What is not committed inside is rolled back."""
        with self.explaining(), right_of_way(self.identity):
            self.connection = self._connect()
            try:
                self.set_up()
                self.connection.commit()
                yield self
            finally:
                with suppress(*self.errors):
                    self.close()

    def _connect(self) -> sa.Connection:
        try:
            return self.engine.connect()
        except self.errors as error:
            if self.url == self._given_url:
                raise
            said = str(driver_error(error))  # of each host that was tried
            if "certificate" in said:
                raise Failure(f"{self.label}: {self.reason(error)}.\n{self.tls_advice}") from error
            if self.no_tls_error not in said:
                raise
        tls.allow_plain(self.label, self.hosts, self.plain_option, self.note)
        self.url = self._given_url
        del self.engine
        return self.engine.connect()

    def set_up(self) -> None:
        """Settle what the session would otherwise take from the server's machine."""

    def close(self) -> None:
        self.connection.close()

    @property
    def driver(self) -> Any:
        return self.connection.connection.driver_connection

    # Errors

    @property
    def errors(self) -> tuple[type[Exception], ...]:
        return SQLAlchemyError, self.engine.dialect.loaded_dbapi.Error

    def reason(self, error: BaseException) -> str:
        """The database's own words, without the statement and values that SQLAlchemy adds."""
        return " ".join(self.describe(driver_error(error)).split()).rstrip(".")

    def describe(self, error: BaseException) -> str:
        return str(error).partition("\n")[0]

    def is_refusal(self, error: BaseException) -> bool:
        """Whether a row can be to blame, rather than the connection, a lock or a right."""
        dbapi = self.engine.dialect.loaded_dbapi
        return isinstance(driver_error(error), dbapi.IntegrityError | dbapi.DataError)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        errors = self.errors
        try:
            yield
        except errors as error:
            raise Failure(f"{self.label}: {self.reason(error)}.") from error

    # Statements

    def run(self, sql: str, **options: Any) -> Result:
        return self.connection.exec_driver_sql(sql, execution_options={"no_parameters": True, **options})

    def execute(self, statement: Statement, parameters: Mapping[str, Any], stream: bool = False) -> Result:
        sql = statement.for_driver(self.engine.dialect.paramstyle)
        if not statement.names:
            return self.run(sql, stream_results=stream)
        values = tuple(self.parameter(_exact(parameters[name])) for name in statement.names)
        return self.connection.exec_driver_sql(sql, values, {"stream_results": stream})

    def parameter(self, value: Any) -> Any:
        return to_text(value) if isinstance(value, list | dict) else value

    def ask(self, sql: str, **parameters: Any) -> Sequence[Any]:
        return self.execute(Statement(sql, self.syntax), parameters).all()

    def answer(self, result: Result) -> Answer:
        return Answer(result, list(result.keys()), {}, {})

    def stream(self, statement: Statement, parameters: Mapping[str, Any]) -> Answer:
        return self.answer(self.execute(statement, parameters, stream=True))

    def release(self, result: Result) -> None:
        """For a database where an unfinished result keeps its lock after the connection is closed."""

    def begin(self) -> None:
        """Start a transaction that writes."""

    @contextmanager
    def autocommitting(self) -> Iterator[None]:
        self.connection.execution_options(isolation_level="AUTOCOMMIT")
        yield
        self.connection.commit()
        self.connection.execution_options(isolation_level=self.connection.default_isolation_level or "")

    def committed(self, work: Callable[[], _T]) -> _T:
        """Run one statement of any kind, even one that no transaction may hold."""
        with self.autocommitting():
            return work()

    @contextmanager
    def checking_deferred(self) -> Iterator[None]:
        """At its end, raise what deferred constraints would make the commit raise."""
        yield
