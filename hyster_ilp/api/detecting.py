"""The scenes and labels on which existing rules are run."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from hyster_ilp.api.reading import Source, Tracks, with_labels
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.vocabulary import attribute_columns
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene


def labelled_for(
    rule_sets: Collection[Program], tracks: Tracks, labels: Sequence[Source] | None, settings: Settings
) -> tuple[list[Scene], Events]:
    """An attribute that tells of an event gives its labels, unless that is ambiguous, or the rules read it."""
    used = {predicate.name for rules in rule_sets for rule in rules.statements for predicate in rule.uses}
    needed = used & attribute_columns(tracks.scenes).keys()
    with suppress(HysterError):  # any error that is not about attributes comes again below
        scenes, found = with_labels(tracks, labels, [name for rules in rule_sets for name in rules.events], settings)
        if needed <= attribute_columns(scenes).keys():
            return scenes, found
    return with_labels(tracks, labels, [], settings)
