"""Which column of a table of tracks is which: first by its heading, and then by what it holds."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import HysterError, some, suggest
from hyster_ilp.io.format import InputFile
from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.io.table import Table, find_columns, heading
from hyster_ilp.io.tracks.keypoints import KEYPOINT, has_axis_rows
from hyster_ilp.io.tracks.pairs import Pairs, find_pairs
from hyster_ilp.io.tracks.rows import OF_THE_SCENE
from hyster_ilp.scene.landmarks import ANATOMY
from hyster_ilp.scene.scene import UNITS

BOX = ("left", "top", "right", "bottom")
_AXIS = (
    "pos_@ position_@ @_pos @_position c@ @c center_@ centre_@ @_center @_centre centroid_@ @_centroid @_coord "
    "@_pixels " + " ".join(f"@_{unit}" for unit in UNITS)
)
_LONGITUDE = "longitude lon lng long location_long decimal_longitude gps_longitude gps_lon longitude_deg lon_deg"
_LATITUDE = "latitude lat location_lat decimal_latitude gps_latitude gps_lat latitude_deg lat_deg"
SYNONYMS = {
    "scene": "video video_id video_name recording recording_id sequence clip scene_id",
    "frame": "frame_id frame_idx frame_index frame_number frame_num frame_no frame_nr frames",
    "time": "time_s time_sec time_seconds seconds timestamp timestamp_s t time_ms timestamp_ms time_us datetime",
    "object": "track_id tracker_id object_id obj_id track trajectory particle individual individual_id identity "
    "animal animal_id agent agent_id person_id pedestrian_id ped_id vehicle_id player_id id individuals track_name",
    "x": f"{_AXIS.replace('@', 'x')} {_LONGITUDE}",
    "y": f"{_AXIS.replace('@', 'y')} {_LATITUDE}",
    "z": _AXIS.replace("@", "z"),
    "left": "x1 x_min xtl bb_left bbox_left bbox_x box_x bbox_x1",
    "top": "y1 y_min ytl bb_top bbox_top bbox_y box_y bbox_y1",
    "right": "x2 x_max xbr bbox_right bbox_x2",
    "bottom": "y2 y_max ybr bbox_bottom bbox_y2",
    "width": "w bb_width bbox_width bbox_w box_w box_width",
    "height": "h bb_height bbox_height bbox_h box_h box_height",
    "heading": "heading_rad heading_radians",
    "heading_degrees": "heading_deg",
    "confidence": "conf likelihood score",
}
_POINT = re.compile(r"([xyz])_?(\d+)")
_MAY_IDENTIFY = re.compile(r".+_(id|no|number)|mouse|rat|fish|fly|bird|subject|player|person|vehicle|tag|name")
_MAY_NAME_PARTS = re.compile(r"(key_?point|body_?part|node|joint|landmark|marker|part)(s|_name|_id|_label|_index)?")
_ENOUGH_TO_JUDGE = 3  # cells
_ENOUGH_TO_COUNT = 20  # rows: fewer may well be as many objects, unless their column is only called `id`


@dataclass(frozen=True)
class Layout:
    """How a table holds its tracks."""

    columns: dict[str, str]  # the heading for each of our names
    others: list[str]  # the headings of attributes and further numbers
    is_ours: bool = False  # whether `convert` wrote it, so that it has been checked before
    unit: str | None = None
    is_geographic: bool = False  # whether x and y are longitude and latitude
    points: dict[str, dict[str, str]] = field(default_factory=dict)  # x1,y1,x2,y2,...: by number, a heading by axis
    is_wide: bool = False  # whether those points are objects, and not the parts of one

    @property
    def axes(self) -> list[str]:
        """Those that all the points have."""
        return [axis for axis in "xyz" if all(axis in point for point in self.points.values())]


def _is_ours(headings: Sequence[str]) -> bool:
    named = [title for title in headings if title and title != "roll_out"]
    last = named[named.index("space") :] if "space" in named else [""]
    return named[:5] == ["scene", "frame", "object", "x", "y"] and set(last) <= set(OF_THE_SCENE)


def track_columns(headings: Sequence[str], settings: ReadingSettings) -> dict[str, str]:
    """The heading for each of our names, by the headings alone. In a file of our own, no other name has a meaning."""
    chosen, kept = settings.columns, set(map(heading, settings.keep))
    if has_axis_rows(headings):
        headings = [*headings, "x", "y"]
    if _is_ours(headings):
        plain = {name: "" for name in SYNONYMS if name not in BOX and (name in headings or getattr(chosen, name))}
        return find_columns(headings, plain, chosen)
    columns = find_columns([title for title in headings if title not in kept or title in SYNONYMS], SYNONYMS, chosen)
    if not (chosen.x or chosen.y):
        if columns.get("left") == "bb_left":  # MOT's x, y and z are not the box's, and mostly -1
            return {f"world_{name}" if name in "xyz" else name: title for name, title in columns.items()}
        is_degrees = _is_in(columns.get("x"), _LONGITUDE), _is_in(columns.get("y"), _LATITUDE)
        if any(is_degrees) and (not all(is_degrees) or {"left", "top"} <= set(columns)):
            columns = {name: title for name, title in columns.items() if not _is_in(title, f"{_LONGITUDE} {_LATITUDE}")}
    if {"x", "y"} <= set(columns) and (not set(BOX) <= set(columns) or len(_points(headings)) > 2):
        return {name: title for name, title in columns.items() if name not in BOX}  # a lone `left` is something else
    return columns


def _is_in(title: str | None, synonyms: str) -> bool:
    return bool(title and find_columns([title], {"": synonyms}))


def _points(headings: Sequence[str]) -> dict[str, dict[str, str]]:
    points: dict[str, dict[str, str]] = {}
    for found in filter(None, map(_POINT.fullmatch, headings)):
        points.setdefault(found[2], {})[found[1]] = found[0]
    return {number: axes for number, axes in points.items() if {"x", "y"} <= set(axes)}


def lacking(columns: dict[str, str]) -> list[str]:
    missing = [] if {"frame", "time"} & set(columns) else ["frame"]
    for axis, low, high, size in (("x", "left", "right", "width"), ("y", "top", "bottom", "height")):
        if axis not in columns and not (low in columns and {high, size} & set(columns)):
            missing.append(axis)
    return missing


def pairs_in(headings: Sequence[str], settings: ReadingSettings) -> Pairs | None:
    if not any(title.endswith("_x") or title.startswith("x_") for title in headings):
        return None
    columns = track_columns(headings, settings)
    return None if "frame" in lacking(columns) else find_pairs(headings, columns, settings)


def refuse_lacking(place: str, headings: Sequence[str], settings: ReadingSettings) -> None:
    columns = track_columns(headings, settings)
    for name, title in vars(settings.columns).items():
        # These two may have been meant for the labels.
        for_labels = name == "scene" or (name == "object" and name in columns)
        if title and name in SYNONYMS and heading(title) not in headings and not for_labels:
            raise HysterError(
                f"{place}: has no column {title}, which read.columns.{name} names.{suggest(heading(title), headings)}"
            )
    if (missing := lacking(columns)) and not pairs_in(headings, settings):
        found = some([name[:30] for name in headings if name], 8)
        raise HysterError(
            f"{place}: has no column {', '.join(missing)}{f' among {found}' if found else ''}. Tracks need frame "
            f"(or time), x and y. If yours has another name, add read.columns.{missing[0]}=NAME."
        )


def layout_of(file: InputFile, top: Table) -> Layout:
    """The layout of a table, judged by its headings and its first rows."""
    settings, headings, is_ours = file.settings, top.headings, _is_ours(top.headings)
    columns = track_columns(headings, settings)
    while not is_ours and (counter := _row_counter(top, columns, settings)):
        file.note(1, "table", f"whose column {counter} was left out, since it differs in every row")
        headings = [title for title in headings if title != counter]
        columns = track_columns(headings, settings)
    columns = {name: title for name, title in columns.items() if not _is_mistaken(top, name, columns, settings)}

    is_geographic = not settings.unit and _is_in(columns.get("x"), _LONGITUDE) and _is_in(columns.get("y"), _LATITUDE)
    if not settings.unit and _is_in(columns.get("x"), _LATITUDE) and _is_in(columns.get("y"), _LONGITUDE):
        columns, is_geographic = columns | {"x": columns["y"], "y": columns["x"]}, True
    points = _points(headings) if "x" not in columns and _are_points(top, columns, settings) else {}
    if points:
        columns = {name: title for name, title in columns.items() if name not in BOX}
    if not is_ours and (title := _naming_parts(top, columns, settings)):
        columns[KEYPOINT] = title
    if "frame_1" in headings and "frame" in headings and top.cells["frame"].equals(top.cells["frame_1"]):
        headings = [title for title in headings if title != "frame_1"]  # pandas' name for trackpy's second `frame`
    taken = {*columns, *columns.values(), *(title for axes in points.values() for title in axes.values())}
    others = [title for title in headings if title not in taken]

    key = [*_moment(columns), columns[KEYPOINT]] if KEYPOINT in columns else _moment(columns)
    repeats = _repeats(top, key)
    if "object" not in columns and repeats and (title := _identifying(top, key, others)):
        columns["object"] = title  # it stays an attribute too, since it may be a class that rules ask for
        file.note(1, "table", f"whose objects are told apart by the column {title}")
    stated = columns.get("x", "").rpartition("_")[2].replace("pixels", "px")
    unit = "m" if is_geographic else stated if stated in UNITS else None
    is_wide = bool(points) and ("object" not in columns and not repeats if settings.wide is None else settings.wide)
    layout = Layout(columns, others, is_ours, unit, is_geographic, points, is_wide)
    # A wide table is read as a long one, which has these columns.
    return replace(layout, columns=columns | {name: name for name in ("object", *layout.axes)}) if is_wide else layout


def _moment(columns: dict[str, str]) -> list[str]:
    """The headings that say when a row is."""
    return [title for title in (columns.get("scene"), columns.get("frame") or columns["time"]) if title]


def _repeats(top: Table, headings: Sequence[str]) -> bool:
    return bool(top.cells.select(list(dict.fromkeys(headings))).is_duplicated().any())


def _naming_parts(top: Table, columns: dict[str, str], settings: ReadingSettings) -> str | None:
    """The heading of the column that says which body part a row is for, if an animal has a row for each."""
    if chosen := heading(settings.columns.keypoint):
        if chosen not in top.headings:
            raise HysterError(f"{top.path}: has no column {chosen}, which read.columns.keypoint names.")
        return chosen
    animal = [*_moment(columns), *(title for name, title in columns.items() if name == "object")]
    for title in filter(_MAY_NAME_PARTS.fullmatch, top.headings):
        names = top.cells[title].unique().to_list()
        if title in columns.values() or title in settings.keep or "" in names:
            continue
        is_anatomy = any(ANATOMY.search(heading(name)) for name in names)
        # The first rows may all be of one part, if the table is sorted by that.
        if (is_anatomy and len(names) == 1) or (
            _repeats(top, animal) and ("object" in columns or is_anatomy or title.startswith(("key", "body")))
        ):
            return title
    return None


def _row_counter(top: Table, columns: dict[str, str], settings: ReadingSettings) -> str | None:
    """The heading of a column that is taken for the object or the scene, but only numbers the rows."""
    several_moments = top.cells[_moment(columns)[-1]].n_unique() > 1
    for name in ("scene", "object"):
        title = columns.get(name)
        if title is None or getattr(settings.columns, name) or title == "scene" or not several_moments:
            continue
        is_numbers = top.cells[title].cast(float, strict=False).is_not_null().all()
        enough = len(top.cells) > 2 if title == "id" else is_numbers and len(top.cells) >= _ENOUGH_TO_COUNT
        within = _moment(columns)[:-1] if name == "object" else []
        if enough and not _repeats(top, [*within, title]):
            return title
    return None


def _is_mistaken(top: Table, name: str, columns: dict[str, str], settings: ReadingSettings) -> bool:
    """Whether an optional column has one of the other names, but holds something else. A match's score is one."""
    title, is_boxed = columns[name], "x" not in columns
    is_needed = name in ("scene", "frame", "object", "x", "y", *BOX) or (name == "time" and "frame" not in columns)
    if title == name or is_needed or vars(settings.columns).get(name) or (is_boxed and name in ("width", "height")):
        return False
    if title.startswith("time_"):  # which states its unit
        return False
    if title in ("w", "h") and not {"width", "height"} <= set(columns):
        return True
    # If half of it can be read, it is what it says, and reading the rest will show the cell that is wrong.
    middle = len(top.cells) // 2
    for cells in (top.cells, top.cells[middle:], top.cells[:middle]):
        with suppress(HysterError):
            part = replace(top, cells=cells)
            values = part.seconds(title) if name == "time" else part.numbers(title)
            if cells is top.cells or values.is_not_null().sum() >= _ENOUGH_TO_JUDGE:
                return title == "score" and not (values % 1 != 0).any()
    return True


def _are_points(top: Table, columns: dict[str, str], settings: ReadingSettings) -> bool:
    """Whether `x1,y1,x2,y2,...` are points of their own, and not the corners of a box."""
    points = _points(top.headings)
    if len(points) < 2 or settings.columns.left or not _POINT.fullmatch(columns.get("left", "")):
        return False
    for found in filter(None, map(_POINT.fullmatch, top.headings)):
        if found[1] != "z" and found[2] not in points:
            raise HysterError(
                f"{top.path}: has the column {found[0]}, but only half of that point. Add the other half."
            )
    if len(points) > 2 or settings.wide is not None:
        return len(points) > 2 or bool(settings.wide)
    if "object" in columns or _repeats(top, _moment(columns)):
        return False
    corners = np.column_stack([top.numbers(columns[name]).to_numpy() for name in BOX])
    corners = corners[top.seconds(_moment(columns)[-1]).arg_sort().to_numpy()]
    size, middle = corners[:, 2:] - corners[:, :2], (corners[:, 2:] + corners[:, :2]) / 2
    if ((size < 0).any(axis=0) & (size > 0).any(axis=0)).any() or (size[:, 0] < 0).any():
        return True
    if {*top.headings} - {columns.get(name) for name in ("scene", "frame", "time", *BOX)}:
        return False  # boxes come with classes and scores
    # A box's corners move together. idtracker.ai writes a time and no frame, and two of its animals may do so too.
    resizing, moving = (np.nansum(np.abs(np.diff(values, axis=0))) for values in (size, middle))
    if "frame" in columns and resizing <= moving:
        return False
    raise HysterError(
        f"{top.path}: x1,y1,x2,y2 may be two objects, or the corners of one box. "
        "Add read.wide=true for two objects, or read.wide=false for a box."
    )


def _identifying(top: Table, moment: Sequence[str], others: Sequence[str]) -> str | None:
    """The first column of names that tells each moment's rows apart, and whose names last."""
    for title in others:
        cells = top.cells[title]
        is_names = _MAY_IDENTIFY.fullmatch(title) or cells.cast(float, strict=False).is_null().all()
        if is_names and 2 * cells.n_unique() <= len(cells) and not _repeats(top, [*moment, title]):
            return title
    return None


def with_centres(columns: Mapping[str, Floats]) -> dict[str, Floats]:
    """The columns with a centre and a size in place of a box, and with any heading in degrees as radians."""
    numbers = dict(columns)
    if "heading_degrees" in numbers:
        numbers.setdefault("heading", numbers.pop("heading_degrees") * (np.pi / 180))
    for axis, size, low, high in (("x", "width", "left", "right"), ("y", "height", "top", "bottom")):
        if low in numbers and high in numbers:
            numbers.setdefault(size, np.abs(numbers[high] - numbers[low]))
            numbers.setdefault(axis, (numbers[high] + numbers[low]) / 2)
        elif axis not in numbers:
            numbers[axis] = numbers[low] + numbers[size] / 2
    return {name: values for name, values in numbers.items() if name not in BOX}
