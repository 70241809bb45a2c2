"""Loading the rules and modes that the user names, and deciding which of CLEVRER's effects apply to them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from hyster_ilp.api.reading import Source
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.base.files import read_text, shipped
from hyster_ilp.learning.bias.modes import Modes, parse_modes
from hyster_ilp.logic.assumptions import Assumptions
from hyster_ilp.logic.layers import merge
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.rule_file import RuleFile, background_file, read_rule_file
from hyster_ilp.logic.statements import HAPPENS, HOLDS, INITIALLY, INITIATES, TERMINATES, lasting_part
from hyster_ilp.logic.terms import Fn, Signature

_EFFECTS = "clevrer/effects.lp"
_COLLIDED = Signature("collided", 2)  # it holds in both orders, which is what makes CLEVRER's collision symmetric


def shipped_rule_sets() -> list[str]:
    return sorted(path.stem for path in shipped("background", "clevrer/3d").glob("*.lp"))


def load_rules(sources: Sequence[Source], settings: Settings | None = None) -> Program:
    """Each source is a shipped rule set's name or a file. Later ones are layered over earlier ones."""
    settings = settings or Settings()
    layers = read_layers(sources, settings.space)
    rules = merge(layers, effects(settings, layers), settings.space)
    if not any(head.name == "happens" for statement in rules.statements for head in statement.heads):
        raise HysterError(f"{layers[-1].name}: defines no event. A rule for one begins happens(Event,T) :- ...")
    return replace(rules, assumptions=rules.assumptions.overridden(settings.clean.assumptions()))


def read_layers(sources: Sequence[Source], space: str | None) -> list[RuleFile]:
    """Shipped rule sets come in the space that is asked for, or else in the one that the files assume."""
    names = shipped_rule_sets()
    files = {}
    for source in sources:
        if source not in names:
            if not Path(source).exists():
                raise HysterError(f"{source}: no such file or shipped rule set.{suggest(str(source), names)}")
            files[source] = read_rule_file(Path(source))
    space = space or Assumptions(item for file in files.values() for item in file.assumptions).space or "3d"
    return [
        files.get(source) or read_rule_file(shipped("background", f"clevrer/{space}/{source}.lp")) for source in sources
    ]


def effects(settings: Settings, layers: Sequence[RuleFile] = (), also_read: Iterable[Signature] = ()) -> list[RuleFile]:
    """The effects of CLEVRER's events that these rule files run over.

    All of them apply with a shipped rule set, or on request. Otherwise an event that is called `entry` or `collision`
    is the user's own, and only a fluent that is read and not defined gets CLEVRER's meaning. `also_read` are fluents
    that something else reads, such as mode declarations.
    """
    if settings.background == "none":
        return []
    if settings.background == "clevrer" or any(map(_is_shipped, layers)):
        return [background_file(_EFFECTS)]
    borrowed = _effects_on(_fluents_read(layers).union(also_read) - _fluents_defined(layers))
    return [borrowed] if borrowed.statements else []


def for_questions(rules: Program, settings: Settings) -> Program:
    """The rules with all of CLEVRER's effects, which say what its questions mean by "moving" and "in the scene"."""
    if settings.background == "none":
        return rules
    own = RuleFile("", [*rules.statements], {**rules.constants}, [*rules.assumptions], {*rules.declared})
    merged = merge([own], [background_file(_EFFECTS)], settings.space)
    return replace(rules, statements=merged.statements, assumptions=rules.assumptions.overridden(merged.assumptions))


def _is_shipped(file: RuleFile) -> bool:
    """Whether it is one of CLEVRER's rule sets, or includes one."""
    folder = shipped("background", "clevrer").resolve()
    return any(path.is_relative_to(folder) for path in file.paths)


def _effects_on(fluents: Collection[Signature]) -> RuleFile:
    whole = background_file(_EFFECTS)
    return replace(
        whole,
        statements=[rule for rule in whole.statements if _fluent_of(rule.heads[0]) in fluents],
        assumptions=whole.assumptions if _COLLIDED in fluents else [],
    )


def _fluents_read(layers: Sequence[RuleFile]) -> set[Signature]:
    atoms = (atom for file in layers for rule in file.statements for atom in rule.atoms)
    return {fluent for atom in atoms if atom.signature == HOLDS and (fluent := _fluent_of(atom))}


def _fluents_defined(layers: Sequence[RuleFile]) -> set[Signature]:
    """`initially` alone defines none: the paper's rules say what moves at first, and leave the rest to the effects."""
    heads = (head for file in layers for rule in file.statements for head in rule.heads)
    return {fluent for head in heads if head.signature != INITIALLY and (fluent := _fluent_of(head))}


def _fluent_of(atom: Fn) -> Signature | None:
    """The fluent that an atom of the Event Calculus is about. An event that lasts is one."""
    fluent = None
    if atom.signature in (INITIATES, TERMINATES):
        fluent = atom.args[1]
    elif atom.signature in (HOLDS, INITIALLY):
        fluent = atom.args[0]
    elif atom.signature == HAPPENS and isinstance(atom.args[0], Fn):
        fluent = lasting_part(atom.args[0])
    return fluent.signature if isinstance(fluent, Fn) else None


def load_modes(source: Source) -> Modes:
    known = {path.stem: path for path in shipped("mode_declarations").glob("*.pl")}
    path = known.get(str(source), Path(source))
    if not path.exists():
        raise HysterError(f"{source}: no such file or shipped modes.{suggest(str(source), known)}")
    return parse_modes(read_text(path), str(path))
