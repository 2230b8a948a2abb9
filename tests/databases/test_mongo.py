from datetime import datetime

import bson
import pymongo
import pytest
from servers import databases as servers
from support import gratum, rows

ID = "65e1a0000000000000000001"


@pytest.fixture(scope="module")
def url(mongo_server):
    with pymongo.MongoClient(mongo_server) as client:
        shop = client.get_default_database()
        shop.numbers.insert_many({"_id": n, "n": n, "in": {"a": n, "b": 0}} for n in range(5000))
        odd = {"_id": bson.ObjectId(ID), "at": datetime(2024, 3, 1, 12), "price": bson.Decimal128("12.50")}
        shop.odd.insert_one(odd | {"big": 2**62, "list": [b"\0\xff", float("nan"), 0.1]})
    return mongo_server


def test_types_become_plain_json(url):
    assert gratum("mongo", url, "odd", "--query", f'{{"_id": {{"$oid": "{ID}"}}}}').stdout == (
        f'{{"_id":"{ID}","at":"2024-03-01T12:00:00+00:00","price":12.50,"big":{2**62},"list":["AP8=","NaN",0.1]}}\n'
    )


def test_query_and_fields(url):
    found = rows("mongo", url, "numbers", "--query", '{"n": {"$gte": 10}}', "--fields", "n,in.a")
    assert found == [{"n": n, "in": {"a": n}} for n in range(10, 5000)]
    assert rows("mongo", url, "numbers", "--query", '{"n": -1}') == []
    assert rows("mongo", url, "numbers", "--query", '{"n": 3}', "--fields", "n*") == [{"n": 3}]


def test_no_condition_is_dropped(url):
    def words(query):
        return [row["w"] for row in rows("mongo", url, "words", "--query", query)]

    with pymongo.MongoClient(url) as client:
        client.get_default_database().words.insert_many({"w": word} for word in ("ant", "Ape", "bee"))
    assert words('{"w": {"$regex": "^a", "$options": "i", "$ne": "ant"}}') == ["Ape"]
    assert words('{"w": {"$in": [{"$regex": "^b"}, "ant"]}}') == ["ant", "bee"]
    for query in (
        '{"w": {"$gt": "a"}, "w": {"$lt": "b"}}',
        '{"w": {"$undefined": true, "$ne": 1}}',
        f'{{"w": {2**70}}}',
    ):
        assert gratum("mongo", url, "words", "--query", query).status == 2


def test_mistakes(url):
    assert gratum("mongo", url, "numbers", "--query", "{n: 1}").status == 2
    assert gratum("mongo", url, "numbers", "--fields", "n,mn").status == 2
    assert "no collection" in gratum("mongo", url, "nubmers").stderr
    assert "$nonsense" in gratum("mongo", url, "numbers", "--query", '{"n": {"$nonsense": 1}}').stderr


def test_passwords(url):
    bare = url.replace(f":{servers.PASSWORD}", "")
    assert gratum("mongo", bare, "odd", "--password-env", "PW", env={"PW": servers.PASSWORD}).status == 0
    wrong = gratum("mongo", url.replace(servers.PASSWORD, "wrong-horse"), "odd")
    assert wrong.status == 1 and "Authentication failed" in wrong.stderr and "horse" not in wrong.stderr
