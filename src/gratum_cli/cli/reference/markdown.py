"""The command reference in the docs."""

import re

from gratum_cli.cli.reference import pages
from gratum_cli.cli.reference.pages import Page, Parameter


def reference() -> str:
    groups = pages.groups()
    parts = [
        "# Commands",
        "Generated from the commands' declarations by `make reference`. The examples work in `examples/`.",
        "\n".join(
            f"- **{heading.partition(':')[0]}**: "
            f"{', '.join(f'[{page.name}](#{page.name})' for page in members)}"
            for heading, members in groups.items()
        ),
        f"## {pages.SHARED}",
        _table(pages.page("count").shared),
    ]
    for heading, members in groups.items():
        parts += [f"## {heading}", *map(_section, members)]
    return "\n\n".join(parts) + "\n"


def _section(page: Page) -> str:
    parts = [
        f"### {page.name}",
        f"`{page.usage}`",
        _escape(" ".join([f"{page.summary}.", *page.paragraphs, page.holds])),
        f"```sh\n{page.example}\n```",
        _table([*page.arguments, *page.options]),
    ]
    return "\n\n".join(filter(None, parts))


def _table(parameters: list[Parameter]) -> str:
    rows = [f"| `{p.term}` | {_escape(p.help)} |" for p in parameters]
    rows = [re.sub(r"(?<=\S)\|(?=\S)", r"\\|", row) for row in rows]
    return "\n".join(["| Argument or option | Meaning |", "| --- | --- |", *rows]) if rows else ""


def _escape(text: str) -> str:
    return re.sub(r"[\\*<\[]", r"\\\g<0>", text).replace("|", "&#124;")
