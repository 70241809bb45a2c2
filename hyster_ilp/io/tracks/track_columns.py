"""Which column of a table of tracks is which."""

from collections.abc import Sequence

from hyster_ilp.base.errors import HysterError, some, suggest
from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.io.table import find_columns, heading

BOX = ("left", "top", "right", "bottom")
_OURS = ("frame", "object", "x", "y")
_AXIS = (
    "pos_@ position_@ @_pos @_position c@ @c center_@ centre_@ @_center @_centre centroid_@ @_centroid @_coord "
    "@_px @_pixels @_m @_cm @_mm"
)
SYNONYMS = {
    "scene": "video video_id video_name recording recording_id sequence clip scene_id",
    "frame": "frame_id frame_idx frame_index frame_number frame_num frame_no frame_nr frames",
    "time": "time_s time_sec time_seconds seconds timestamp timestamp_s t time_ms timestamp_ms time_us datetime",
    "object": "track_id tracker_id object_id obj_id track trajectory particle individual individual_id identity "
    "animal animal_id agent agent_id person_id pedestrian_id ped_id vehicle_id player_id id",
    **{axis: _AXIS.replace("@", axis) for axis in "xyz"},
    "left": "x1 x_min xtl bb_left bbox_left bbox_x box_x bbox_x1",
    "top": "y1 y_min ytl bb_top bbox_top bbox_y box_y bbox_y1",
    "right": "x2 x_max xbr bbox_right bbox_x2",
    "bottom": "y2 y_max ybr bbox_bottom bbox_y2",
    "width": "w bb_width bbox_width bbox_w box_w box_width",
    "height": "h bb_height bbox_height bbox_h box_h box_height",
    "heading": "heading_rad heading_radians",
    "heading_degrees": "heading_deg",
    "confidence": "conf score likelihood",
}


def track_columns(headings: Sequence[str], settings: ReadingSettings) -> dict[str, str]:
    """The heading for each of our names. In a table that uses our own names, no other name has a meaning."""
    chosen = settings.columns
    if set(_OURS) <= set(headings):
        plain = {name: "" for name in SYNONYMS if name not in BOX and (name in headings or getattr(chosen, name))}
        return find_columns(headings, plain, chosen)
    columns = find_columns(headings, SYNONYMS, chosen)
    if columns.get("left") == "bb_left" and not chosen.x:  # MOT's x, y and z are not the box's, and mostly -1
        return {f"world_{name}" if name in "xyz" else name: own for name, own in columns.items()}
    if {"x", "y"} <= set(columns) and not set(BOX) <= set(columns):  # a lone `left` or `x1` is something else
        return {name: own for name, own in columns.items() if name not in BOX}
    return columns


def lacking(columns: dict[str, str]) -> list[str]:
    missing = [] if {"frame", "time"} & set(columns) else ["frame"]
    for axis, low, high, size in (("x", "left", "right", "width"), ("y", "top", "bottom", "height")):
        if axis not in columns and not (low in columns and {high, size} & set(columns)):
            missing.append(axis)
    return missing


def refuse_lacking(place: str, headings: Sequence[str], settings: ReadingSettings) -> None:
    columns = track_columns(headings, settings)
    for name, own in vars(settings.columns).items():
        # These two may have been meant for the labels.
        for_labels = name == "scene" or (name == "object" and name in columns)
        if own and name in SYNONYMS and heading(own) not in headings and not for_labels:
            raise HysterError(
                f"{place}: has no column {own}, which read.columns.{name} names.{suggest(heading(own), headings)}"
            )
    if missing := lacking(columns):
        found = some([name[:30] for name in headings if name], 8)
        raise HysterError(
            f"{place}: has no column {', '.join(missing)}{f' among {found}' if found else ''}. Tracks need frame "
            f"(or time), x and y. If yours has another name, add read.columns.{missing[0]}=NAME."
        )
