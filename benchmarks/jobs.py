"""The jobs, by group."""

import json
from functools import partial
from pathlib import Path

import services
from job import Job, duck, on_lines

MAIN_STEPS = [
    "csv @remarks.csv",
    "filter 'amount > 500'",
    "add-field 'total=qty * amount'",
    "group-by city 'total=sum(total)'",
]
MAIN_MILLER = "mlr --icsv {} filter '$amount > 500' then put '$total = $qty * $amount' then stats1 -a sum -f total -g city then rename total_sum,total"
MAIN_SQL = "SELECT city, sum(qty * amount) AS total FROM '@remarks.csv' WHERE amount > 500 GROUP BY city"
WHOLE = " | ".join([*MAIN_STEPS, "sort total:desc", "save cities.csv"])
SUM_BY_CITY = (
    "reduce inputs as $r ({}; .[$r.city] += $r.amount) | to_entries[] | {city: .key, amount_sum: .value}"
)
# Where pandas is installed, pyarrow would import it and take nearly twice as long.
IN_PYARROW = """
import json, sys
class NoPandas:
    def find_spec(name, *_):
        if name == "pandas":
            raise ImportError
sys.meta_path.insert(0, NoPandas)
import pyarrow.compute as pc, pyarrow.parquet as pq
table = pq.read_table(sys.argv[1], columns=["city", "amount"])
table = table.filter(pc.greater(table["amount"], 500))
for row in table.group_by("city").aggregate([("amount", "sum")]).to_pylist():
    print(json.dumps(row))
"""
COLUMNS_IN_AWK = r"""NR > 1 { printf "{\"id\":%s,\"day\":\"%s\",\"customer\":%s,\"sku\":\"%s\",\"status\":\"%s\",\"qty\":%s,\"amount\":%s,\"gift\":\"%s\"}\n", $1, $2, $3, $4, $5, $6, $7, $8 }"""
HEAVY = "gratum add-field 'h=sum(k * id % 7 for k in range(300))' -j {} < @orders.jsonl"
RULES = {
    "id": {"constraints": {"required": True, "unique": True}},
    "amount": {"type": "number"},
    "status": {"constraints": {"enum": ["paid", "sent", "open", "void"]}},
    "sku": {"constraints": {"pattern": "SKU-[0-9]{6}"}},
}
SUITES = f"python '{Path(__file__).resolve().with_name('suites.py')}' $ROWS"
COLUMNS = ["id", "day", "customer", "sku", "city", "status", "qty", "amount", "gift", "note"]
SCHEMA = {"fields": [{"name": name, "type": "string", **RULES.get(name, {})} for name in COLUMNS]}


def core_steps():
    on_remarks = partial(on_lines, shape="remarks", rows=2_000_000)
    return [
        on_remarks("filter", "filter 'amount > 500'", "select(.amount > 500)", "filter '$amount > 500'", "SELECT * FROM t WHERE amount > 500"),
        on_remarks("add-field", "add-field 'total=qty * amount'", ".total = .qty * .amount", "put '$total = $qty * $amount'", "SELECT *, qty * amount AS total FROM t"),
        on_remarks("sort", "sort amount", "sort_by(.amount)[]", "sort -nf amount", "SELECT * FROM t ORDER BY amount, id", slurp="-s"),
        on_remarks("group-by", "group-by city 'amount_sum=sum(amount)'", SUM_BY_CITY, "stats1 -a sum -f amount -g city", "SELECT city, sum(amount) AS amount_sum FROM t GROUP BY city", slurp="-n", compare="set"),
    ]  # fmt: skip


def csv_to_csv(name, step, query, **details):
    """`t` in the query is the file, with gift as text, which DuckDB would write as true and false."""
    query = query.replace("FROM t", "FROM read_csv('@remarks.csv', types = {'gift': 'TEXT'})")
    peers = {"duckdb": duck(query, "FORMAT csv").replace("/dev/stdout", "out.csv")}
    command = f'gratum run "csv @remarks.csv | {step} | save out.csv"'
    return Job(name, command, peers, before="rm -f out.csv", result="gratum csv out.csv", **details)


def without_slowest(jobs):
    """On JSON Lines Miller takes several times as long as jq, so it runs only where jq cannot."""
    for job in jobs:
        if "jq" in job.peers:
            job.peers.pop("mlr", None)
    return jobs


GROUPS = {
    "The main job": [
        Job("csv, filter, add-field, group-by, sort, save in `run`", f'gratum run "{WHOLE}"', {"mlr": MAIN_MILLER.format("--ocsv") + " then sort -nr total @remarks.csv > cities.csv", "duckdb": duck(MAIN_SQL + " ORDER BY total DESC", "FORMAT csv") + " > cities.csv"}, rows=4_000_000, result="cat cities.csv", compare="csv"),
        Job("its first four steps in a shell pipe", " | ".join(f"gratum {step}" for step in MAIN_STEPS), {"mlr": MAIN_MILLER.format("--ojsonl") + " @remarks.csv"}, " | ".join(MAIN_STEPS), rows=4_000_000),
    ],
    "JSON Lines": [
        *core_steps(),
        Job("join to 50,000 rows", "gratum join @customers-50000.jsonl -k customer < @remarks.jsonl", {"mlr": "mlr --ijsonl --ojsonl join -j customer -f @customers-50000.jsonl @remarks.jsonl", "duckdb": duck("SELECT * FROM '@remarks.jsonl' JOIN '@customers-50000.jsonl' USING (customer)")}, "jsonl @remarks.jsonl | join @customers-50000.jsonl -k customer", compare="set"),
    ],
    "CSV to CSV in `run`": [
        *(csv_to_csv("CSV, filter, CSV", "filter 'amount > 500'", "FROM t WHERE amount > 500", rows=rows) for rows in (1_000_000, 4_000_000)),
        csv_to_csv("CSV, sort, CSV", "sort amount", "FROM t ORDER BY amount, id"),
        csv_to_csv("CSV, join to 50,000 rows, CSV", "join @customers-50000.csv -k customer", "FROM t JOIN '@customers-50000.csv' USING (customer)", compare="set"),
    ],
    "Parquet and query": [
        Job("Parquet, filter, group-by in `run`", "gratum run \"parquet @remarks.parquet | filter 'amount > 500' | group-by city 'amount_sum=sum(amount)'\"", {"python with pyarrow": f"python -c '{IN_PYARROW}' @remarks.parquet"}, rows=4_000_000, compare=None),
        *(Job(f"{name} to Parquet", f"gratum run '{form} @remarks.{form} | save out.parquet'", {"duckdb": duck(f"FROM '@remarks.{form}'", "FORMAT parquet").replace("/dev/stdout", "out.parquet")}, result="gratum parquet out.parquet | gratum remove-field gift,note")
          for name, form in [("CSV", "csv"), ("JSON Lines", "jsonl")]),
        Job("query with a GROUP BY", "gratum query 'SELECT city, sum(amount) AS total FROM stdin GROUP BY city' < @remarks.jsonl", {"gratum group-by": "gratum group-by city 'total=sum(amount)' < @remarks.jsonl"}, compare="set"),
    ],
    "Operators": without_slowest([
        on_lines("set-field", "set-field source=web", '.source = "web"', "put '$source = \"web\"'"),
        on_lines("remove-field", "remove-field note", "del(.note)", "cut -x -f note"),
        on_lines("clip", "clip id,city,amount", "{id, city, amount}", "cut -o -f id,city,amount"),
        on_lines("rename-fields", "rename-fields qty=count", ".count = .qty | del(.qty)", "rename qty,count"),
        on_lines("default-values", "default-values note=none", 'if .note == "" then .note = "none" else . end', "fill-empty -v none"),
        on_lines("defaults-by", "defaults-by note=status", 'if .note == "" then .note = .status else . end', "put 'if (is_empty($note)) {$note = $status}'"),
        on_lines("fill-down-by", "fill-down-by --fields note", mlr="fill-down -f note"),
        on_lines("trim", "trim note", ".note |= trim", "put '$note = strip($note)'"),
        on_lines("replace-all", "replace-all sku '^SKU-' item", '.sku |= sub("^SKU-"; "item")', "put '$sku = sub($sku, \"^SKU-\", \"item\")'"),
        on_lines("replace-values", "replace-values status paid=P void=V", '.status |= ({paid: "P", void: "V"}[.] // .)', "put '$status = {\"paid\": \"P\", \"void\": \"V\"}[$status] ?? $status'"),
        on_lines("flatten", "flatten", mlr="flatten", shape="nested", rows=300_000, compare=None),
        on_lines("as-int", "as-int qty", ".qty |= tonumber", "put '$qty = int($qty)'", shape="typed"),
        on_lines("as-double", "as-double amount", ".amount |= tonumber", "put '$amount = float($amount)'", shape="typed"),
        on_lines("as-boolean", "as-boolean gift", '.gift |= (. == "yes")', "put '$gift = $gift == \"yes\"'"),
        on_lines("as-date, all distinct", "as-date day --day-first", '.day |= (strptime("%d/%m/%Y %H:%M:%S") | strftime("%Y-%m-%dT%H:%M:%S"))', "put '$day = strftime(strptime($day, \"%d/%m/%Y %H:%M:%S\"), \"%Y-%m-%dT%H:%M:%S\")'", shape="typed"),
        on_lines("as-text", "as-text customer", ".customer |= tostring", "put '$customer = string($customer)'"),
        on_lines("add-step", "add-step 'if qty > 10: row[\"bulk\"] = amount * 0.9'", "if .qty > 10 then .bulk = .amount * 0.9 else . end", "put 'if ($qty > 10) {$bulk = $amount * 0.9}'"),
        on_lines("inject", "inject '[city, status]' --keep id", "{id, value: (.city, .status)}", "cut -o -f id,city,status then reshape -i city,status -o name,value then cut -x -f name"),
        on_lines("unique", "unique sku", mlr="head -n 1 -g sku"),
        on_lines("unique --keep last", "unique customer --keep last", mlr="tail -n 1 -g customer", compare="set"),
        on_lines("filter --grep", "filter --grep void", 'select(any(.[]; tostring | contains("void")))', "grep void"),
        on_lines("explode", "explode sku -d -", '.sku = (.sku | split("-")[])', "nest --evar - -f sku"),
        on_lines("headers", "headers", "reduce inputs as $r ({}; . + $r) | {field: keys_unsorted[]}", "unsparsify", slurp="-n"),
        on_lines("clip with a pattern", "clip 'id,c*'", mlr="cut -r -f '^id$,^c'"),
        Job("edit, to delete rows of CSV", "gratum edit copy.csv 'filter -v --eq status=void'", {"mlr": "mlr -I --csv filter '$status != \"void\"' copy.csv"}, before="cp @orders.csv copy.csv", result="cat copy.csv", compare="csv"),
        Job("edit, to add a column to CSV", "gratum edit copy.csv 'add-field next=qty+1'", {"mlr": "mlr -I --csv put '$next = $qty + 1' copy.csv"}, before="cp @orders.csv copy.csv", result="cat copy.csv", compare="csv"),
        Job("edit, to delete rows of JSON Lines", "gratum edit copy.jsonl 'filter -v --eq status=void'", {"mlr": "mlr -I --jsonl filter '$status != \"void\"' copy.jsonl"}, before="cp @orders.jsonl copy.jsonl", result="cat copy.jsonl"),
        on_lines("bucket", "add-field 'start=bucket(at, \"15 minutes\")'", '.start = (.at | fromdate | . - . % 900 | strftime("%Y-%m-%dT%H:%M:%S+00:00"))', shape="baskets"),
        on_lines("as-date --to-zone", "as-date at --to-zone +02:00", '.at |= (fromdate + 7200 | strftime("%Y-%m-%dT%H:%M:%S+02:00"))', shape="baskets"),
        on_lines("set-field in a list", "set-field items.0.qty=1", ".items[0].qty = 1", shape="baskets"),
        on_lines("remove-field in all of a list", "remove-field 'items.*.qty'", "del(.items[].qty)", shape="baskets"),
        on_lines("explode a list", "explode items", ".items = .items[]", shape="baskets"),
        Job("unseen", "gratum run --state state.json 'jsonl @orders.jsonl | unseen id'", {"mlr": "mlr --ijsonl --ojsonl head -n 1 -g id @orders.jsonl"}, before="rm -f state.json"),
        Job("remember", "gratum run --state state.json \"jsonl @orders.jsonl | remember 'last=max(id)'\"", {"mlr": "mlr --ijsonl --ojsonl put '@last = max(@last, $id)' @orders.jsonl"}, before="rm -f state.json"),
        on_lines("tail", "tail 10", mlr="tail -n 10"),
        on_lines("intersect", "intersect @customers-25000.jsonl -k customer", mlr="join -j customer --lk customer -f @customers-25000.jsonl"),
        on_lines("count FIELDS", "count city", "reduce inputs as $r ({}; .[$r.city] += 1)", "count-distinct -f city then sort -nr count then fraction -p -f count", slurp="-n", compare=None),
        on_lines("window, running total", "window --by city 'qty_rsum=cumsum(qty)'", "foreach inputs as $r ({}; .[$r.city] += $r.qty; . as $sums | $r | .qty_rsum = $sums[.city])", "step -a rsum -f qty -g city", slurp="-n"),
        on_lines("window, share", "window --by city 'qty_fraction=qty / sum(qty)'", mlr="fraction -f qty -g city"),
        on_lines("unpivot", "unpivot qty,amount", mlr="reshape -i qty,amount -o name,value"),
    ]),
    "Formats": [
        Job("save a data set of Parquet, by city", "gratum run 'csv @orders.csv | save lake --format parquet --partition-by city'", {"duckdb": duck("FROM '@orders.csv'", "FORMAT parquet, PARTITION_BY city").replace("/dev/stdout", "lake")}, before="rm -rf lake", result="gratum parquet lake | gratum count"),
        Job("csv to JSON Lines", "gratum csv @orders.csv", {"mlr": "mlr --icsv --ojsonl cat @orders.csv", "duckdb": duck("SELECT * FROM read_csv('@orders.csv', types = {'gift': 'TEXT'})")}),
        Job("csv, small", "gratum csv @orders.csv", {"csvjson": "csvjson -I -y0 --stream @orders.csv", "mlr": "mlr --icsv --ojsonl cat @orders.csv"}, rows=100),
        Job("to csv", "gratum to csv < @orders.jsonl", {"qsv": "qsv jsonl @orders.jsonl", "mlr": "mlr --ijsonl --ocsv cat @orders.jsonl", "duckdb": duck("SELECT * FROM '@orders.jsonl'", "FORMAT csv")}, "jsonl @orders.jsonl | to csv", compare="csv"),
        Job("columns to JSON Lines", "gratum columns @orders.txt", {"mlr": "mlr --ipprint --ojsonl cat @orders.txt", "mawk": f"mawk '{COLUMNS_IN_AWK}' @orders.txt"}),
        Job("columns and format", "gratum columns @orders.txt | gratum format '{id}: {sku}'", {"mawk": """mawk 'NR > 1 { print $1 ": " $4 }' @orders.txt"""}, "columns @orders.txt | format '{id}: {sku}'", compare="bytes"),
        Job("logfmt to JSON Lines", "gratum read copy.logfmt", {"mlr": "mlr --idkvp --ifs ' ' --ojsonl cat copy.logfmt"}, before="gratum clip id,day,customer,sku,status,qty,amount < @orders.jsonl | gratum save copy.logfmt"),
        Job("YAML to JSON Lines", "gratum read copy.yaml", {"mlr": "mlr --iyaml --ojsonl cat copy.yaml"}, rows=20_000, before="gratum save copy.yaml < @orders.jsonl"),
        Job("format", "gratum format '{id}: {sku} {city}' < @orders.jsonl", {tool: tool + r""" -r '"\(.id): \(.sku) \(.city)"' @orders.jsonl""" for tool in ("jq", "jaq")}, "jsonl @orders.jsonl | format '{id}: {sku} {city}'", compare="bytes"),
        Job("to text", "gratum to text < @orders.jsonl", {tool: tool + """ -r '[.[] | tostring] | join(" ")' @orders.jsonl""" for tool in ("jq", "jaq")}, "jsonl @orders.jsonl | to text", compare="bytes"),
        Job("xml to JSON Lines", "gratum xml @orders.xml --path orders.order", rows=100_000, compare=None),
        Job("xlsx to CSV", "gratum run 'xlsx @orders.xlsx | to csv'", {"in2csv": "in2csv -I @orders.xlsx"}, rows=50_000, compare="csv"),
    ],
    "Checks": [
        Job("check, five rules", "gratum check @orders.csv --required id --unique id --type amount=number --in status=paid,sent,open,void --match 'sku=^SKU-[0-9]{6}$'", {"frictionless": "frictionless validate @orders.csv --schema schema.json"}, before=f"echo '{json.dumps(SCHEMA)}' > schema.json", compare=None),
        Job("check, a package of 12 files", "gratum check -f suite-$ROWS/datapackage.json", {"frictionless": "frictionless validate suite-$ROWS/datapackage.json"}, before=SUITES, compare=None),
        Job("check, 50 small files", "gratum check -f suite-$ROWS/50.toml", {"gratum on one file": "gratum check -f suite-$ROWS/1.toml"}, rows=100, before=SUITES, compare=None),
        on_lines("plot", "plot amount", mlr="histogram -f amount --lo 0 --hi 1000 --nbins 20", compare=None),
        on_lines("describe", "describe", mlr="summary", compare=None),
        Job("diff", "gratum diff @changed.jsonl -k id < @orders.jsonl", compare=None),
    ],
    "Databases and servers": services.JOBS,
    "Workers": [
        Job("add-field -j 2, heavy code", HEAVY.format(2), {"gratum -j 1": HEAVY.format(1)}, rows=100_000),
        services.EXCHANGE,
    ],
    "Memory at ten times the rows": [
        *(Job(name, f"gratum {step} < @orders.jsonl > /dev/null", rows=rows, compare=None)
          for name, step, few in [("filter", "filter 'amount > 500'", 10**6), ("sort", "sort amount", 10**6), ("save csv", "save out.csv", 10**6), ("save parquet", "save out.parquet", 10**6), ("save xlsx", "save out.xlsx --force", 20_000)]
          for rows in (few, few * 10)),
    ],
}  # fmt: skip
