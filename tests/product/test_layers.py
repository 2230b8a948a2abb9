import ast
import subprocess
import sys

from support import EXAMPLES, ROOT

LAYERS = ["cli", "commands", "quality", "formats", "locations", "databases", "expressions", "engine"]
PACKAGE = ROOT / "src" / "gratum_cli"
HEAVY = {
    "pyarrow",
    "rich",
    "httpx",
    "paramiko",
    "sqlalchemy",
    "openpyxl",
    "duckdb",
    "pydantic",
    "numpy",
    "py7zr",
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((prefix + alias.name).split(".") for alias in node.names)


def test_imports_only_point_down():
    assert sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py")) == sorted(LAYERS)
    upward = [
        f"{path.relative_to(PACKAGE)} imports {'.'.join(name)}"
        for at, layer in enumerate(LAYERS)
        for path in (PACKAGE / layer).rglob("*.py")
        for name in imports(path)
        if name[0] == "gratum_cli" and name[1] in LAYERS[:at]
    ]
    assert upward == []


def test_small_jobs_and_help_import_nothing_heavy():
    job = f"csv {EXAMPLES / 'orders.csv'} | filter 'amount > 500' | group-by city n=count() | sort n | save out.csv"
    for words in (["run", job], ["--help"]):
        command = [sys.executable, "-X", "importtime", "-m", "gratum_cli", *words]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert HEAVY.isdisjoint(line.rpartition("|")[2].strip() for line in log.splitlines())
