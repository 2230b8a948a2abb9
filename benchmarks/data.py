"""The inputs, made from a fixed seed. A name such as orders-1000.csv tells the shape, rows and format."""

import csv
import datetime
import json
import random
from itertools import islice
from pathlib import Path

CITIES = [
    f"{side} {town}"
    for side in ("North", "South", "East", "West")
    for town in ("Köln", "Oslo", "Lyon", "Porto", "Kraków", "York", "Graz", "Bern")
]
NOTES = [
    "",
    "gift wrap",
    "call first",
    "leave at the door, please",
    'the 27" model',
    "second attempt",
    " fragile ",
    "urgent",
]
WORDS = ["данные", "строка", "数据", "表格", "δεδομένα", "größe", "été", "بيانات", "😀", "row"]
CUSTOMERS = 50_000


def orders(n, chance):
    return {
        "id": n,
        "day": str(datetime.date(2020, 1, 1) + datetime.timedelta(chance.randrange(1800))),
        "customer": chance.randrange(CUSTOMERS),
        "sku": f"SKU-{chance.randrange(10**6):06d}",
        "city": chance.choice(CITIES),
        "status": chance.choice(["paid", "sent", "open", "void"]),
        "qty": chance.randrange(1, 20),
        "amount": chance.randrange(100, 100_000) / 100,
        "gift": chance.choice(["yes", "no"]),
        "note": chance.choice(NOTES),
    }


def changed(n, chance):
    row = orders(n, chance)
    return row | {"qty": 0} if n % 10 == 0 else row


def typed(n, chance):
    """Numbers and dates as people type them."""
    row = orders(n, chance)
    moment = datetime.datetime(2020, 1, 1) + datetime.timedelta(seconds=chance.randrange(10**8))
    return row | {"qty": str(row["qty"]), "amount": str(row["amount"]), "day": f"{moment:%d/%m/%Y %H:%M:%S}"}


def customers(n, chance):
    return {"customer": n - 1, "company": f"Shop {n}", "tier": chance.choice(["gold", "basic"])}


def wide(n, chance):
    return orders(n, chance) | {f"c{k}": chance.randrange(1000) if k % 2 else f"v{k}" for k in range(190)}


def nested(n, chance):
    row = orders(n, chance)
    row["user"] = {"id": n, "address": {"zip": f"{n % 99999:05d}", "geo": [chance.random(), chance.random()]}}
    return row | {f"extra{k}": k for k in chance.sample(range(40), 3)}


def baskets(n, chance):
    """A time, and a list of objects."""
    moment = datetime.datetime(2024, 1, 1) + datetime.timedelta(seconds=chance.randrange(3 * 10**7))
    items = [orders(n, chance) for _ in range(chance.randint(1, 4))]
    return {
        "id": n,
        "at": f"{moment.isoformat()}Z",
        "items": [{name: item[name] for name in ("sku", "qty", "amount")} for item in items],
    }


def prose(n, chance):
    return orders(n, chance) | {"note": " ".join(chance.choices(WORDS, k=120))}


def distinct(n, chance):
    return orders(n, chance) | {"city": f"place {chance.getrandbits(60):x}"}


def faulty(n, chance):
    row = orders(n, chance)
    return row | {"amount": "unknown"} if chance.random() < 0.1 else row


def remarks(n, chance):
    """Many groups, text that is not ASCII, and a line break in one remark of eight."""
    row = orders(n, chance)
    words = chance.choices(WORDS, k=chance.randrange(2, 4))
    remark = ("\n" if chance.randrange(8) == 0 else " ").join(words)
    return row | {"city": f"{row['city']} {chance.randrange(25)}", "remark": remark}


def make(path: Path):
    shape, count = path.stem.split("-")
    chance = random.Random(1)
    rows = (globals()[shape](n, chance) for n in range(1, int(count) + 1))
    partial = path.with_name(f"partial{path.suffix}")
    if path.suffix == ".xlsx":
        from openpyxl import Workbook

        book = Workbook()
        for n, row in enumerate(rows):
            if not n:
                book.active.append(list(row))
            book.active.append([None if value == "" else value for value in row.values()])
        book.save(partial)
    elif path.suffix == ".parquet":
        import pyarrow.parquet

        parts = iter(lambda: pyarrow.Table.from_pylist(list(islice(rows, 2**17))) or None, None)
        pyarrow.parquet.write_table(pyarrow.concat_tables(parts), partial, row_group_size=2**17)
    else:
        with partial.open("w", encoding="utf-8", newline="") as file:
            if path.suffix == ".jsonl":
                encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
                file.writelines(encode(row) + "\n" for row in rows)
            elif path.suffix == ".xml":
                fields = ("".join(f"<{name}>{value}</{name}>" for name, value in row.items()) for row in rows)
                file.writelines(["<orders>\n", *map("<order>{}</order>\n".format, fields), "</orders>\n"])
            elif path.suffix == ".txt":
                line = "{:<9} {:<10} {:>8} {:<10} {:<6} {:>3} {:>7} {}\n".format
                names = ["id", "day", "customer", "sku", "status", "qty", "amount", "gift"]
                file.write(line(*names))
                file.writelines(line(*map(row.get, names)) for row in rows)
            else:
                writer = csv.writer(file, lineterminator="\n")
                for n, row in enumerate(rows):
                    writer.writerows([row.values()] if n else [row, row.values()])
    partial.rename(path)
