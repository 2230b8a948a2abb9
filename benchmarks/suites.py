"""The inputs for checks of many files. `python suites.py ROWS` makes them in the working folder, once."""

import csv
import json
import random
import sys
from pathlib import Path

from data import CUSTOMERS, customers, orders

FIELDS = {
    "id": {"type": "integer"},
    "day": {"type": "date", "constraints": {"required": True}},
    "customer": {"type": "integer"},
    "sku": {"constraints": {"pattern": "SKU-[0-9]{6}"}},
    "city": {"constraints": {"required": True}},
    "status": {"constraints": {"enum": ["paid", "sent", "open", "void"]}},
    "qty": {"type": "integer", "constraints": {"minimum": 1}},
    "amount": {"type": "number", "constraints": {"minimum": 0}},
    "gift": {"type": "boolean", "trueValues": ["yes"], "falseValues": ["no"]},
    "note": {},
}
ORDERS = {
    "fields": [{"name": name, "type": "string", **field} for name, field in FIELDS.items()],
    "primaryKey": "id",
    "foreignKeys": [{"fields": "customer", "reference": {"resource": "customers", "fields": "customer"}}],
}
SHOPS = {
    "fields": [{"name": "customer", "type": "integer"}, {"name": "company"}, {"name": "tier"}],
    "primaryKey": "customer",
}
RULES = 'required = ["id", "day"]\nunique = ["id"]\nrule = ["qty > 0"]\ntype = {amount = "number"}\n'


def write(path, shape, count):
    chance = random.Random(path.name)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(shape(1, chance))
        writer.writerows(shape(n, chance).values() for n in range(1, count + 1))


def make(folder, rows):
    folder.mkdir(exist_ok=True)
    months = [f"orders{n}" for n in range(11)]
    write(folder / "customers.csv", customers, CUSTOMERS)
    for name in months:
        write(folder / f"{name}.csv", orders, max(1, (rows - CUSTOMERS) // len(months)))
    for n in range(50):
        write(folder / f"small{n}.csv", orders, 100)
    for count in 1, 50:
        suite = "".join(f'[[dataset]]\npath = "small{n}.csv"\n{RULES}' for n in range(count))
        (folder / f"{count}.toml").write_text(suite)
    schemas = {"customers": SHOPS} | dict.fromkeys(months, ORDERS)
    resources = [{"name": name, "path": f"{name}.csv", "schema": schema} for name, schema in schemas.items()]
    (folder / "datapackage.json").write_text(json.dumps({"resources": resources}))


if __name__ == "__main__" and not Path(f"suite-{sys.argv[1]}", "datapackage.json").exists():
    make(Path(f"suite-{sys.argv[1]}"), int(sys.argv[1]))
