"""Names from a user's data, as logic writes them."""

import re

LARGEST = 2**31 - 1  # clingo's integers wrap silently past this
_NAME = r"(?!not\b)[a-z][A-Za-z0-9_]*"


def is_identifier(text: str) -> bool:
    return re.fullmatch(_NAME, text) is not None


def is_integer(text: str) -> bool:
    return re.fullmatch(r"0|-?[1-9][0-9]{0,9}", text) is not None and abs(int(text)) <= LARGEST


def as_logic(text: str) -> str:
    """A number, a constant or a numbered one such as `person(1)` stays as it is. All else becomes a string."""
    if is_integer(text) or re.fullmatch(rf"(?!center\(){_NAME}(\((0|[1-9][0-9]{{0,8}})\))?", text):
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
