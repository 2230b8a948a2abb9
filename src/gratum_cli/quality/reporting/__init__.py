"""Reports for a person, for a CI system and for a program."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from gratum_cli.engine import Context
from gratum_cli.errors import UsageError
from gratum_cli.formats import WRITABLE, Format, extension_of, listed, writable
from gratum_cli.locations import Output, literal, open_output, open_unstaged
from gratum_cli.quality.report import Report


@dataclass
class Reporting:
    junit: str | None = None
    markdown: str | None = None
    report: str | None = None
    no_values: bool = False

    def validate(self, gives_rows: bool) -> None:
        for kind, file in self.files.items():
            if file == "-" and gives_rows:
                raise UsageError(f"stdout carries the valid rows, so give --{kind} a file.")
        if len(set(self.files.values())) < len(self.files):
            raise UsageError("give --junit, --markdown and --report a file each.")
        if self.report:
            _format_of(self.report)

    @property
    def files(self) -> dict[str, str]:
        files = {"junit": self.junit, "markdown": self.markdown, "report": self.report}
        return {kind: file for kind, file in files.items() if file}

    @contextmanager
    def written(self, reports: Sequence[Report], ctx: Context) -> Iterator[None]:
        """Write the reports as they stand at the end. They are not staged: a failure needs them most."""
        with ExitStack() as opened:
            outputs = {
                kind: open_output(file, ctx)
                if literal(file) == "-"
                else opened.enter_context(open_unstaged(literal(file), ctx))
                for kind, file in self.files.items()
            }
            try:
                yield
            finally:
                if not ctx.outputs.signals.interrupted:
                    for kind, output in outputs.items():
                        self._write(kind, reports, output, ctx)
                        output.finish()
                        output.commit()
                    self._add_to_step_summary(reports, ctx)

    def _write(self, kind: str, reports: Sequence[Report], output: Output, ctx: Context) -> None:
        from gratum_cli.quality.reporting import junit, markdown, rows

        if kind == "report":
            rows.write(reports, _format_of(self.files[kind]), self.files[kind], output.stream, ctx)
        else:
            output.stream.write((junit if kind == "junit" else markdown).render(reports))

    def _add_to_step_summary(self, reports: Sequence[Report], ctx: Context) -> None:
        if (path := os.environ.get("GITHUB_STEP_SUMMARY")) and path != self.markdown:
            from gratum_cli.quality.reporting import markdown

            try:
                with open(path, "ab") as summary:
                    summary.write(b"\n" + markdown.render(reports))
            except OSError as error:  # as in a container, which has the variable but not the file
                ctx.warn(f"warning: cannot write the step summary {path}: {error.strerror}.")


def say(lines: list[str], reports: Sequence[Report], ctx: Context) -> None:
    """Show the lines, and under GitHub Actions put each finding beside its line."""
    if os.environ.get("GITHUB_ACTIONS") == "true":
        from gratum_cli.quality.reporting.github import annotations

        lines = [*lines, *(line for report in reports for line in annotations(report))]
    if lines:
        ctx.say("\n".join(lines))


def _format_of(file: str) -> Format:
    if format := writable(extension_of(file) or "jsonl"):
        return format
    raise UsageError(f"the name {file} tells no format for --report. End it in {listed(WRITABLE)}.")
