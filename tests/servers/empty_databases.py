import itertools

import pytest
from servers import databases as servers
from support import gratum, rows

_numbers = itertools.count()


class Database:
    def __init__(self, kind, url):
        self.kind, self.url = kind, url
        self.family = "mysql" if kind == "mariadb" else kind

    def sql(self, *statements):
        """The rows of the last one."""
        return [rows("sql", self.url, statement) for statement in statements][-1]

    def values(self, query):
        return [tuple(row.values()) for row in self.sql(query)]

    def load(self, data, *options, table="t"):
        return gratum("load", self.url, table, *options, stdin=data)

    def loaded(self, data, *options, table="t"):
        result = self.load(data, *options, table=table)
        assert result.status == 0, result.stderr
        return result

    def tables(self):
        query = {
            "sqlite": "SELECT name FROM sqlite_master WHERE type = 'table'",
            "postgres": "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
            "mysql": "SHOW TABLES",
        }
        return sorted(name for (name,) in self.values(query[self.family]))


@pytest.fixture
def sqlite(tmp_path):
    (tmp_path / "test.db").touch()
    return Database("sqlite", "test.db")


def _new_database(kind, server):
    name = f"test_{next(_numbers)}"
    rows("sql", server, f"CREATE DATABASE {name}")
    return Database(kind, server.removesuffix(servers.DATABASE) + name)


@pytest.fixture
def postgres(postgres_server):
    return _new_database("postgres", postgres_server)


@pytest.fixture
def mariadb(mariadb_server):
    return _new_database("mariadb", mariadb_server)


@pytest.fixture
def mysql(mysql_server):
    return _new_database("mysql", mysql_server)


@pytest.fixture(params=["mariadb", "mysql"])
def either_mysql(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["sqlite", "postgres", "mariadb", "mysql"])
def db(request):
    """An empty database of each kind."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["postgres", "mariadb", "mysql"])
def server(request):
    return request.getfixturevalue(request.param)
