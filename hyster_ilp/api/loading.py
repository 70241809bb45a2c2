"""Loading the rules and modes that the user names."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hyster_ilp.api.reading import Source
from hyster_ilp.api.settings import BACKGROUNDS, Settings
from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.base.files import read_text, shipped
from hyster_ilp.learning.modes import Modes, parse_modes
from hyster_ilp.logic.assumptions import Assumptions
from hyster_ilp.logic.layers import merge
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.rule_file import RuleFile, background_file, read_rule_file


def shipped_rule_sets() -> list[str]:
    return sorted(path.stem for path in shipped("background", "clevrer/3d").glob("*.lp"))


def load_rules(sources: Sequence[Source], settings: Settings | None = None) -> Program:
    """Each source is a shipped rule set's name or a file. Later ones are layered over earlier ones."""
    settings = settings or Settings()
    layers = read_layers(sources, settings.space)
    rules = merge(layers, effects(settings), settings.space)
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


def effects(settings: Settings) -> list[RuleFile]:
    return [background_file(name) for name in BACKGROUNDS[settings.background]]


def load_modes(source: Source) -> Modes:
    known = {path.stem: path for path in shipped("mode_declarations").glob("*.pl")}
    path = known.get(str(source), Path(source))
    if not path.exists():
        raise HysterError(f"{source}: no such file or shipped modes.{suggest(str(source), known)}")
    return parse_modes(read_text(path), str(path))
