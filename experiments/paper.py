"""Tables 7 to 9 and Figures 2 and 3 of the HySTER paper."""

from collections.abc import Mapping

from hyster_ilp.logic.program import Program
from hyster_ilp.report.paper_figures import plot_rule_17
from hyster_ilp.scene.scene import SPACES
from hyster_ilp.scoring.scorer import labelled_scenes

from .bench import Bench, Result, Row, percentage

_COLUMNS = {
    "Tables 7 and 8": [("descriptive", False), ("explanatory", True), ("explanatory", False)],
    "Table 9": [("predictive", True), ("predictive", False), ("counterfactual", True), ("counterfactual", False)],
}
_PUBLISHED: dict[str, dict[str, list[float | None]]] = {
    "Tables 7 and 8": {
        "NS-DR": [88.1, 87.6, 79.6],
        "NS-DR (NE)": [85.8, 85.9, 74.3],
        "HySTER-0 (3D)": [86.2, None, None],
        "HySTER-1 (3D)": [88.8, None, None],
        "HySTER-2 (3D)": [89.6, 95.9, 92.0],
        "HySTER-2 (2D)": [88.3, 90.9, 83.0],
    },
    "Table 9": {
        "NS-DR": [82.9, 68.7, 74.1, 42.2],
        "NS-DR (NE)": [75.4, 54.1, 76.1, 42.0],
        "HySTER-2 (2D)": [79.5, 61.5, 79.4, 47.1],
    },
}


def paper(bench: Bench) -> Result:
    ours, rule_sets = {}, {}
    for space in [bench.settings.space] if bench.settings.space else SPACES:
        own = bench.in_space(space)
        split = own.split("dev")
        for source in bench.settings.rules.sets:
            name = f"{source} ({space})"
            rule_sets[name] = own, own.hand_written(source, name)
            ours[name] = own.answers(rule_sets[name][1], split, name, foreseeing=True)

    real = bench.settings.data.root is not None
    tables = {}
    for title, columns in _COLUMNS.items():
        measured = {name: [percentage(accuracy, *column) for column in columns] for name, accuracy in ours.items()}
        tables[title] = [
            *(_row(name, "measured", columns, figures) for name, figures in measured.items() if any(figures)),
            *(_row(name, "published", columns, figures) for name, figures in _PUBLISHED[title].items()),
        ]
    tracks = "a sample of the validation split, with cleaner tracks than the paper had" if real else "simulated scenes"
    notes = [
        f"The published figures are for CLEVRER's test split, and ours for {tracks}, "
        "so the two are not directly comparable."
    ]
    if not bench.settings.answers.given_roll_outs:
        notes.append("The paper's Table 9 uses NS-DR's roll-outs, and ours are simulated from the tracks.")
    if bench.settings.answers.abduction:
        notes.append("Our answers use abduction, which the paper lacks. answers.abduction=false turns it off.")
    return Result(tables, [*notes, *_figures(rule_sets)])


def _figures(rule_sets: Mapping[str, tuple[Bench, Program]]) -> list[str]:
    """As in the paper: on scenes to learn from, with the latest rules that have Rule 17, in 3D if that was run."""
    for name, (bench, rules) in sorted(rule_sets.items(), key=lambda own: own[1][0].settings.space == "3d")[::-1]:
        split = bench.split("learn")
        prepared = bench.settings.engine.prepare(labelled_scenes(split.scenes, split.labels), rules)
        if paths := plot_rule_17(bench.folder, rules, prepared, split.labels):
            return [f"{' and '.join(path.name for path in paths)} are the paper's Figures 2 and 3, for {name}."]
    return []


def _row(name: str, source: str, columns: list[tuple[str, bool]], figures: list[float | None]) -> Row:
    headings = [kind + (" per option" if per_option else "") for kind, per_option in columns]
    return {"method": name, "source": source, **dict(zip(headings, figures, strict=True))}
