"""Finding the scene that each recording's labels are for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from hyster_ilp.base.errors import HysterError, counted, some, suggest, warn
from hyster_ilp.io.format import Coding, Label
from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.io.table import heading

Stem = tuple[str, ...]
# What tools add to a recording's name: DeepLabCut's scorer, SLEAP's project, a Lund coder's initials, a suffix.
_ADDED = re.compile(
    r"(DLC|DeepCut)_.*|^.*\.\d{3}_(?=.*\.analysis$)|_labelled_[A-Z_]+$"
    r"|\.(avi|mp4|mov|mkv|mpe?g|seq|csv|tsv|txt|xml|json|slp|h5)(?=$|\.)"
)
_KIND_OF_FILE = re.compile(
    r"label(s|l?ed)?|events?|annot(ations?|ated)?|behaviou?rs?|boris|cod(ed|ing)|export|aggregated|tabular|groups|gt"
    r"|track(s|ed|ing)?|trajector(y|ies)|positions?|poses?|detections?|results?|predictions|analysis"
)
_NUMBERED = re.compile(r"(?:video|clip|scene|recording|sim|annotation|proposal)[ _-]?0*(\d+)", re.IGNORECASE)
_FOLDERS = re.compile(r".*[/\\](?=[^/\\]+\.\w+$)")  # of a name that is a file's path


def _number(name: str) -> str:
    """`video_00013` may be the scene that is called just `13`. Other names stay as they are."""
    numbered = _NUMBERED.fullmatch(name)
    return numbered[1] if numbered else name


def _stem(name: str) -> Stem:
    words = re.findall(r"\d+|[^\d_]+", heading(_ADDED.sub("", _FOLDERS.sub("", name))))
    return tuple(word.lstrip("0") or "0" for word in words if not _KIND_OF_FILE.fullmatch(word))


def _shorter(stem: Stem) -> Iterator[Stem]:
    """`trial 1 cropped` is also `trial 1`, but not `trial`: a number tells recordings apart."""
    return (stem[:end] for end in range(len(stem) - 1, 0, -1) if not stem[end].isdecimal())


def _are_of_a_series(one: str, other: str) -> bool:
    """`trial_2` is not `trial_1`, even if that is the only scene."""
    first_difference = next(((a, b) for a, b in zip(_stem(one), _stem(other), strict=False) if a != b), ("", ""))
    return _stem(one)[:1] == _stem(other)[:1] and all(word.isdecimal() for word in first_difference)


class SceneNames:
    """The scenes, by the names that labels may give them."""

    def __init__(self, names: Sequence[str], settings: ReadingSettings) -> None:
        self.names = set(names)
        self.mapped = {heading(name): scene for name, _, scene in (pair.partition(":") for pair in settings.scenes)}
        self._whole, self._beginning = defaultdict(list), defaultdict(list)
        for name in names:
            self._whole[stem := _stem(name)].append(name)
            for start in _shorter(stem):
                self._beginning[start].append(name)

    def alike(self, name: str) -> Iterator[list[str]]:
        """The scenes that the name may stand for, from the surest way to the least sure."""
        stem = _stem(name)
        yield [own for own in (name, _number(name)) if own in self.names][:1]
        yield self._whole.get(stem, []) if stem else []
        yield self._beginning.get(stem) or next(
            (self._whole[start] for start in _shorter(stem) if start in self._whole), []
        )

    def surest(self, name: str) -> tuple[int, list[str]]:
        """The scenes that the name most surely stands for, after a rank that is 0 for the user's own map."""
        ways = [[self.mapped[heading(name)]] if heading(name) in self.mapped else [], *self.alike(name)]
        return next(((rank, scenes) for rank, scenes in enumerate(ways) if scenes), (len(ways), []))


def paired(
    codings: Sequence[Coding], names: Sequence[str], settings: ReadingSettings, advice: str = ""
) -> list[str | None]:
    """For each coding, its scene: by the user's map, by name, by a shared stem, or because there is one of each."""
    if not settings.scenes and {"".join(coding.names[:1]) for coding in codings} <= set(names):
        return [coding.names[0] for coding in codings]
    index = SceneNames(names, settings)
    mapped = index.mapped
    if unknown := sorted(set(mapped.values()) - index.names):
        raise HysterError(f"read.scenes names the scene {unknown[0]}, which has no tracks.{suggest(unknown[0], names)}")
    recordings = len({coding.names[:1] for coding in codings if coding.names})
    shared_files = {one.path for one, two in pairwise(codings) if one.path == two.path and one.names != two.names}
    scenes: list[str | None] = []
    refusal = None
    for coding in codings:
        folder = coding.path.absolute().parent.name
        of_file = [] if coding.path in shared_files else [coding.path.stem, f"{folder}/{coding.path.stem}", folder]
        called = [*coding.names, *of_file]
        found = [mapped[key] for key in map(heading, called) if key in mapped][:1]
        # A folder says less than a name does, and nothing against a name that the file itself gives.
        for tier in (coding.names, of_file[:2], [] if coding.names else of_file[2:]):
            ways = (way for level in zip(*map(index.alike, tier), strict=True) for way in level)
            found = found or next(filter(None, ways), [])
        one_of_each = len(names) == 1 and recordings <= 1 and not settings.skip_unpaired
        if not found and one_of_each and not _are_of_a_series(called[0], names[0]):
            found = list(names)
            if coding.names:
                warn(f"{coding.path}: is for {coding.names[0]}, and was paired with {names[0]}, the only scene.")
        if len(found) > 1 or not (found or settings.skip_unpaired or (refusal and coding.is_one_of_many)):
            fault = f"could be any of {some(found)}." if found else f"has no tracks.{suggest(called[0], names)}"
            refusal = HysterError(
                f"{place_of(coding)}: a label is for scene {called[0]}, "
                f"which {fault}\n{advice}Pair them with read.scenes=[{heading(called[0])}:SCENE]"
                + ("." if found else ", or pass over such labels with read.skip_unpaired=true.")
            )
            if found or not coding.is_one_of_many:
                raise refusal
        scenes.append(found[0] if found else None)
    # A study's labels are often kept together, and its tracks in parts. Nothing is amiss if each scene has its own.
    if refusal and not set(names) <= set(scenes):
        raise refusal
    if skipped := [(*one.names, one.path.stem)[0] for one, scene in zip(codings, scenes, strict=True) if not scene]:
        warn(f"Passed over the labels of {counted(len(skipped), 'recording')} with no tracks: {some(skipped)}.")
    _refuse_merging(codings, scenes, set(mapped.values()))
    return scenes


def _refuse_merging(codings: Sequence[Coding], scenes: Sequence[str | None], mapped: set[str]) -> None:
    """`cage_left` and `cage_right` both share a stem with `cage`, but they are different recordings."""
    taken: dict[str, str] = {}
    for coding, scene in zip(codings, scenes, strict=True):
        if scene and scene not in mapped and coding.names:
            one, two = taken.setdefault(scene, coding.names[0]), coding.names[0]
            if _stem(_number(one)) != _stem(_number(two)):
                raise HysterError(
                    f"{coding.path}: the labels of both {one} and {two} fit the scene {scene}. "
                    f"Pair each with read.scenes=[{heading(two)}:SCENE], or leave one out."
                )


def place_of(coding: Coding, label: Label | None = None) -> str:
    """The file and line of the label, or else of the coding's first."""
    label = label or next(iter(coding.labels), None)
    return f"{coding.path}:{label.line}" if label and label.line else str(coding.path)
