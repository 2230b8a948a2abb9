"""Time every command that takes rows, on few rows, on many and on each shape, and print a Markdown table.

python benchmarks/matrix.py [--scale 0.1] [WORD...]

The measure for a shape is `mlr count`. Miller reads every row for it, so none of its jobs can be faster.
"""

import shlex

from run import execute, prepare, with_inputs

FEW, MANY = 100, 1_000_000
SHAPES = {"wide": 10_000, "nested": 80_000, "prose": 40_000, "distinct": 120_000, "faulty": 120_000}
STEPS = [
    "add-field 'total=qty * amount'", "clip id,city,amount", "default-values note=none", "defaults-by note=status",
    "fill-down-by --fields note", "flatten", "remove-field note", "rename-fields qty=count",
    "replace-all sku '^SKU-' item", "replace-values status paid=P", "set-field source=web", "trim note", "unflatten",
    "as-boolean gift", "as-date day", "as-double amount", "as-int qty", "as-text customer",
    "add-step 'if qty > 10: row[\"bulk\"] = amount * 0.9'", "filter 'amount > 500'", "inject '[city, status]' --keep id",
    "limit 3 --by city", "sample 1000", "sort amount", "tail 10", "unique city",
    "count", "flatten-window city 'rows[0]'", "group-by city 'total=sum(amount)'", "pivot status 'sum(amount)' --by city",
    "reduce 'total=sum(amount)'", "unpivot qty,amount",
    "apply 'trim note' --when 'qty > 10'", "branch 'save big.jsonl --allow-empty' --when 'amount > 900'",
    "concat @customers-1000.jsonl", "intersect @customers-25000.jsonl -k customer", "join @customers-25000.jsonl -k customer",
    "go", "load out.db t", "print-row id", "save out.jsonl", "to csv", "to md", "to parquet",
    "check --required id --unique id --type amount=number", "describe", "diff FILE -k id",
    "query 'SELECT city, count(*) AS n FROM stdin GROUP BY city'",
]  # fmt: skip


def seconds(step, shape, rows, in_run=False):
    file = with_inputs(f"@{shape}.jsonl", rows)
    step = with_inputs(step.replace("FILE", file), rows) + " --max-rejects all"
    command = f"gratum run {shlex.quote(f'jsonl {file} | {step}')}" if in_run else f"gratum {step} < {file}"
    execute("rm -f out.db output")
    return execute(f"{command} 2> errors || {{ cat errors >&2; false; }}", "output")[0]


def main():
    options = prepare(__doc__)
    many = round(MANY * options.scale)
    miller = {
        shape: min(
            execute(with_inputs(f"mlr --ijsonl --ojsonl count @{shape}.jsonl", rows))[0] for _ in range(2)
        )
        for shape, rows in SHAPES.items()
    }
    print(f"| Command | {FEW} rows | In `run` | {many:,} rows | In `run` | Growth | {' | '.join(SHAPES)} |")
    print("| --- |" + " --: |" * (5 + len(SHAPES)))
    for step in STEPS:
        if not any(word in step for word in options.words or [""]):
            continue
        times = [seconds(step, "orders", rows, in_run) for rows in (FEW, many) for in_run in (False, True)]
        growth = times[2] / seconds(step, "orders", many // 10)
        ratios = [growth, *(miller[shape] / seconds(step, shape, rows) for shape, rows in SHAPES.items())]
        name = step if step.startswith("to ") else step.split()[0]
        cells = [name, *(f"{time:.2f}" for time in times), *(f"{ratio:.1f}×" for ratio in ratios)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
