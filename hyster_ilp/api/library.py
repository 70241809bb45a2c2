"""The functions of the Python API. Each checks its arguments, and runs the job that a command does."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path as FilePath
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from hyster_ilp.api import loading, reading
from hyster_ilp.api.detecting import detect_in_scenes
from hyster_ilp.api.explaining import Detection
from hyster_ilp.api.inputs import (
    Labels,
    Options,
    Path,
    Paths,
    Scenes,
    WrongArgument,
    as_event,
    as_events,
    as_paths,
    as_scenes,
    as_settings,
    as_table,
    checked,
    is_table,
    listed,
    table_of_array,
)
from hyster_ilp.api.reading import one_scene
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.files import write_text
from hyster_ilp.base.ledger import check_output, in_use, own_ledger
from hyster_ilp.explanation.display import described
from hyster_ilp.explanation.explanations import Explanation
from hyster_ilp.io.tracks.movement import is_dataset
from hyster_ilp.logic.program import Program
from hyster_ilp.scene.events import Event, Events, of_one_width
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.matching import Score

if TYPE_CHECKING:
    from hyster_ilp.domains.clevrer.questions.replies import Reply

Rules = Program | Paths  # a path or a shipped name is loaded
Table = Any  # a pandas or polars data frame, or else what the function names


def read_scenes(tracks: Paths | Table, *, settings: Options = None) -> list[Scene]:
    """Read tracks.

    Parameters
    ----------
    tracks : path, list of paths or data frame
        Files and folders in any format, a pandas or polars frame of tracks, or a dataset of `movement`.
    settings : Settings or list of str, optional
        Settings, or overrides such as ``["space=2d"]``.

    Returns
    -------
    list of Scene
        One for each recording.
    """
    return _tracks(tracks, as_settings(settings)).scenes


def read_labelled(
    tracks: Paths | Table, labels: Paths | Table = None, *, event: str | Sequence[str] = (), settings: Options = None
) -> tuple[list[Scene], Labels]:
    """Read tracks with their labels.

    Parameters
    ----------
    tracks : path, list of paths or data frame
        Files and folders in any format, a pandas or polars frame of tracks, or a dataset of `movement`.
    labels : path, list of paths or data frame, optional
        By default, those that the track files hold.
    event : str or list of str, optional
        Events whose labels are an attribute of the tracks, or a value of one. The scenes then lack that attribute.
    settings : Settings or list of str, optional
        Settings, or overrides such as ``["space=2d"]``.

    Returns
    -------
    scenes : list of Scene
        One for each recording.
    labels : Labels
        The events of each scene in turn, or None for a scene that nobody labelled.
    """
    options, events = as_settings(settings), listed("event", event, str, "a name or a list of names")
    read, files = _tracks(tracks, options), None
    if is_table(labels):
        read = replace(read, labels=as_events(labels, read.scenes, options))
    elif labels is not None:
        files = as_paths("labels", labels, "a path, a list of paths or a data frame")
    scenes, found = reading.with_labels(read, files, events, options)
    return scenes, Labels.of(found, scenes)


def scene_from_array(
    positions: ArrayLike,
    *,
    name: str = "scene",
    objects: Sequence[object] | None = None,
    frames: ArrayLike | None = None,
    fps: float | None = None,
) -> Scene:
    """Make a scene from positions.

    Parameters
    ----------
    positions : array of shape (frames, objects, 2 or 3)
        NaN where an object is not seen. For one object, the middle axis may be left out.
    name : str
        The scene's name.
    objects : list, optional
        A name for each object. By default they are numbered from 0.
    frames : array of int, optional
        The number of each frame. By default they count from 0.
    fps : float, optional
        Frames a second.

    Returns
    -------
    Scene
    """
    settings = Settings()
    if fps is not None:
        settings.read = replace(settings.read, fps=float(checked("fps", fps, Real, "a number")))
    table = table_of_array(positions, objects, frames)
    return reading.tracks_from_table(table, settings, checked("name", name, str, "text")).scenes[0]


def load_rules(*sources: Path, settings: Options = None) -> Program:
    """Load a rule set.

    Parameters
    ----------
    *sources : path or str
        Rule files or shipped names. Later ones are layered over earlier ones.
    settings : Settings or list of str, optional
        Settings, or overrides such as ``["space=2d"]``.

    Returns
    -------
    RuleSet
    """
    if not sources:
        raise WrongArgument("sources must name a rule file or a shipped rule set.")
    options = as_settings(settings)
    with own_ledger():  # a rule file is an input only of the calls that are given its rules, so others may replace it
        return loading.load_rules(as_paths("sources", sources, "paths or shipped names"), options)


def save_rules(rules: Program, path: Path) -> None:
    """Write a rule set as one complete file.

    Parameters
    ----------
    rules : RuleSet
        From `load_rules`, or a learner's ``rules_``.
    path : path
        The file to write. It may be no file that has been read as data or settings, and none of the rules' own.
    """
    with _output(path, [checked("rules", rules, Program, "a RuleSet, such as a learner's rules_")]) as out:
        write_text(out, rules.text())


def describe(rules: Rules) -> list[str]:
    """Put rules into plain words.

    Parameters
    ----------
    rules : RuleSet, path, str or list
        A rule set, a rule file, a shipped name, or a list of layers.

    Returns
    -------
    list of str
        A sentence for each rule about an event.
    """
    return described(as_rules(rules, Settings()))


def detect(scenes: Scenes, rules: Rules, *, settings: Options = None) -> Events:
    """Find the events that rules define.

    Parameters
    ----------
    scenes : Scene or list of Scene
        As `read_scenes` gives them.
    rules : RuleSet, path, str or list
        A rule set, a rule file, a shipped name, or a list of layers.
    settings : Settings or list of str, optional
        Settings, or overrides such as ``["space=2d"]``.

    Returns
    -------
    list of Event
        By scene and frame. ``pandas.DataFrame(events)`` makes a table of them, which has the column ``third`` only if
        an event has three objects.
    """
    options = as_settings(settings)
    run = detect_in_scenes(as_scenes(scenes), as_rules(rules, options), options).run
    assert run
    return of_one_width(run.events)


def score(scenes: Scenes, rules: Rules, labels: Any, *, settings: Options = None) -> dict[str, Score]:
    """Score rules against labels, with a warning if they were learned or tuned on these scenes.

    Parameters
    ----------
    scenes : Scene or list of Scene
        As `read_scenes` gives them.
    rules : RuleSet, path, str or list
        A rule set, a rule file, a shipped name, or a list of layers.
    labels : list, data frame or path
        A list of events for each scene, one list of events, or a table or file of labels.
    settings : Settings or list of str, optional
        Settings, or overrides such as ``["space=2d"]``.

    Returns
    -------
    dict of str to Score
        For each event that the rules define and the labels name: ``hits``, ``false_alarms``, ``misses``,
        ``precision``, ``recall`` and ``f1``.
    """
    options, own = as_settings(settings), as_scenes(scenes)
    rule_set, given = as_rules(rules, options), as_events(labels, own, options)
    if not given:
        raise WrongArgument("labels has no events, and marks no scene as labelled.")
    return detect_in_scenes(own, rule_set, options, given).scores


def explain(scenes: Scenes, rules: Rules, event: Event, *, settings: Options = None) -> Explanation:
    """Say why an event was detected, or how near the rules came to a label that they missed.

    Parameters
    ----------
    scenes : Scene or list of Scene
        As `read_scenes` gives them.
    rules : RuleSet, path, str or list
        A rule set, a rule file, a shipped name, or a list of layers.
    event : Event
        A detection or a label.
    settings : Settings or list of str, optional
        Settings, or overrides such as ``["space=2d"]``.

    Returns
    -------
    Explanation
        ``detected`` says which it is, and ``conditions`` has each condition with its value.
    """
    options, event = as_settings(settings), as_event(event)
    scene = one_scene(as_scenes(scenes), event.scene)
    return Detection([scene], as_rules(rules, options), options).explain(event)


def why_not(
    scenes: Scenes,
    rules: Rules,
    event: str,
    *,
    objects: Sequence[object] = (),
    frame: int | None = None,
    settings: Options = None,
) -> Explanation:
    """Find the nearest miss of an event.

    Parameters
    ----------
    scenes : Scene or list of Scene
        As `read_scenes` gives them.
    rules : RuleSet, path, str or list
        A rule set, a rule file, a shipped name, or a list of layers.
    event : str
        The event's name.
    objects : list, optional
        Up to three objects that must take part.
    frame : int, optional
        Where to look. By default, anywhere.
    settings : Settings or list of str, optional
        Settings, or overrides such as ``["space=2d"]``.

    Returns
    -------
    Explanation
        If the event was detected for these objects at this frame, its proof.
    """
    options, names = as_settings(settings), list(map(str, listed("objects", objects, object, "")))
    when = None if frame is None else int(checked("frame", frame, Integral, "a whole number"))
    event = checked("event", event, str, "an event's name")
    return Detection(as_scenes(scenes), as_rules(rules, options), options).why_not(event, names, when)


def ask(
    scene: Scene,
    question: str,
    rules: Rules = "refined",
    *,
    choices: Sequence[str] = (),
    why: bool = False,
    settings: Options = None,
) -> "Reply":
    """Answer a CLEVRER question.

    Parameters
    ----------
    scene : Scene
        What the question is about.
    question : str
        In CLEVRER's wording.
    rules : RuleSet, path, str or list
        A rule set, a rule file, a shipped name, or a list of layers.
    choices : list of str, optional
        The choices to judge, for a question that has them.
    why : bool
        Whether to find the events, rules and causes behind the answer.
    settings : Settings or list of str, optional
        Settings, or overrides such as ``["space=2d"]``.

    Returns
    -------
    Reply
        Its ``answer`` is text, or a mark for each choice. ``why`` has the grounds, if they were asked for.
    """
    from hyster_ilp.api import answering

    options, texts = as_settings(settings), listed("choices", choices, str, "a list of texts")
    scene, question = checked("scene", scene, Scene, "one Scene"), checked("question", question, str, "text")
    return answering.ask(scene, question, as_rules(rules, options), texts, options, why)


def write_report(
    path: Path,
    scenes: Scenes,
    rules: Rules | Mapping[str, Rules],
    labels: Any = None,
    *,
    title: str = "Report",
    videos: Paths | None = None,
    tried: Sequence[str] = (),
    settings: Options = None,
) -> list[str]:
    """Write one HTML page with the rules, their scores, a player, and each mistake explained.

    Parameters
    ----------
    path : path
        The file to write. It may be no file that has been read as data or settings, and none of the rules' own.
    scenes : Scene or list of Scene
        As `read_scenes` gives them.
    rules : RuleSet, path, str or list
        A rule set, a rule file, a shipped name, or a list of layers. Several in a dictionary are shown side by side.
    labels : list, data frame or path, optional
        A list of events for each scene, one list of events, or a table or file of labels.
    title : str
        The page's heading.
    videos : list of paths, optional
        Footage to play under the tracks: files, or folders of them. The page links to them.
    tried : list of str, optional
        The only thresholds to try other values of. By default, as many as time allows.
    settings : Settings or list of str, optional
        Settings, or overrides such as ``["space=2d"]``.

    Returns
    -------
    list of str
        A sentence for each thing that was left out to keep the page small.
    """
    from hyster_ilp.api.reporting import report

    options, own = as_settings(settings), as_scenes(scenes)
    named = rules if isinstance(rules, Mapping) and rules else {rules if isinstance(rules, str) else "rules": rules}
    rule_sets = {str(name): as_rules(one, options) for name, one in named.items()}
    given = as_events(() if labels is None else labels, own, options)
    footage = [FilePath(video) for video in as_paths("videos", videos)] if videos else []
    names = listed("tried", tried, str, "a list of names of thresholds") if tried else []
    with _output(path, rule_sets.values()) as out:
        page = report(rule_sets, lambda _: own, given, str(title), options, footage, out, names)
        write_text(out, page.html)
    return page.left_out


def _tracks(tracks: Any, settings: Settings) -> reading.Tracks:
    if is_dataset(tracks):
        source = tracks.attrs.get("source_file")
        return reading.tracks_from_table(tracks, settings, FilePath(source or "dataset").stem)
    if is_table(tracks):
        return reading.tracks_from_table(as_table("tracks", tracks), settings)
    if not (paths := as_paths("tracks", tracks, "a path, a list of paths or a data frame")):
        raise WrongArgument("tracks is empty.")
    return reading.read_tracks(paths, settings)


def as_rules(rules: object, settings: Settings) -> Program:
    if isinstance(rules, Program):
        return rules
    return load_rules(*as_paths("rules", rules, "a RuleSet, a path or a shipped name"), settings=settings)


@contextmanager
def _output(path: Path, rule_sets: Iterable[Program]) -> Iterator[FilePath]:
    """It may be no file that this program has read, and none that these rules came from."""
    (out,) = map(FilePath, as_paths("path", [path], "a path"))
    with own_ledger(in_use.get().inputs):
        check_output(out, [file for rules in rule_sets for file in rules.paths])
        yield out
