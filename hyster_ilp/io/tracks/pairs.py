"""Tables with no `x` and `y`, but a pair of columns for each of several names, such as `ball_x` or `nose.x`.

The names are objects, as in kloppy's tables; or the parts of the row's object, as in SLEAP's; or both, as in
`mouse1_nose_x`. Each such table is turned into one with a row for each object and moment.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.io.table import Table
from hyster_ilp.io.tracks.poses import ONLY_ANIMAL
from hyster_ilp.scene.landmarks import ANATOMY

if TYPE_CHECKING:
    import polars as pl

_PAIRED = re.compile(r"(?P<name>.+)_x|x_(?P<after>.*\D.*)")  # x_1 is a numbered point
_NO_PLACE = re.compile(r"(.+_)?(v|a|d|vel(ocity)?|speed|acc(el(eration)?)?|gyro|mag|dir|start|end|min|max|size|std)")
_SURENESS = ("confidence", "likelihood", "score", "conf", "p", "prob", "probability")
_SLEAP_SCORE = "instance_score"

Columns = dict[str, str]  # the heading that each column of the long table comes from


@dataclass(frozen=True)
class Pairs:
    objects: dict[str, Columns]  # the only name is empty if a column says which object a row is for
    parts: dict[str, list[str]]  # of each object
    shared: list[str]  # the columns that every object's row takes
    in_pixels: bool


def animals_and_parts(names: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Whose part each name is. `nose_1` and `mouse1_nose` name an animal if all animals then have the same parts."""
    for pattern in (r"(?P<part>.+)_(?P<animal>\d+)", r"(?P<animal>[^_]+(_\d+)?)_(?P<part>.+?)(_\d+)?"):
        found = [re.fullmatch(pattern, name) for name in names]
        split = {own[0]: (own["animal"], own["part"]) for own in found if own}
        animals, parts = ({pair[side] for pair in split.values()} for side in (0, 1))
        is_grid = len(set(split.values())) == len(animals) * len(parts) == len(names)
        is_sides = any(ANATOMY.search(animal) or animal in ("left", "right", "l", "r") for animal in animals)
        if is_grid and not is_sides and len(animals) > 1 and len(parts) > 1:
            return split
    return {name: (ONLY_ANIMAL, name) for name in names}


def find_pairs(headings: Sequence[str], taken: dict[str, str], settings: ReadingSettings) -> Pairs | None:
    """`taken` are the columns that are known by their headings. None unless the pairs are the table's positions."""
    is_sleap = _SLEAP_SCORE in headings  # its `center.x` is a part like the others
    if settings.columns.x or "x" in headings or ("x" in taken and not is_sleap) or "left" in taken:
        return None
    points = _points(headings)
    sure = {name: title for name in points for word in _SURENESS if (title := f"{name}_{word}") in headings}
    anatomical = sum(bool(ANATOMY.search(name)) for name in points)
    is_pose = is_sleap or 2 * anatomical >= len(points) or (len(sure) == len(points) and bool(anatomical))
    if settings.wide is not None:
        is_pose = not settings.wide
    if not points or not (is_pose or ("object" not in taken and (len(points) > 1 or settings.wide))):
        return None

    objects: dict[str, Columns] = defaultdict(dict)
    parts = defaultdict(list)
    if is_pose:
        owners = {name: ("", name) for name in points} if "object" in taken else animals_and_parts(list(points))
        for name, (animal, part) in owners.items():
            own = points[name] | ({"confidence": sure[name]} if name in sure else {})
            objects[animal] |= {f"{part}_{coord}": title for coord, title in own.items()}
            objects[animal] |= {"confidence": _SLEAP_SCORE} if is_sleap else {}
            parts[animal].append(part)
    else:
        has_z = all("z" in point for point in points.values())  # or else it is only the ball's height
        for name, point in points.items():
            objects[name] = {axis if axis != "z" or has_z else "elevation": title for axis, title in point.items()}
        for suffix, titles in _further_columns(headings, points).items():
            for name, title in titles.items():
                objects[name].setdefault("confidence" if suffix in _SURENESS else suffix, title)
    used = {title for columns in objects.values() for title in (*columns, *columns.values())}
    return Pairs(dict(objects), dict(parts), [title for title in headings if title and title not in used], is_sleap)


def _points(headings: Sequence[str]) -> dict[str, Columns]:
    """For each name that has an x and a y, its headings by axis."""
    points, known = {}, set(headings)
    for found in filter(None, map(_PAIRED.fullmatch, headings)):
        name = found["name"] or found["after"]
        titles = {axis: f"{name}_{axis}" if found["name"] else f"{axis}_{name}" for axis in "xyz"}
        if titles["y"] in known and (ANATOMY.search(name) or not _NO_PLACE.fullmatch(name)):
            points[name] = {axis: title for axis, title in titles.items() if title in known}
    return points


def _further_columns(headings: Sequence[str], points: dict[str, Columns]) -> dict[str, Columns]:
    """By ending and then by object, the columns that several objects have. `ball_state` is the whole frame's."""
    found: dict[str, Columns] = defaultdict(dict)
    for title in headings:
        if name := max((name for name in points if title.startswith(f"{name}_")), key=len, default=""):
            found[title.removeprefix(f"{name}_")][name] = title
    return {suffix: titles for suffix, titles in found.items() if len(titles) > 1 and suffix not in ("x", "y", "z")}


def as_long(tables: Iterable[Table], pairs: Pairs) -> Iterator[Table]:
    import polars as pl

    for table in tables:
        each = [_rows_of(table, pairs, name) for name in pairs.objects]
        yield replace(table, cells=pl.concat(each, how="diagonal").fill_null(""))


def _rows_of(table: Table, pairs: Pairs, name: str) -> "pl.DataFrame":
    import polars as pl

    columns, parts = pairs.objects[name], pairs.parts.get(name)
    cells = {ours: table.cells[title] for ours, title in columns.items()}
    for axis in "xyz":
        if parts and all(f"{part}_{axis}" in columns for part in parts):
            mean = pl.DataFrame([table.numbers(columns[f"{part}_{axis}"]) for part in parts]).mean_horizontal()
            cells[axis] = mean.cast(pl.String)
    given = {"object": name, "space": "2d" * pairs.in_pixels}
    stated = {ours: pl.lit(value) for ours, value in given.items() if value}
    return table.cells.select(table.lines, *pairs.shared).with_columns(**cells, **stated)
