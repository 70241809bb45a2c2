"""The stages for a source that has no end yet. Whatever rows have arrived are one piece: read, cleaned and run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf, sqrt

import numpy as np

from hyster_ilp.base.errors import HysterError, counted, warn
from hyster_ilp.engine.live.announcer import Announcer, News
from hyster_ilp.engine.live.model import LiveModel
from hyster_ilp.engine.live.schedule import Delay, schedule_of
from hyster_ilp.io.stream.frames import Frames, Wanted
from hyster_ilp.io.stream.rows import BadRow, RowReader
from hyster_ilp.io.table import LINE
from hyster_ilp.logic.assumptions import POSITION
from hyster_ilp.logic.checks import check_rules
from hyster_ilp.logic.fit import check_fit
from hyster_ilp.logic.program import Program
from hyster_ilp.pipeline.reading import Reader
from hyster_ilp.scene.bounds import Bounds
from hyster_ilp.scene.names import LARGEST
from hyster_ilp.scene.pieces import joined
from hyster_ilp.scene.places import on_the_floor
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scene.streaming import StreamCleaner
from hyster_ilp.space.measures import DefinedMeasure, rate_of
from hyster_ilp.space.measures.primitives import Column, State

_STEPS_AT_ONCE = 1024  # a longer piece or gap is taken in parts, so that memory stays flat
_STEPS_TO_CHECK = 250  # after which names and sizes are compared with the rules
# Running the rules on a few steps costs no more than on one. So where every event is late by many steps anyway, they
# are run only so often as adds this share to the shortest delay.
_LONG_DELAY, _ADDED_SHARE = 24, 1 / 8
_SILENCE = 250  # frames of other scenes, after which a scene with no row is over
_LEAP_GROWTH = 4  # a measure can be a few times as large as the leap that it measures, as an acceleration is
_TYPICAL_WIDTHS = 10  # of the scenes that rules were fitted to: a point that is no further off is always believed


@dataclass(frozen=True)
class Delays:
    """How long after its time each event is settled. Times are in the rules' steps."""

    events: dict[str, Delay]
    dirty: int  # the most that is added while an object is missing or leaps
    step_seconds: float | None

    def __str__(self) -> str:
        def length(steps: int) -> str:
            return counted(steps, "step") + (f" ({steps * self.step_seconds:.3g} s)" if self.step_seconds else "")

        def phrase(delay: Delay) -> str:
            after = f" after the next {' and '.join(sorted(delay.after))}" * bool(delay.after)
            usual = f"at most {length(delay.steps)}{after}" if delay.steps else after.strip() or "none"
            return usual + f", but not in the first {length(delay.first_step)}" * (delay.first_step > 0)

        events = "; ".join(f"{name}, {phrase(delay)}" for name, delay in sorted(self.events.items()))
        return f"Delay: {events}." + f" Gaps and leaps add up to {length(self.dirty)}." * bool(self.dirty)


class LiveScene:
    """Cleans one scene and runs the rules on it, a piece at a time."""

    def __init__(self, first: Scene, rules: Program, interpolate: bool) -> None:
        """`first` is the scene's first piece. It has still to be added. All pieces are in the rules' unit."""
        self._rules, assumptions = rules, rules.assumptions
        step = assumptions.step_for(_without_rows(first), interpolate)
        self._cleaner = StreamCleaner(_without_rows(first), step, assumptions.cleaning)
        self._opening: Scene | None = self._cleaner.add(_without_rows(first))  # kept until it is long enough to check
        self._check(self._opening, are_whole=False)
        rate = rate_of(self._opening)
        schedule = schedule_of(rules, rate)
        self._model, self._announcer = LiveModel(schedule, self._opening), Announcer(rules)
        shortest = min((delay.steps for delay in schedule.event_delays().values()), default=0)
        held = int(shortest * _ADDED_SHARE) if shortest >= _LONG_DELAY else 0
        self._held = int(held * step / first.clock.step)  # in samples
        events = {name: own.later(self._cleaner.delay + held) for name, own in schedule.event_delays().items()}
        self.delays = Delays(events, self._cleaner.longest_hold, 1 / rate if rate else None)
        # The samples that have been cleaned, and the steps that have been run.
        self._arrived = self._run = 0
        self._waiting: Scene | None = None

    def add(self, piece: Scene, is_last: bool = False) -> News:
        """The piece's rows are in the order of time, and its clock counts all the frames so far."""
        news = News()
        piece, self._waiting = joined(self._waiting, piece) if self._waiting else piece, None
        if piece.clock.count <= self._arrived + self._held and not is_last:
            self._waiting = piece
            return news
        for part in self._parts(piece):
            ends = is_last and part.clock.count == piece.clock.count
            cleaned = self._cleaner.add(part, ends)
            if cleaned.clock.count > self._run or ends:
                self._run = cleaned.clock.count
                settled = self._model.advance(cleaned, ends)
                news.extend(self._announcer.news(settled, self._model.facts.codes, cleaned, ends))
                self._check_opening(cleaned, ends)
        return news

    def _parts(self, piece: Scene) -> Iterator[Scene]:
        while piece.clock.count > (stop := self._arrived + _STEPS_AT_ONCE):
            cut = np.searchsorted(piece.time, stop)
            yield replace(piece.rows(np.arange(cut)), clock=replace(piece.clock, count=stop))
            piece, self._arrived = piece.rows(np.arange(cut, len(piece.time))), stop
        self._arrived = piece.clock.count
        yield piece

    def _check_opening(self, cleaned: Scene, is_last: bool) -> None:
        """A name that has not come yet may still come, and a start may be unlike the rest. So this only warns."""
        if self._opening:
            self._opening = opening = joined(self._opening, cleaned)
            if opening.clock.count >= _STEPS_TO_CHECK or is_last:
                self._opening = None
                try:
                    self._check(opening, are_whole=True)
                except HysterError as error:
                    warn(f"Judging by the tracks so far: {error}")

    def _check(self, scene: Scene, are_whole: bool) -> None:
        # A column is kept both by object and by row, and rules may ask for either.
        check_rules(self._rules, [replace(scene, states={})], are_whole)
        check_fit(self._rules, [scene], are_whole)


def _without_rows(scene: Scene) -> Scene:
    return replace(scene.rows(np.empty(0, dtype=np.int64)), clock=replace(scene.clock, count=0))


class Stream:
    """Rows of one or more scenes go in, and what they settle comes out."""

    def __init__(
        self, rules: Program, reader: Reader, interpolate: bool, name: str, skip: Callable[[int, str], None]
    ) -> None:
        """`name` is the scene's, if the rows give none. `skip` is told the line of each row left out, and why."""
        schedule_of(rules, 0)  # rules that cannot run live are refused before any input is waited for
        self._rules, self._reader, self._interpolate, self._name, self._skip = rules, reader, interpolate, name, skip
        self._wanted = _wanted_by(rules)
        self._frames: dict[str, Frames] = {}
        self._scenes: dict[str, LiveScene] = {}
        self._bounds: dict[str, Bounds] = {}
        self._over: set[str] = set()
        self.delays: Delays | None = None  # known once the first frames have shown the step

    def add(self, rows: RowReader, lines: Iterable[tuple[int, Sequence[str]]], ends_frame: bool = False) -> News:
        """Unless it `ends_frame`, the latest frame is taken to be complete only when a later one begins."""
        news = News()
        for line, cells in lines:
            try:
                row = rows.row(line, list(cells))
            except BadRow as reason:
                self._skip(line, str(reason))
                continue
            if row is None:
                continue
            if (name := row.scene or self._name) in self._over:
                self._skip(line, f"scene {name} is over, since another has come after it")
                continue
            if name not in self._frames or len(self._frames) > 1:
                for other in self._ended_by(name, row.frame):
                    news.extend(self._end(other))
                if name not in self._frames:
                    self._frames[name] = Frames(name, rows, self._reader.settings, self._wanted, self._skip)
            self._frames[name].add(row)
        for name, frames in self._frames.items():
            if ends_frame:
                frames.end_frame()
            news.extend(self._run(name, frames.piece(), is_last=False))
        return news

    def close(self) -> News:
        """End every scene, and with it the events that are under way."""
        news = News()
        for name in list(self._frames):
            news.extend(self._end(name))
        return news

    def _ended_by(self, name: str, frame: int) -> list[str]:
        """Scenes may follow each other, or run side by side on one clock."""
        latest = {other: frames.latest or 0 for other, frames in self._frames.items() if other != name}
        is_new = name not in self._frames
        return [other for other, own in latest.items() if (is_new and frame < own - 1) or frame > own + _SILENCE]

    def _end(self, name: str) -> News:
        self._over.add(name)
        news = self._run(name, self._frames.pop(name).piece(is_last=True), is_last=True)
        self._scenes.pop(name, None)
        self._bounds.pop(name, None)
        return news

    def _run(self, name: str, piece: Scene | None, is_last: bool) -> News:
        if piece is None:
            return News()
        piece = self._within_bounds(self._rules.assumptions.in_own_unit(self._reader.as_settings_say(piece)))
        if name not in self._scenes:
            self._scenes[name] = LiveScene(piece, self._rules, self._interpolate)
            self.delays = self._scenes[name].delays
        return self._scenes[name].add(piece, is_last)

    def _within_bounds(self, piece: Scene) -> Scene:
        numbers = dict(piece.numbers)
        lines, piece = numbers.pop(LINE), replace(piece, numbers=numbers)
        homography = self._rules.assumptions.cleaning.homography if piece.space != "3d" else ()
        measured = on_the_floor(piece, homography) if homography else piece
        if piece.name not in self._bounds:
            self._bounds[piece.name] = _bounds_for(self._rules, measured.space)
        too_far = self._bounds[piece.name].too_far(measured)
        for line in lines[too_far]:
            self._skip(int(line), "it is so far from the other positions that the rules' integers could not hold that")
        return piece.rows(~too_far) if too_far.any() else piece


def _bounds_for(rules: Program, space: str | None) -> Bounds:
    assumptions, looked_up = rules.assumptions, schedule_of(rules, 0).looked_up
    lengths = [name for name, own in assumptions.measures.items() if name in looked_up and own.depends_on_length]
    furthest = min((LARGEST / _LEAP_GROWTH / assumptions.scale(name) for name in lengths), default=inf)
    # A measure of small changes may have so fine a scale that it could not hold the width of an ordinary scene.
    furthest = max([furthest, *(_TYPICAL_WIDTHS * sizes.get("width", 0) for _, sizes in assumptions.typical)])
    return Bounds(furthest, sqrt(LARGEST) / assumptions.scale(POSITION, space) if POSITION in looked_up else inf)


def _wanted_by(rules: Program) -> Wanted:
    assumptions = rules.assumptions
    used = {predicate for statement in rules.statements for predicate in statement.uses}
    defined = (own for own in assumptions.measures.values() if isinstance(own, DefinedMeasure))
    parts = [part for measure in defined for part in measure.expression.walk()]
    timed = {name.removeprefix("given_") for name, arity in used if arity == 3}
    timed |= {part.attribute for part in parts if isinstance(part, State)}
    numeric = {own.subject.removeprefix("given_") for own in assumptions if own.key == "scale"}
    numeric |= {part.name for part in parts if isinstance(part, Column)}
    step = assumptions.get("step")
    return Wanted(
        int(step.value) if step else None, timed, numeric, bool(rules.relations) or "heading" in timed | numeric
    )
