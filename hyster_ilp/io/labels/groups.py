"""The `groups.txt` of the ETH and UCY scenes: on each line, people who walk together."""

import re
from itertools import combinations

from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import Coding, Contents, Format, InputFile, Label
from hyster_ilp.io.tracks.rows import natural

NAME = "groups.txt"
MAX_MEMBERS = 1000


def read_groups(file: InputFile) -> Coding:
    pairs: dict[tuple[str, str], int] = {}
    for line, text in enumerate(file.text.split("\n"), start=1):
        members = re.findall(r"[^\s,;]+", text)
        if word := next((name for name in members if not name.isdecimal()), None):
            if pairs:
                raise HysterError(f"{file.path}:{line}: {word!r} is not a person's number. Correct it.")
            file.note(1, "line", "of text above the groups, which was passed over")
            continue
        if len(members) > MAX_MEMBERS:
            raise HysterError(
                f"{file.path}:{line}: a group may have {MAX_MEMBERS:,} members. Put each on its own line."
            )
        for pair in combinations(sorted({name.lstrip("0") or "0" for name in members}, key=natural), 2):
            pairs.setdefault(pair, line)
    return Coding(file.path, (), [Label(line, "group", *pair) for pair, line in pairs.items()])


FORMAT = Format(
    NAME,
    (".txt",),
    lambda file: file.path.name.lower().endswith(NAME) and not re.search(r"(?i)\b(start|frame)", file.head[:1000]),
    lambda file: Contents(codings=[read_groups(file)]),
    has_tracks=False,
    has_labels=True,
)
