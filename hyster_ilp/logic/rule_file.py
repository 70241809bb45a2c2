"""Reading one rule file, with what it includes."""

import re
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import clingo
from clingo import ast
from clingo.ast import AST, ASTType

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import read_text, shipped
from hyster_ilp.logic.assumptions import Assumption, read_assumption
from hyster_ilp.logic.statements import Statement, statement_of, term_of
from hyster_ilp.logic.terms import Signature, Term
from hyster_ilp.scene.names import LARGEST

ASSUMES = Signature("assumes", 2)
_IGNORED = {ASTType.Comment, ASTType.ShowSignature, ASTType.ShowTerm}
_ACCEPTED = {ASTType.Rule, ASTType.Minimize, ASTType.External}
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
    where: str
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
    for node in _parse(text, name):
        if node.ast_type != ASTType.Comment:
            location = node.location
            end = line_starts[location.end.line - 1] + location.end.column - 1
            comment = _TRAILING_COMMENT.match(typed, end)
            end = comment.end() if comment else end
            begin = max(start, line_starts[location.begin.line - 1] + location.begin.column - 1)
            above = _COMMENT_LINES.search(typed[start:begin].decode())
            source = (above[0] if above else "") + typed[begin:end].decode()
            start = max(start, end)
            _add(file, node, f"{name}:{location.begin.line}", source.strip())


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


def _parse(text: str, name: str) -> list[AST]:
    """The statements, once clingo has found them well formed and safe."""
    nodes: list[AST] = []
    errors: list[str] = []

    def log(code: clingo.MessageCode, message: str) -> None:
        if code == clingo.MessageCode.RuntimeError:
            errors.append(message)

    try:
        ast.parse_string(text, nodes.append, logger=log)
        control = clingo.Control(logger=log)
        control.add(text)
        control.ground([])  # checks safety, and instantiates nothing
    except RuntimeError as error:
        raise HysterError(_explain(errors[0] if errors else str(error), text, name)) from None
    return nodes


def _explain(message: str, text: str, name: str) -> str:
    located = re.match(r"<\w+>:(\d+):\S* error: (.*)", message)
    if not located:
        return f"{name}: {message.strip().splitlines()[0]}"
    if "unexpected EOF" in located[2] or "unexpected <EOF>" in located[2]:
        return f"{name}:{len(text.rstrip().splitlines())}: the last rule does not end. Is a full stop missing?"
    if unsafe := re.findall(r"note: '([A-Z_][\w']*)' is unsafe", message):
        return (
            f"{name}:{located[1]}: nothing gives {', '.join(unsafe)} a value. "
            "Each variable must be in a positive condition, such as object(A) or time(T)."
        )
    return f"{name}:{located[1]}: {located[2].rstrip(':')}."


def _add(file: RuleFile, node: AST, where: str, source: str) -> None:
    kind = node.ast_type
    if kind == ASTType.Definition:
        if node.name in file.constants:
            raise HysterError(f"{where}: {node.name} is already defined, at {file.constants[node.name].where}.")
        file.constants[node.name] = Constant(
            term_of(node.value), where, source.rpartition("\n")[2].partition("%")[2].strip()
        )
    elif kind == ASTType.Defined:
        file.declared.add(Signature(node.name, node.arity))
    elif kind in _ACCEPTED:
        alternatives = node.unpool()
        for statement in (statement_of(alternative, where) for alternative in alternatives):
            if ASSUMES not in statement.defines:
                file.statements.append(replace(statement, source=source if len(alternatives) == 1 else ""))
            elif statement.normal and not statement.body:
                key, value = statement.heads[0].args
                file.assumptions.append(read_assumption(key, value, where))
            else:
                raise HysterError(f"{where}: assumes(Key,Value) must be a fact.")
    elif kind not in _IGNORED and not (kind == ASTType.Program and node.name == "base"):
        raise HysterError(f"{where}: a rule file cannot use {str(node).split()[0]}.")
