"""Man pages."""

import textwrap

from gratum_cli import __version__
from gratum_cli.cli.reference import pages
from gratum_cli.cli.reference.pages import Page, Parameter

_DATE = "2027-01-02"
_STATUSES = {
    "0": "Done, also with no rows, and when the reader closed the pipe.",
    "1": "A data or I/O failure, a failed check, or a failure upstream.",
    "2": "A wrong command line, expression or field name.",
    "3": "diff --exit-code found a difference.",
    "130, 143": "Interrupted. Nothing was committed.",
}
_VARIABLES = {
    "GRATUM_REJECTS": "Every step appends its rejected rows to this JSON Lines file.",
    "GRATUM_MAX_REJECTS, GRATUM_QUIET, GRATUM_STATS": "Those options, for a whole pipe.",
    "GRATUM_WORKERS": "How many processes read a large file. If 1, the step reads it alone.",
    "GRATUM_FRAMES": "If 0, the steps of a pipe pass each other only JSON Lines, and no Arrow frames.",
    "GRATUM_ASCII": "If 1, JSON on stdout has non-ASCII text as escapes, as it has on Windows.",
    "GRATUM_ENDING": "If inline, a failing step tells the next with white space after its rows.",
    "TMPDIR": "Where temporary files go.",
}


def overview() -> str:
    groups = pages.groups()
    lines = _head("gratum", pages.TAGLINE, "gratum COMMAND [ARGUMENTS] [OPTIONS]", [pages.INTRODUCTION])
    lines.append(".SH COMMANDS")
    for heading, members in groups.items():
        lines += [
            f".SS {_escape(heading)}",
            *_terms({f"gratum-{page.name}(1)": f"{page.summary}." for page in members}),
        ]
    lines += _parameters("OPTIONS", pages.page("count").shared)
    lines += [".SH ENVIRONMENT", *_terms(_VARIABLES), ".SH EXIT STATUS", *_terms(_STATUSES)]
    return "\n".join([*lines, *_example(pages.EXAMPLE), ""])


def of_command(page: Page) -> str:
    summary = page.summary[0].lower() + page.summary[1:]
    description = [f"{page.summary}.", *page.paragraphs, page.holds]
    lines = _head(f"gratum-{page.name}", summary, page.usage, description)
    lines += [*_parameters("ARGUMENTS", page.arguments), *_parameters("OPTIONS", page.options)]
    lines += [*_example(page.example), ".SH SEE ALSO", ".BR gratum (1),", "for the options of every command."]
    return "\n".join([*lines, ""])


def _head(name: str, summary: str, usage: str, paragraphs: list[str]) -> list[str]:
    return [
        f'.TH {name.upper()} 1 {_DATE} "gratum {__version__}" "gratum manual"',
        ".SH NAME",
        _text(f"{name} - {summary}"),
        ".SH SYNOPSIS",
        _text(usage),
        ".SH DESCRIPTION",
        "\n.PP\n".join(map(_text, paragraphs)),
    ]


def _parameters(heading: str, parameters: list[Parameter]) -> list[str]:
    return [f".SH {heading}", *_terms({p.term: p.help for p in parameters})] if parameters else []


def _terms(terms: dict[str, str]) -> list[str]:
    return [f".TP\n\\fB{_escape(term)}\\fR\n{_text(text)}".rstrip() for term, text in terms.items()]


def _example(command: str) -> list[str]:
    return [".SH EXAMPLES", ".nf", _escape(command.replace(" | gratum", " |\n  gratum")), ".fi"]


def _text(text: str) -> str:
    lines = textwrap.wrap(_escape(text), 76, break_on_hyphens=False, break_long_words=False)
    return "\n".join(f"\\&{line}" if line.startswith(".") else line for line in lines)


def _escape(text: str) -> str:
    plain = {"\\": "\\e", "-": "\\-", "'": "\\(aq", "`": "\\(ga", "^": "\\(ha", "~": "\\(ti"}
    return "".join(plain.get(sign, sign) if sign.isascii() else f"\\[u{ord(sign):04X}]" for sign in text)
