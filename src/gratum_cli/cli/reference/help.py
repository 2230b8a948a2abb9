"""The text of --help."""

import shutil
import textwrap

from gratum_cli.cli.reference import pages
from gratum_cli.cli.reference.pages import Page, Parameter

_TERM_WIDTH = 26


def overview() -> str:
    lines = [
        "Usage: gratum COMMAND [ARGUMENTS] [OPTIONS]",
        _wrap(pages.INTRODUCTION),
        f"  {pages.EXAMPLE}",
        "",
    ]
    for heading, members in pages.groups().items():
        lines += [heading, *map(_line, members)]
    return "\n".join(
        [*lines, "", "More: gratum COMMAND --help, gratum --completions SHELL, gratum --version"]
    )


def _line(page: Page) -> str:
    also = f" ({', '.join(page.aliases)})" if page.aliases else ""
    return f"  {page.name:<16}{page.summary}{also}"


def of_command(name: str) -> str:
    page = pages.page(name)
    sections = [
        f"Usage: {page.usage}",
        *map(_wrap, [f"{page.summary}.", *page.paragraphs, page.holds]),
        f"Example:\n  {page.example}",
        _listing("Arguments", page.arguments),
        _listing("Options", page.options),
        _listing(pages.SHARED, page.shared),
    ]
    return "\n\n".join(filter(None, sections))


def _listing(heading: str, parameters: list[Parameter]) -> str:
    lines = []
    for parameter in parameters:
        term, margin = f"  {parameter.term}  ".ljust(_TERM_WIDTH), " " * _TERM_WIDTH
        if len(term) > _TERM_WIDTH or not parameter.help:
            lines.append(term.rstrip())
            term = margin
        lines.append(_wrap(parameter.help, term, margin))
    return "\n".join([f"{heading}:", *filter(None, lines)]) if lines else ""


def _wrap(text: str, first: str = "", margin: str = "") -> str:
    width = max(50, min(shutil.get_terminal_size().columns, 100))
    return textwrap.fill(
        text, width - 1, initial_indent=first, subsequent_indent=margin, break_on_hyphens=False
    )
