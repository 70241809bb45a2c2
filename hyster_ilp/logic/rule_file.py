"""Reading one rule file, with what it includes."""

import re
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import read_text, shipped
from hyster_ilp.logic.assumptions import Assumption, read_assumption
from hyster_ilp.logic.migration import from_version_1
from hyster_ilp.logic.parsing import Definition, Parsed, parse
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Fn, Signature, Term
from hyster_ilp.scene.names import LARGEST

ASSUMES = Signature("assumes", 2)
_TRAILING_COMMENT = re.compile(rb"[ \t]*%(?!\*).*")
_COMMENT_LINES = re.compile(r"(^[ \t]*%(?!\*)(?!.*\*%).*\n)+[ \t]*\Z", re.MULTILINE)
_LEXEMES = re.compile(
    r"""\#include\s*"(?P<include>[^"\n]*)"\s*\.
      | %\*.*?\*% | %[^\n]* | "(?:\\.|[^"\\\n])*" | [A-Za-z_][A-Za-z0-9_']*
      | (?P<directive>\#(?:include|script)) | (?P<decimal>[0-9]+\.[0-9]+) | (?P<integer>[0-9]+)
      | (?P<power>\^\s*2\b) | (?P<space>[\u00a0\u200b\ufeff]) | (?P<foreign>[^\t\n -~])""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class Constant:
    value: Term
    where: str = ""
    comment: str = ""


@dataclass
class RuleFile:
    name: str
    statements: list[Statement] = field(default_factory=list)
    constants: dict[str, Constant] = field(default_factory=dict)
    assumptions: list[Assumption] = field(default_factory=list)
    declared: set[Signature] = field(default_factory=set)  # by #defined
    paths: list[Path] = field(default_factory=list)

    @property
    def defines(self) -> set[Signature]:
        return self.declared.union(*(statement.defines for statement in self.statements))

    @property
    def uses(self) -> set[Signature]:
        return set().union(*(statement.uses for statement in self.statements))


def read_rule_file(path: Path) -> RuleFile:
    file = RuleFile(str(path), paths=[path.resolve()])
    _read(file, read_text(path), str(path), path.parent)
    keys = {assumption.key for assumption in file.assumptions}
    if "fitted_on" in keys and "typical" not in keys:  # later versions record the typical sizes of what they fit
        file.statements = from_version_1(file.statements)
    return file


def parse_rule_file(text: str, name: str) -> RuleFile:
    file = RuleFile(name)
    _read(file, text, name, Path())
    return file


@cache
def background_text(name: str) -> str:
    return shipped("background", name).read_text(encoding="utf-8")


@cache
def background_file(name: str) -> RuleFile:
    return parse_rule_file(background_text(name), name)


def _read(file: RuleFile, text: str, name: str, folder: Path) -> None:
    text, included = _screen(text, name)
    for relative in included:
        path = (folder / relative).resolve()
        if path not in file.paths:
            file.paths.append(path)
            _read(file, read_text(path), str(path), path.parent)
    typed = text.encode()  # clingo's columns count bytes
    line_starts = [0, *(newline.end() for newline in re.finditer(b"\n", typed))]
    start = 0
    for parsed in parse(text, name):
        begin, end = (line_starts[line - 1] + column - 1 for line, column in (parsed.begin, parsed.end))
        comment = _TRAILING_COMMENT.match(typed, end)
        begin, end = max(start, begin), comment.end() if comment else end
        above = _COMMENT_LINES.search(typed[start:begin].decode())
        source = (above[0] if above else "") + typed[begin:end].decode()
        start = max(start, end)
        _add(file, parsed, f"{name}:{parsed.begin[0]}", source.strip())


def _screen(text: str, name: str) -> tuple[str, list[str]]:
    """Take out the includes, and refuse what clingo would misread or could not report."""
    included: list[str] = []
    text = text.replace("\0", " ")  # clingo would stop reading there

    def screen(lexeme: re.Match[str]) -> str:
        problem = None
        match lexeme.lastgroup:
            case "include":
                included.append(lexeme["include"])
                return "\n" * lexeme[0].count("\n")
            case "space":
                return " "
            case "directive":
                problem = 'a rule file cannot run scripts, and can include only files, as #include "file.lp"'
            case "decimal":
                problem = f"clingo has no decimals such as {lexeme[0]}. Write 0.62 in thousandths, as 620"
            case "integer" if len(lexeme[0]) > 10 or int(lexeme[0]) > LARGEST:
                problem = f"{lexeme[0]} is past clingo's largest integer, {LARGEST}. Use a smaller scale"
            case "power":
                problem = "in clingo, ^ is exclusive or. Write a square as **2"
            case "foreign":
                problem = f"{lexeme[0]!r} is allowed only in a comment or between straight double quotes"
        if problem:
            raise HysterError(f"{name}:{text.count(chr(10), 0, lexeme.start()) + 1}: {problem}.")
        return lexeme[0]

    return _LEXEMES.sub(screen, text), included


def _add(file: RuleFile, parsed: Parsed, where: str, source: str) -> None:
    match parsed.meaning:
        case Definition(name, _) if name in file.constants:
            raise HysterError(f"{where}: {name} is already defined, at {file.constants[name].where}.")
        case Definition(name, value):
            file.constants[name] = Constant(value, where, source.rpartition("\n")[2].partition("%")[2].strip())
        case Signature() as predicate:
            file.declared.add(predicate)
        case list(statements):
            for statement in statements:
                if ASSUMES not in statement.defines:
                    file.statements.append(replace(statement, source=source if len(statements) == 1 else ""))
                elif isinstance(statement.head, Fn) and not statement.body:
                    key, value = statement.head.args
                    file.assumptions.append(read_assumption(key, value, where))
                else:
                    raise HysterError(f"{where}: assumes(Key,Value) must be a fact.")
