"""Writes the generated files, when run at the root of the source tree."""

from pathlib import Path

from gratum_cli.cli.reference import completions, man, markdown, pages


def generated() -> dict[str, str]:
    return {
        "docs/commands.md": markdown.reference(),
        "completions/gratum.bash": completions.bash(),
        "completions/_gratum": completions.zsh(),
        "completions/gratum.fish": completions.fish(),
        "completions/gratum.ps1": completions.powershell(),
        "man/gratum.1": man.overview(),
        **{f"man/gratum-{page.name}.1": man.of_command(page) for page in pages.all_pages()},
    }


if __name__ == "__main__":
    for old in Path("man").glob("*.1"):
        old.unlink()
    for name, text in generated().items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, encoding="utf-8", newline="\n")
