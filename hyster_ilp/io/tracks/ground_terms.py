"""Ground logic terms with decimals, which clingo cannot read. They are parsed, never executed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hyster_ilp.base.errors import HysterError

_DEEPEST = 20
_TOKENS = re.compile(
    r"""(?:[\s\u200b\ufeff]+ | %\*.*?\*% | %[^\n]* | /\*.*?\*/)*+
        (?: (?P<number>[-+]?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?) | (?P<name>-?[^\W\d]\w*)(?P<opens>[ \t]*\()?
          | (?P<quoted>"(?:\\.|[^"\\\n])*" | '[^'\n]*') | (?P<other>.) | \Z )""",
    re.VERBOSE | re.DOTALL,
)


class Term(NamedTuple):
    """A number has its digits for a name. A list has none."""

    name: str
    args: "tuple[Term, ...]" = ()
    number: float | None = None

    def __str__(self) -> str:
        inside = ",".join(map(str, self.args))
        return f"[{inside}]" if not self.name else f"{self.name}({inside})" if self.args else self.name

    def is_a(self, name: str, arguments: int) -> bool:
        return self.name == name and len(self.args) == arguments

    @property
    def text(self) -> str:
        """Without any quotes."""
        return re.sub(r'\\(["\\])', r"\1", self.name[1:-1]) if self.name[:1] in ('"', "'") else str(self)


def parse_facts(text: str, file: str) -> Iterator[tuple[Term, str]]:
    """Each fact, with its file and line."""
    stack: list[tuple[str, list[Term]]] = []
    last: Term | None = None
    line, counted, where = 1, 0, ""
    for token in _TOKENS.finditer(text):
        kind = token.lastgroup
        if kind is None:
            break
        word = token["name"] or token[kind]
        if not stack and last is None:
            line, counted = line + text.count("\n", counted, token.end()), token.end()
            where = f"{file}:{line}"
        if last is None and (kind == "opens" or word == "[") and len(stack) < _DEEPEST:
            stack.append((word.strip("["), []))
        elif last is None and kind not in ("other", "opens"):
            last = Term(word, (), float(word) if kind == "number" else None)
        elif last is not None and stack and word in (",", ")" if stack[-1][0] else "]"):
            stack[-1][1].append(last)
            last = None if word == "," else Term(stack[-1][0], tuple(stack.pop()[1]))
        elif last is not None and not stack and word == ".":
            yield last, where
            last = None
        else:
            place = line + text.count("\n", counted, token.end())
            hint = "A file of facts holds no rules" if word in ":#" else "Is a comma, bracket or full stop missing"
            raise HysterError(f"{file}:{place}: unexpected {word[:40]!r}. {hint}{'.' if word in ':#' else '?'}")
    if stack or last is not None:
        raise HysterError(f"{where}: the last fact does not end. Is a bracket or a full stop missing?")
