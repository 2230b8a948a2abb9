"""The commands: one file each, in a folder for each kind of job.

A command is declared once, as a typed function that returns a `Step`. The file's name is the command's,
and help, man pages and completions are made from the declaration. `options/` holds what several share.

- A parameter that is a dataclass stands for a group of options, one for each of its fields.
- A parameter `scope: Scope` receives the variables and imports, and builds nested pipelines.
- A parameter that is more than plain text has a `Role` in its annotation.
"""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from gratum_cli.engine import Step

GROUPS = ("sources", "fields", "types", "rows", "groups", "streams", "sinks", "checks", "jobs")


class Role(Enum):
    """What a parameter's text is. In a pipeline, `{name}` is filled into all but code and pipelines."""

    TEXT = auto()
    CODE = auto()  # Python, SQL, a regex or JSON
    PIPELINE = auto()
    FIELDS = auto()  # names with commas between them, which add up when the option is repeated
    NAMES = auto()  # the same where the step makes the fields, or matches patterns itself
    ASSIGNMENT = auto()  # NAME=VALUE, or NAME:=JSON, which is code
    REPLACEMENT = auto()  # for a regex, in which a backslash has a meaning
    INPUT = auto()  # a location that is read
    NAMED_INPUT = auto()  # NAME=FILE
    OUTPUT = auto()  # a location that is written


class Declaration(NamedTuple):
    function: Callable[..., Step]
    example: str  # a shell command that works in the folder examples/
    holds: str  # what it keeps in memory
    known_as: Sequence[str]  # other tools' words for it


def command(
    example: str, holds: str = "one batch of rows", known_as: Sequence[str] = ()
) -> Callable[[Callable[..., Step]], Declaration]:
    return lambda function: Declaration(function, example, holds, known_as)
