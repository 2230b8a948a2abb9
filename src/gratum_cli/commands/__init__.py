"""The commands: one file each, in a folder for each kind of job.

A command is declared once, as a typed function that returns a `Step`. The file's name is the command's,
and help, man pages and completions are made from the declaration. Files that start with `_` hold what
several commands share.

- A parameter that is a dataclass stands for a group of options, one for each of its fields.
- A parameter `scope: Scope` receives the variables and imports, and builds nested pipelines.
- A metavar tells what an argument is: `{name}` is not filled into EXPR, CODE, AGGREGATE, SQL, REGEX,
  JSON or PIPELINE, and shells complete FILE, PATH and DIR with file names.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gratum_cli.engine.step import Step

GROUPS = ("sources", "fields", "types", "rows", "groups", "streams", "sinks", "checks", "jobs")


class Declaration(NamedTuple):
    function: Callable[..., Step]
    example: str  # a shell command that works in the folder examples/
    holds: str  # what it keeps in memory
    known_as: Sequence[str]  # other tools' words for it


def command(
    example: str, holds: str = "one batch of rows", known_as: Sequence[str] = ()
) -> Callable[[Callable[..., Step]], Declaration]:
    return lambda function: Declaration(function, example, holds, known_as)
