"""A query loads only the fields that it can see, and its result does not show that."""

import random
from pathlib import Path

import pytest
from support import gratum

from gratum_cli.query import narrowing, store
from gratum_cli.query.naming import Mentions

ALL = None
QUERIES = {
    "SELECT city, sum(amount) AS s FROM stdin GROUP BY 1 ORDER BY 1": {"city", "amount"},
    "SELECT count(*) FROM stdin": set(),
    'SELECT max(LATE), max(id_2), max("say ""hi""") FROM stdin': {"late", "id", "ID", 'say "hi"'},
    "SELECT sum(s.user.age * 2), max(city.upper()) FROM stdin s": {"user", "city"},
    "WITH c AS (SELECT day FROM stdin) SELECT max(day) FROM c UNION ALL SELECT NULL ORDER BY 1": {"day"},
    "SELECT count(*) FROM stdin a JOIN stdin b USING (city)": {"city"},
    "SELECT 1.50 AS amount FROM stdin LIMIT 1": {"amount"},
    "SELECT max(substr(day, 1, 7)), count(odd) FROM stdin": {"day", "odd"},
    "SELECT citty FROM stdin": set(),
    "FROM stdin": ALL,
    "SELECT max(COLUMNS('a.*t')) FROM stdin": ALL,
    "SELECT #2 FROM stdin": ALL,
    "SELECT stdin FROM stdin": ALL,
    "SELECT to_json(s) FROM stdin s": ALL,
    "SELECT s.to_json() FROM stdin s": ALL,
    "SELECT y FROM stdin s(x, y)": ALL,
    "SELECT count(*) FROM stdin a NATURAL JOIN stdin b": ALL,
    "SELECT column_type FROM (DESCRIBE stdin)": ALL,
    "SELECT data_type FROM information_schema.columns WHERE table_name = 'stdin'": ALL,
    "SELECT count(DISTINCT t) FROM query_table('stdin') t": ALL,
    "SELECT count(*) FROM (PIVOT stdin ON city IN ('a') USING count(*))": ALL,
    "CREATE TABLE t AS FROM stdin; SELECT count(odd) FROM t": ALL,
}


def write_files(chance):
    choices = {
        "id": ["1", "2", "3"],
        "city": ['"a"', r'"\u00e9"', "null"],
        "amount": ["1.5", "2.25", "3.00"],
        "day": ['"2024-01-02"', '"2023-05-06"'],
        "user": ['{"age":3}', '{"age":4}'],
        "odd": ["1", '"x"'],
    }
    for at in range(5):
        choices |= {2: {"late": ["7", "8"], "ID": ["9"]}, 4: {r"say \"hi\"": ["5"]}}.get(at, {})
        some = [[name for name in choices if chance.random() < 0.9] for _ in range(110)]
        lines = (",".join(f'"{name}":{chance.choice(choices[name])}' for name in names) for names in some)
        Path(f"in{at}.jsonl").write_text("".join(f"{{{line}}}\n" for line in lines))


@pytest.mark.parametrize(("sql", "fields"), QUERIES.items())
def test_the_same_result_from_fewer_fields(sql, fields, monkeypatch):
    write_files(random.Random(sql))
    Path("q.sql").write_text(sql)
    monkeypatch.setattr("gratum_cli.engine.batches.enlarging._ENOUGH_ROWS", 1)
    loaded, tables = set(), []
    column, table = store.Store._column, narrowing.Table
    monkeypatch.setattr(store.Store, "_column", lambda self, field: loaded.add(field) or column(self, field))
    monkeypatch.setattr(narrowing, "Table", lambda *parts: tables.append(len(parts[1])) or table(*parts))
    narrow = gratum("run", "-q", "jsonl in*.jsonl | query -f q.sql")
    if fields is ALL:
        assert len(loaded) == 9
    else:
        assert loaded == fields and sum(tables) >= 200
    monkeypatch.setattr(Mentions, "of", lambda *_: Mentions())
    whole = gratum("run", "-q", "jsonl in*.jsonl | query -f q.sql")
    assert (narrow.status, narrow.stdout, narrow.stderr) == (whole.status, whole.stdout, whole.stderr)
    assert narrow.status == (2 if "citty" in sql else 0), narrow.stderr
