"""What to say to someone who types an option of another tool."""

import re

from gratum_cli.engine.words import Words

_BY_NAME = "Fields go by name"
_ADVICE = {
    "sort": {
        "-n -g": "Numbers sort as numbers by themselves: gratum sort FIELD, or FIELD:desc",
        "-k -t -f": f"{_BY_NAME}, with no option: gratum sort city,amount:desc",
        "-u": "Follow it with gratum unique",
        "-V": "Write FIELD:natural",
    },
    "clip": {
        "-f -d -c -o": f"{_BY_NAME}, with no option: gratum clip id,city",
        "-x -C --complement": "To drop fields, use gratum remove-field",
        "-r": "FIELDS takes patterns, such as 'q1_*'",
    },
    "unique": {
        "-c -n": "To count the rows of each key, use gratum count FIELDS",
        "-g -f -a": "Give the fields with no option, or none to compare whole rows",
    },
    "limit": {"-g": "To count within groups, use --by FIELDS"},
    "filter": {"-x": "To keep the other rows, use -v", "-e -E": "To search all values, use --grep REGEX"},
    "remove-field": {"-f": f"{_BY_NAME}, with no option: gratum remove-field note,status"},
}


def advice(command: str, option: str, words: Words) -> str:
    """The words that lead up to the command's --help. `option` is the one that it does not have, if any."""
    for options, text in _ADVICE.get(command, {}).items():
        if option in options.split():
            return f"{text}. See"
    if not re.fullmatch("-[^-]", option):
        return "See"
    dashed = [word for word in words if re.match("-[^-]", word)]
    if command in ("limit", "tail") and (counts := [word[1:] for word in dashed if word[1:].isdigit()]):
        return f"Write {counts[0]} or -n {counts[0]}. See"
    are_options = all(re.fullmatch("-[A-Za-z]{1,3}", word) for word in dashed)
    return "See" if are_options else "Put -- before an argument that starts with -, or see"
