"""The learner, with scikit-learn's conventions."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral, Real
from statistics import fmean
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from hyster_ilp.api import jobs, library
from hyster_ilp.api.inputs import (
    Labels,
    Options,
    Path,
    Paths,
    Scenes,
    WrongArgument,
    as_events,
    as_paths,
    as_scenes,
    as_settings,
    checked,
    listed,
)
from hyster_ilp.api.reading import Tracks, with_labels
from hyster_ilp.api.settings import Settings, learners
from hyster_ilp.base.errors import HysterError, some, suggest
from hyster_ilp.logic.program import Program
from hyster_ilp.scene.events import LABELLED


class NotFitted(HysterError, NotFittedError):  # type: ignore[misc]
    pass


class RuleLearner(BaseEstimator):  # type: ignore[misc]
    """Learns rules for events from labelled scenes. A sample is a scene, and its target is its list of events.

    Parameters
    ----------
    event : str or list of str, optional
        The events to learn. By default, all that the labels have.
    modes : path or str, optional
        A file of mode declarations, or the name of a shipped one. By default, what the tracks support.
    background : path or list of paths
        Rule files whose predicates the learned rules may use.
    engine : str, optional
        "native", "aleph", "fastlas" or "ilasp". This and the next three take the place of what `settings` says.
    max_clauses, max_conditions : int, optional
        The most clauses for an event, and the most conditions in one.
    miss_weight : float, optional
        What a miss costs, in false alarms.
    settings : optional
        Any other settings, as the other functions take them.

    Attributes
    ----------
    rules_ : RuleSet
        What `fit` learned.
    text_ : str
        Its rule file, with the learner's comments.
    scores_ : dict of str to Score
        Each event's score on the scenes that it was learned from.
    """

    def __init__(
        self,
        event: str | Sequence[str] | None = None,
        *,
        modes: Path | None = None,
        background: Paths = (),
        engine: str | None = None,
        max_clauses: int | None = None,
        max_conditions: int | None = None,
        miss_weight: float | None = None,
        settings: Options = None,
    ) -> None:
        self.event = event
        self.modes = modes
        self.background = background
        self.engine = engine
        self.max_clauses = max_clauses
        self.max_conditions = max_conditions
        self.miss_weight = miss_weight
        self.settings = settings

    def fit(self, scenes: Scenes, labels: Any) -> Self:
        """Learn the rules.

        Parameters
        ----------
        scenes : list of Scene
            The tracks.
        labels : list, data frame or path
            A list of events for each scene, or all the events together.

        Returns
        -------
        RuleLearner
            This learner.
        """
        settings, own = self._settings(), as_scenes(scenes)
        given = as_events(labels, own, settings)
        named = sorted({label.event for label in given} - {LABELLED}) if self.event is None else self.event
        if not (events := listed("event", named, str, "a name or a list of names")):
            raise WrongArgument("labels has no events to learn." if self.event is None else "event is empty.")
        own, given = with_labels(Tracks(own, given), None, events, settings)
        modes = None if self.modes is None else as_paths("modes", [self.modes], "a path or a shipped name")[0]
        background = as_paths("background", self.background)
        learned = jobs.learn(own, given, events, modes=modes, background=background, settings=settings)
        self.rules_, self.text_, self.scores_ = learned.rules, learned.text, dict(learned.scores)
        return self

    def predict(self, scenes: Scenes) -> Labels:
        """Detect the learned events.

        Parameters
        ----------
        scenes : list of Scene
            The tracks.

        Returns
        -------
        Labels
            The events of each scene in turn. Its `events` is one list of them all.
        """
        own = as_scenes(scenes)
        return Labels.of(library.detect(own, self._rules(), settings=self._settings()), own, all_coded=True)

    def score(self, scenes: Scenes, labels: Any) -> float:
        """Score the learned rules.

        Parameters
        ----------
        scenes : list of Scene
            The tracks.
        labels : list, data frame or path
            As for `fit`.

        Returns
        -------
        float
            F1, averaged over the events that these labels have.
        """
        scores = library.score(scenes, self._rules(), labels, settings=self._settings())
        if not scores:
            raise HysterError(f"labels has no {some(self.rules_.events)} in these scenes, so F1 is not defined.")
        return fmean(own.f1 for own in scores.values())

    def _rules(self) -> Program:
        if not hasattr(self, "rules_"):
            raise NotFitted("This RuleLearner has no rules yet. Call fit first.")
        return self.rules_

    def _settings(self) -> Settings:
        settings = as_settings(self.settings)
        learner = settings.learner
        if self.engine not in (None, learner.name):
            if checked("engine", self.engine, str, "a name") not in (known := learners()):
                raise WrongArgument(f"engine: there is no {self.engine}.{suggest(str(self.engine), known)}")
            learner = known[str(self.engine)]()
        for name, kind in (("max_clauses", Integral), ("max_conditions", Integral), ("miss_weight", Real)):
            if (value := getattr(self, name)) is not None:
                checked(name, value, kind, "a number" if kind is Real else "a whole number")
                if not hasattr(learner, name):
                    raise WrongArgument(f"{name} does not apply to the engine {learner.name}.")
                learner = replace(learner, **{name: value})
        return replace(settings, learner=learner)
