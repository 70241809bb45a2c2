"""From text to statements, through clingo's parser. No other module sees its syntax trees."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import clingo
from clingo import ast
from clingo.ast import AST, ASTType

from hyster_ilp.base.errors import HysterError
from hyster_ilp.logic.bodies import Aggregate, Body, Element, Item, Option, Verbatim
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import MIRRORED, OPPOSITE, Compare, Fn, Literal, Op, Signature, Term, Var

# In the order of clingo's enumerations.
_BINARY = ["^", "?", "&", "+", "-", "*", "/", "\\", "**"]
_UNARY = ["-", "~", "abs"]
_COMPARISON = [">", "<", "<=", ">=", "!=", "="]
_AGGREGATE = ["#count", "#sum", "#sum+", "#min", "#max"]
_TERMS = {
    ASTType.Variable,
    ASTType.SymbolicTerm,
    ASTType.Function,
    ASTType.BinaryOperation,
    ASTType.UnaryOperation,
    ASTType.Interval,
}
_IGNORED = {ASTType.Comment, ASTType.ShowSignature, ASTType.ShowTerm}
_PLACEHOLDER = re.compile(r"_part([0-9]+)")


@dataclass(frozen=True)
class Definition:
    """A `#const`."""

    name: str
    value: Term


@dataclass(frozen=True)
class Parsed:
    """What stands between two full stops."""

    meaning: list[Statement] | Definition | Signature  # a statement for each choice from its pools, or a `#defined`
    begin: tuple[int, int]  # line and byte, both counted from 1
    end: tuple[int, int]


def parse(text: str, name: str) -> Iterator[Parsed]:
    """All that bears on the answer sets, once clingo has found it well formed and safe. `name` is for messages."""
    try:
        nodes = _checked_nodes(text)
    except ValueError as error:
        raise HysterError(_explain(str(error), text, name)) from None
    for node in nodes:
        kind, (begin, end) = node.ast_type, node.location
        where = f"{name}:{begin.line}"
        meaning: list[Statement] | Definition | Signature
        if kind == ASTType.Definition:
            meaning = Definition(node.name, _Reader().term(node.value))
        elif kind == ASTType.Defined:
            meaning = Signature(node.name, node.arity)
        elif kind in (ASTType.Rule, ASTType.Minimize, ASTType.External):
            meaning = [_Reader().statement(alternative, where) for alternative in node.unpool()]
        elif kind in _IGNORED or (kind == ASTType.Program and node.name == "base"):
            meaning = []
        else:
            raise HysterError(f"{where}: a rule file cannot use {str(node).split()[0]}.")
        if kind != ASTType.Comment:
            yield Parsed(meaning, (begin.line, begin.column), (end.line, end.column))


def is_safe(statement: Statement) -> bool:
    """Whether something gives each of its variables a value, as clingo judges it."""
    try:
        _checked_nodes(statement.text)
    except ValueError:
        return False
    return True


def order_key(text: str) -> Any:
    """For sorting ground terms as clingo does."""
    return clingo.parse_term(text)


def _checked_nodes(text: str) -> list[AST]:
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
        raise ValueError(errors[0] if errors else str(error)) from None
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
            + " What is inside an aggregate gives none to the rest of the rule."
            * ("{" in message)
        )
    return f"{name}:{located[1]}: {located[2].rstrip(':')}."


class _Reader:
    """For one statement."""

    def __init__(self) -> None:
        self._anonymous = count()

    def statement(self, node: AST, where: str) -> Statement:
        if node.ast_type == ASTType.Minimize:
            terms = tuple(map(self.term, (node.weight, node.priority, *node.terms)))
            cost = Verbatim("[%s@%s" + ",%s" * len(node.terms) + "]", terms)
            return Statement(cost, self._body(node.body), where, form=":~ {body}. {head}")
        if node.ast_type == ASTType.External:
            given = Verbatim("%s", (Option(self._atom(node.atom.symbol)),))
            value = (
                "true"
                if str(node.external_type) == "true"
                else "free"
                if str(node.external_type) == "free"
                else "false"
            )
            return Statement(given, self._body(node.body), where, form=f"#external {{head}} : {{body}}. [{value}]")
        head = self._atom(node.head.atom.symbol) if _is_atom(node.head) else self._verbatim(node.head, in_head=True)
        return Statement(head, self._body(node.body), where)

    def _body(self, nodes: list[AST]) -> Body:
        return tuple(item for node in nodes for item in self._plain(node) or [self._verbatim(node, in_head=False)])

    def _plain(self, node: AST) -> list[Item]:
        """Nothing, if it has to stay verbatim."""
        if node.ast_type != ASTType.Literal or (sign := node.sign) == ast.Sign.DoubleNegation:
            return []
        negated, atom = sign == ast.Sign.Negation, node.atom
        match atom.ast_type:
            case ASTType.SymbolicAtom:
                return [Literal(self._atom(atom.symbol), negated)]
            case ASTType.Comparison if not negated or len(atom.guards) == 1:
                sides = [self.term(atom.term), *(self.term(guard.term) for guard in atom.guards)]
                relations = (_COMPARISON[guard.comparison] for guard in atom.guards)
                return [
                    Compare(left, OPPOSITE[relation] if negated else relation, right)
                    for left, relation, right in zip(sides, relations, sides[1:], strict=False)
                ]
            case ASTType.BodyAggregate:
                elements = (
                    Element(tuple(map(self.term, own.terms)), self._body(own.condition)) for own in atom.elements
                )
                bounds = []
                if left := atom.left_guard:
                    bounds.append((MIRRORED[_COMPARISON[left.comparison]], self.term(left.term)))
                if right := atom.right_guard:
                    bounds.append((_COMPARISON[right.comparison], self.term(right.term)))
                return [Aggregate(_AGGREGATE[atom.function], tuple(elements), tuple(bounds), negated)]
        return []

    def _verbatim(self, node: AST, in_head: bool) -> Verbatim:
        """clingo prints the syntax, with a placeholder for each part that we know."""
        parts: list[Any] = []

        def placeholder(part: object, location: ast.Location) -> AST:
            parts.append(part)
            return ast.Function(location, f"_part{len(parts) - 1}", [], 0)

        def as_literal(part: object, location: ast.Location) -> AST:
            return ast.Literal(location, ast.Sign.NoSign, ast.SymbolicAtom(placeholder(part, location)))

        def visit(own: AST) -> AST:
            if own.ast_type in _TERMS:
                return placeholder(self.term(own), own.location)
            if in_head and own.ast_type == ASTType.ConditionalLiteral and _is_atom(own.literal):
                option = Option(self._atom(own.literal.atom.symbol), self._body(own.condition))
                return own.update(literal=as_literal(option, own.location), condition=[])
            if len(plain := self._plain(own)) == 1:
                return as_literal(plain[0], own.location)
            if own.ast_type == ASTType.SymbolicAtom:
                return own.update(symbol=placeholder(Literal(self._atom(own.symbol)), own.symbol.location))
            children = {key: child for key in own.child_keys if (child := getattr(own, key)) is not None}
            return own.update(
                **{key: visit(one) if isinstance(one, AST) else list(map(visit, one)) for key, one in children.items()}
            )

        text = str(visit(node))
        in_order = tuple(parts[int(number)] for number in _PLACEHOLDER.findall(text))
        return Verbatim(_PLACEHOLDER.sub("%s", text), in_order)

    def _atom(self, node: AST) -> Fn:
        if node.ast_type == ASTType.UnaryOperation:  # classical negation
            atom = self._atom(node.argument)
            return Fn(f"-{atom.name}", atom.args)
        return Fn(node.name, tuple(map(self.term, node.arguments)))

    def term(self, node: AST) -> Term:
        match node.ast_type:
            case ASTType.Variable:
                return Var(f"?{next(self._anonymous)}" if node.name == "_" else node.name)
            case ASTType.SymbolicTerm:
                symbol = node.symbol
                return symbol.number if symbol.type == clingo.SymbolType.Number else Fn(str(symbol))
            case ASTType.Function:
                name = f"@{node.name}" if node.external else node.name
                return Fn(name, tuple(map(self.term, node.arguments)))
            case ASTType.BinaryOperation:
                return Op(_BINARY[node.operator_type], (self.term(node.left), self.term(node.right)))
            case ASTType.Interval:
                return Op("..", (self.term(node.left), self.term(node.right)))
            case _:
                operator, argument = _UNARY[node.operator_type], self.term(node.argument)
                return -argument if operator == "-" and isinstance(argument, int) else Op(operator, (argument,))


def _is_atom(node: AST) -> bool:
    is_literal = node.ast_type == ASTType.Literal and node.sign == ast.Sign.NoSign
    return bool(is_literal and node.atom.ast_type == ASTType.SymbolicAtom)
