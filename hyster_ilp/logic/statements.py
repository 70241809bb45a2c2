"""Statements of a logic program, taken from clingo's syntax trees."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count

from clingo import Symbol, SymbolType, ast
from clingo.ast import AST, ASTType

from hyster_ilp.logic.terms import Compare, Fn, Literal, Op, Signature, Term, Var, symbols

# In the order of clingo's enumerations.
_BINARY = ["^", "?", "&", "+", "-", "*", "/", "\\", "**"]
_UNARY = ["-", "~", "abs"]
_COMPARISON = [">", "<", "<=", ">=", "!=", "="]
_OPPOSITE = {">": "<=", "<": ">=", "<=": ">", ">=": "<", "!=": "=", "=": "!="}
_TERMS = {
    ASTType.Variable,
    ASTType.SymbolicTerm,
    ASTType.Function,
    ASTType.BinaryOperation,
    ASTType.UnaryOperation,
    ASTType.Interval,
}
HAPPENS, HOLDS = Signature("happens", 2), Signature("holdsAt", 2)
INITIALLY = Signature("initially", 1)
INITIATES, TERMINATES = Signature("initiates", 2), Signature("terminates", 2)


@dataclass(frozen=True)
class Statement:
    """Any rule. Only a `normal` one is described in full; of others we keep the atoms that they mention."""

    text: str
    where: str  # file and line
    heads: tuple[Fn, ...]
    body: tuple[Literal | Compare, ...]
    other_terms: tuple[Term, ...]  # such as the bounds of an aggregate
    normal: bool  # one atom for a head, and only literals in the body
    source: str = ""  # as it was typed, with its comments

    @property
    def defines(self) -> set[Signature]:
        return {head.signature for head in self.heads}

    @property
    def atoms(self) -> list[Fn]:
        return [item.atom for item in self.body if isinstance(item, Literal)]

    @property
    def uses(self) -> set[Signature]:
        return {atom.signature for atom in self.atoms}

    @property
    def terms(self) -> list[Term]:
        arguments = [arg for atom in (*self.heads, *self.atoms) for arg in atom.args]
        sides = [side for item in self.body if isinstance(item, Compare) for side in (item.left, item.right)]
        return [*arguments, *sides, *self.other_terms]

    @property
    def symbols(self) -> set[str]:
        return symbols(*self.terms)

    def subjects(self, predicate: Signature) -> list[Fn]:
        """The events or fluents in the head: what `happens`, or what holds `initially`."""
        firsts = [head.args[0] for head in self.heads if head.signature == predicate]
        return [term for term in firsts if isinstance(term, Fn)]


def lasting_part(event: Fn) -> Fn | None:
    """The F of `start(F)` or `end(F)`."""
    if event.name in ("start", "end") and len(event.args) == 1 and isinstance(event.args[0], Fn):
        return event.args[0]
    return None


def statement_of(node: AST, where: str) -> Statement:
    return _Reader().statement(node, where)


def term_of(node: AST) -> Term:
    return _Reader().term(node)


def parse_statement(text: str, where: str) -> Statement:
    """For logic that we wrote ourselves."""
    return statement_of(parse_node(text), where)


def parse_node(text: str) -> AST:
    nodes: list[AST] = []
    ast.parse_string(text, nodes.append)
    return nodes[-1]


class _Reader:
    def __init__(self) -> None:
        self._anonymous = count()
        self._heads: list[Fn] = []
        self._body: list[Literal | Compare] = []
        self._other_terms: list[Term] = []
        self._normal = True

    def statement(self, node: AST, where: str) -> Statement:
        if node.ast_type == ASTType.Rule:
            self._head(node.head)
            for literal in node.body:
                self._visit(literal)
        else:
            if node.ast_type == ASTType.External:
                self._heads.append(self._atom(node.atom.symbol))
            self._visit(node)
        normal = self._normal and len(self._heads) == 1
        return Statement(str(node), where, tuple(self._heads), tuple(self._body), tuple(self._other_terms), normal)

    def _head(self, node: AST) -> None:
        kind = node.ast_type
        if kind == ASTType.Literal and node.sign == ast.Sign.NoSign and node.atom.ast_type == ASTType.SymbolicAtom:
            self._heads.append(self._atom(node.atom.symbol))
            return
        self._normal = False
        if kind == ASTType.Literal or kind in _TERMS:
            self._visit(node)
        elif kind == ASTType.ConditionalLiteral:
            self._head(node.literal)
            for literal in node.condition:
                self._visit(literal)
        else:
            for child in _children(node):
                self._head(child)

    def _visit(self, node: AST) -> None:
        kind = node.ast_type
        if kind in _TERMS:
            self._other_terms.append(self.term(node))
        elif kind == ASTType.Literal and (atom := node.atom).ast_type == ASTType.SymbolicAtom:
            self._normal &= node.sign != ast.Sign.DoubleNegation
            self._body.append(Literal(self._atom(atom.symbol), node.sign != ast.Sign.NoSign))
        elif kind == ASTType.Literal and atom.ast_type == ASTType.Comparison:
            negated, left = node.sign == ast.Sign.Negation, self.term(atom.term)
            self._normal &= not negated or len(atom.guards) == 1
            for guard in atom.guards:
                operator, right = _COMPARISON[guard.comparison], self.term(guard.term)
                self._body.append(Compare(left, _OPPOSITE[operator] if negated else operator, right))
                left = right
        else:
            self._normal = False
            for child in _children(node):
                self._visit(child)

    def _atom(self, node: AST) -> Fn:
        if node.ast_type == ASTType.UnaryOperation:  # classical negation
            atom = self._atom(node.argument)
            self._normal &= atom.name == "holds_in"  # the scene supplies that like any other predicate
            return Fn(f"-{atom.name}", atom.args)
        return Fn(node.name, tuple(map(self.term, node.arguments)))

    def term(self, node: AST) -> Term:
        match node.ast_type:
            case ASTType.Variable:
                return Var(f"?{next(self._anonymous)}" if node.name == "_" else node.name)
            case ASTType.SymbolicTerm:
                symbol: Symbol = node.symbol
                return symbol.number if symbol.type == SymbolType.Number else Fn(str(symbol))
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


def _children(node: AST) -> Iterator[AST]:
    for key in node.child_keys:
        child = getattr(node, key)
        if isinstance(child, AST):
            yield child
        elif child is not None:
            yield from child


class _Renamer(ast.Transformer):
    def __init__(self, predicates: Mapping[Signature, str], constants: Mapping[str, str]) -> None:
        self._predicates, self._constants = predicates, constants

    def visit_SymbolicAtom(self, node: AST) -> AST:
        return node.update(symbol=self._predicate(node.symbol, sign=""))

    def _predicate(self, node: AST, sign: str) -> AST:
        if node.ast_type == ASTType.UnaryOperation:
            return node.update(argument=self._predicate(node.argument, sign="-"))
        name = self._predicates.get(Signature(sign + node.name, len(node.arguments)), node.name)
        return node.update(**self.visit_children(node)).update(name=name.removeprefix("-"))

    def visit_SymbolicTerm(self, node: AST) -> AST:
        name = self._constants.get(str(node.symbol))
        return ast.Function(node.location, name, [], 0) if name else node


def renamed(statement: Statement, predicates: Mapping[Signature, str], constants: Mapping[str, str]) -> Statement:
    mentioned = statement.defines | statement.uses
    if mentioned.isdisjoint(predicates) and statement.symbols.isdisjoint(constants):
        return statement
    return statement_of(_Renamer(predicates, constants)(parse_node(statement.text)), statement.where)
