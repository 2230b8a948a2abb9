"""The architecture: rooms, their faces, and the interface of operators."""

import ast
import graphlib
import importlib
import re
import subprocess
import sys
from functools import cache

from support import EXAMPLES, ROOT

from gratum_cli.engine import Context

ROOMS = [
    "cli", "commands", "feeds", "quality", "etl", "query", "pgp", "apis", "databases", "editing", "formats",
    "locations", "expressions", "engine", "values",
]  # fmt: skip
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


@cache
def modules():
    """The syntax tree of each module, by its name within the package."""
    return {
        path.relative_to(PACKAGE).with_suffix("").parts: ast.parse(path.read_text(encoding="utf-8"))
        for path in PACKAGE.rglob("*.py")
    }


def imports():
    """Each module with each name that it imports from the package, also inside functions."""
    for module, tree in modules().items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for package, *name in ((prefix + alias.name).split(".") for alias in node.names):
                    if package == "gratum_cli":
                        yield module, tuple(name)


def between_rooms():
    return [(module, name) for module, name in imports() if module[0] != name[0] and name[0] in ROOMS]


def test_imports_only_point_down():
    assert sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py")) == sorted(ROOMS)
    order = ["__main__", *ROOMS, "ending", "errors"]
    assert [pair for pair in between_rooms() if order.index(pair[0][0]) > order.index(pair[1][0])] == []


def test_no_imports_go_in_a_circle():
    graph = graphlib.TopologicalSorter()
    for module, name in imports():
        candidates = [name, (*name, "__init__"), name[:-1], (*name[:-1], "__init__")]
        graph.add(module, next(found for found in candidates if found in modules()))
    graph.prepare()  # which raises, and names the circle


def test_a_room_is_used_through_its_face():
    hidden = [
        (module, name)
        for module, name in between_rooms()
        if (module[0], name[0]) not in (("__main__", "cli"), ("cli", "commands"), ("cli", "engine"))
        and name[1] not in importlib.import_module(f"gratum_cli.{name[0]}").__all__
    ]
    assert hidden == []


def test_operators_use_only_the_context():
    public = {*vars(Context), *Context.__annotations__}
    used = {
        (module, node.attr)
        for module, tree in modules().items()
        for node in ast.walk(tree)
        if module[0] not in ("cli", "engine")
        and isinstance(node, ast.Attribute)
        and ast.unparse(node.value).endswith("ctx")
    }
    assert used
    assert [(module, name) for module, name in used if name not in public] == []


def nodes_outside(*folders):
    for module, tree in modules().items():
        if not "/".join(module).startswith(folders):
            yield from (("/".join(module), node) for node in ast.walk(tree))


def test_only_batches_know_how_a_batch_is_held():
    def leaks(node):
        match node:
            case ast.Call(func=ast.Name(id="isinstance"), args=[_, kinds]):
                return any(getattr(kind, "id", None) in ("Table", "Lines") for kind in ast.walk(kinds))
            case ast.Import() | ast.ImportFrom():
                return re.search(r"engine\.batches.*\b(splicing|tails)\b", ast.unparse(node))

    assert [module for module, node in nodes_outside("engine/batches/") if leaks(node)] == []


def test_columns_do_not_look_into_each_other():
    sources = [path.read_text(encoding="utf-8") for path in (PACKAGE / "engine" / "batches").rglob("*.py")]
    assert set(re.findall(r"\bvars\((.*?)\)", "".join(sources))) <= {"self", "batch"}


def test_arrow_stays_in_its_folders():
    outside = nodes_outside(
        "engine/batches/arrow/", "formats/csv/arrow/", "formats/columns/arrow", "formats/parquet/", "query/"
    )
    statements = [(module, node) for module, node in outside if isinstance(node, ast.Import | ast.ImportFrom)]
    assert [module for module, node in statements if "pyarrow" in ast.unparse(node)] == []


def test_numpy_stays_beside_arrow():
    outside = nodes_outside(
        "engine/batches/vectors/", "engine/batches/arrow/", "formats/csv/arrow/", "formats/parquet/"
    )
    assert [
        module for module, node in outside if isinstance(node, ast.Import) and "numpy" in ast.unparse(node)
    ] == []


def test_small_jobs_and_help_import_nothing_heavy():
    job = f"csv {EXAMPLES / 'orders.csv'} | filter 'amount > 500' | group-by city n=count() | sort n | save out.csv"
    for words in (["run", job], ["--help"]):
        command = [sys.executable, "-X", "importtime", "-m", "gratum_cli", *words]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert HEAVY.isdisjoint(line.rpartition("|")[2].strip() for line in log.splitlines())
