"""Write docs/relations.md and its pictures, from the registry."""

import math
from pathlib import Path

import numpy as np

from hyster_ilp.report.layouts import draw
from hyster_ilp.space import RELATIONS, family_named
from hyster_ilp.space.entities import Entity
from hyster_ilp.space.families import Family
from hyster_ilp.space.shapes import TIMES, Kind

FAMILIES = [*RELATIONS.values(), family_named("opra2", 2)]
INTRODUCTION = """# Relations

This page is written by `python -m benchmarks.reference`. [Space and time](spatial.md) says how to use the relations.
Pale shapes are the step before. A tolerance is what `assumes(tolerance(Name),Thousandths)` changes.
"""
_IN_A_ROW, _MOST_SHOWN = 8, 16


def picture_name(family: Family) -> str:
    return f"relations/{family.tolerance_name}.png"


def page() -> str:
    sections = [INTRODUCTION]
    for family in FAMILIES:
        bases = family.bases if len(family.bases) <= _MOST_SHOWN else ["sectors(I,J)", "same(I)"]
        facts = [f"Relations: {', '.join(f'`{name}`' for name in bases)}."]
        facts += [
            f"`{name}` is {' or '.join(f'`{own}`' for own in parts.split())}." for name, parts in family.unions.items()
        ]
        if family.tolerance_unit:
            facts.append(f"`tolerance({family.tolerance_name})`: {family.tolerance:g} ({family.tolerance_unit}).")
        listed = "\n".join(f"- {fact}" for fact in facts)
        heading = f"## `{family.name}(R,{','.join('ABC'[: family.arity])})`"
        sections.append(f"{heading}\n\n{family.meaning}\n\n{listed}\n\n![{family.name}]({picture_name(family)})\n")
    return "\n".join(sections)


def random_entity(family: Family, place: int, random: np.random.Generator) -> Entity:
    x, y, z = random.integers(0, 5, 3).astype(float).tolist()
    sides = random.integers(1, 6, 3).astype(float).tolist()
    takes = family.takes[place % family.arity]
    if takes == TIMES:
        return Entity("interval", (x, x + sides[0]))
    if takes == {Kind.SEGMENT}:
        return Entity("segment", (1.0, 1.0, 3.0, 3.0))
    if takes == {Kind.CUBOID}:
        return Entity("cuboid", (x, y, x, sides[0], sides[1], sides[0]))  # seen from above, x stands for z
    if place % family.arity < family.directed:
        angle = random.integers(16) * math.pi / 8
        return Entity("oriented_point", (x, y, math.cos(angle), math.sin(angle)))
    is_point = family.centred or family.name == "orientation" or (family.name == "topology" and z == 0)
    if family.name == "distance" and family.arity == 2:
        return Entity("circle", (2 * x, y, 1.0))
    return Entity("point", (x, y)) if is_point else Entity("rectangle", (x, y, *sides[:2]))


def examples(family: Family) -> dict[str, list[Entity]]:
    """For each relation, the case whose least margin is widest, of those that fit in a small frame."""
    random, best = np.random.default_rng(0), {}
    for _ in range(4000):
        found = [random_entity(family, place, random) for place in range(family.arity * (1 + family.moves))]
        if family.moves:
            moves = (
                np.subtract(now.numbers, was.numbers)[:2]
                for now, was in zip(found, found[family.arity :], strict=False)
            )
            if max(np.abs(move).max() for move in moves) > (0 if family.arity == 1 else 2):
                continue
        shapes = [own.shape for own in found]
        if (code := family.classify(shapes, family.tolerance).item()) >= 0:
            clarity = min(
                (abs(own) for own in family.margins(*shapes, 0).values if abs(own) > 1e-9 and not isinstance(own, int)),
                default=0,
            )
            if min(clarity, 2) > best.get(code, (-1,))[0]:
                best[code] = min(clarity, 2), found
    shown = sorted(best) if len(best) <= _MOST_SHOWN else sorted(best)[:: len(best) // _IN_A_ROW][:_IN_A_ROW]
    return {family.bases[code]: best[code][1] for code in shown}


def draw_family(family: Family, path: Path) -> None:
    from matplotlib.figure import Figure

    cases = examples(family)
    columns, rows = min(len(cases), _IN_A_ROW), math.ceil(len(cases) / _IN_A_ROW)
    figure = Figure(figsize=(1.25 * columns, 1.35 * rows), layout="constrained")
    names = [*"ABC"[: family.arity], *(f"{name}'" for name in "ABC"[: family.arity])]
    for number, (relation, found) in enumerate(cases.items(), start=1):
        axes = figure.add_subplot(rows, columns, number)
        draw(axes, dict(zip(names, found, strict=False)))
        axes.set(xticks=[], yticks=[])
        axes.margins(0.3)
        axes.spines[:].set_color("0.85")
        axes.set_title(relation, fontsize=9)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=80, metadata={"Software": None})


if __name__ == "__main__":
    docs = Path(__file__).parents[1] / "docs"
    (docs / "relations.md").write_text(page())
    for own in FAMILIES:
        draw_family(own, docs / picture_name(own))
