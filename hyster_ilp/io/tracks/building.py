"""From a file's rows to a scene: the part that every format of tracks shares."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints, changes
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import InputFile
from hyster_ilp.io.table import heading
from hyster_ilp.io.timing import frame_rate, is_regular
from hyster_ilp.io.tracks.identities import identified
from hyster_ilp.io.tracks.rows import Detections, Names, common_step
from hyster_ilp.scene.landmarks import with_landmarks
from hyster_ilp.scene.leaps import USUAL_LEAP, find_leaps
from hyster_ilp.scene.pose import hidden, with_parts
from hyster_ilp.scene.scene import MAX_STEPS, Clock, Scene, body_parts

_MOSTLY = 0.9  # of an object's rows: the rest were left empty by mistake


def build_scene(
    file: InputFile,
    name: str,
    rows: Detections,
    *,
    space: str | None,
    fps: float | None = None,
    frames: Sequence[int] = (),
    step: int | None = None,
    zero: int = 0,
    vet: bool = True,
) -> Scene:
    """The rows as a scene, by object and then by time.

    `frames` are those that the file is known to cover, whether or not anything is seen in them. `zero` is the number
    that the format gives to a recording's first frame. Unless `vet` is off, the scene is also `vetted`.
    """
    numbers, seen, settings = dict(rows.numbers), rows.seen, file.settings
    measured = frame_rate(rows.frame, numbers["time"]) if "time" in numbers and not fps else None
    clock = replace(
        _clock(file, rows, frames, step),
        fps=fps or measured or settings.fps,
        zero=zero if settings.frames_from is None else settings.frames_from,
    )
    if "time" in numbers and is_regular(clock, rows.frame[seen], numbers["time"][seen]):
        del numbers["time"]

    identities = identified(file, rows)
    order = _by_object_and_frame(rows, identities)
    opens = np.diff(identities.codes[order], prepend=np.int32(0)) > 0
    objects, owner = tuple(identities.values[code] for code in identities.codes[order[opens]]), np.cumsum(opens) - 1
    shown, shown_owner = (order, owner) if seen.all() else (order[seen[order]], owner[seen[order]])

    attributes, states = {}, {}
    for attribute, column in rows.texts.items():
        lasting = _for_each_object(column.take(order), owner, len(objects))
        if lasting is None:  # what an object is like while it is not seen does not count
            lasting = _for_each_object(column.take(shown), shown_owner, len(objects))
        if lasting is None or _comes_and_goes(column.codes[shown] > 0, shown_owner):
            states[attribute] = np.array(column.values, dtype=object)[column.codes[shown]]
        elif any(lasting):
            attributes[attribute] = lasting
    numbers = {key: kept for key, values in numbers.items() if not np.isnan(kept := values[shown]).all()}
    time = rows.frame[shown]
    time -= clock.first
    time //= int(clock.step)
    scene = Scene(name, objects, clock, shown_owner, time, rows.position[shown], space, numbers, attributes, states)
    scene = replace(scene, unit=settings.unit or ("px" if space == "2d" else None))
    return vetted(file, scene) if vet else scene


def vetted(file: InputFile, scene: Scene) -> Scene:
    """With each animal's position taken from its own trusted parts, and with the tracker's leaps reported."""
    if parts := body_parts([scene]):
        lost = {part: sure < 0 for part in parts if (sure := scene.numbers.get(f"{part}_confidence")) is not None}
        # A column that is negative throughout says only that there are no confidences.
        scene = with_parts(scene, hidden(scene, {part: rows for part, rows in lost.items() if not rows.all()}))
        known, scene = scene.landmarks, with_landmarks(scene, [*map(heading, file.settings.keep)])
        if found := [name for name in scene.landmarks if name not in known]:
            remark = f"with fixed points, read as landmarks and not as body parts: {', '.join(found)}"
            file.note(1, "scene", f"{remark}. If one is on the animal, add read.keep=[{found[0]}]")
    leaps = find_leaps(scene)
    advice = f"Learned rules cut these out, as others do with clean.leap={USUAL_LEAP}"
    file.note(len(leaps.rows) - len(leaps.swaps), "impossible leap", f"in a track. {advice}")
    file.note(len(leaps.swaps), "impossible leap", f"where two objects swap identities. {advice}")
    return scene


def _clock(file: InputFile, rows: Detections, covered: Sequence[int], step: int | None) -> Clock:
    frames = np.append(rows.frame, covered) if len(covered) else rows.frame
    if not len(frames):
        raise HysterError(f"{file.path}: has no frames.")
    first, last = int(frames.min()), int(frames.max())
    stated, step = step, step or common_step([frames])
    if (last - first) // step >= MAX_STEPS:
        row = int(np.abs(frames - np.median(frames)).argmax())
        raise HysterError(
            f"{rows.place(row) if row < len(rows.frame) else file.path}: frames {first:,} to {last:,} are more than "
            f"the {MAX_STEPS:,} steps that a scene may have. Correct the frame or time, or split the recording."
        )
    if stated and (between := (rows.frame - first) % step != 0).any():
        row = int(between.argmax())
        raise HysterError(
            f"{rows.place(row)}: frame {rows.frame[row]} is not on the step of {step} from {first}. Correct it."
        )
    return Clock(first, step, (last - first) // step + 1)


def _by_object_and_frame(rows: Detections, identities: Names) -> Ints:
    """The rows that have an object, in order. No object may have two in one frame."""
    names, codes = identities
    is_by_frame = (rows.frame[1:] >= rows.frame[:-1]).all()
    order = np.argsort(codes, kind="stable") if is_by_frame else np.lexsort((rows.frame, codes))
    order = order[np.count_nonzero(codes == 0) :]
    if (repeated := ~changes(rows.frame[order])[1:] & (np.diff(codes[order]) == 0)).any():
        row = int(order[1:][repeated].min())
        raise HysterError(
            f"{rows.place(row)}: a second row for object {names[codes[row]]} in frame {rows.frame[row]}. Keep one, or "
            "name the column that tells them apart with read.columns.object or read.columns.scene."
        )
    return order


def _comes_and_goes(filled: Bools, owner: Ints) -> bool:
    """Whether empty cells mean "not now", as around a tag. Not so if they are few, or all but the first."""
    if filled.all():
        return False
    later = np.bincount(owner, filled & ~changes(owner))
    return bool(((later > 0) & (np.bincount(owner, filled) < _MOSTLY * np.bincount(owner))).any())


def _for_each_object(column: Names, owner: Ints, count: int) -> tuple[str, ...] | None:
    """Each object's one value, ignoring empty cells; None if some object has two."""
    chosen = np.zeros(count, dtype=np.int32)
    np.maximum.at(chosen, owner, column.codes)
    if ((chosen[owner] != column.codes) & (column.codes > 0)).any():
        return None
    return tuple(column.values[code] for code in chosen)
