import numpy as np

import hyster_ilp
from hyster_ilp.report import paper_figures


def test_the_figures_have_each_collision_and_the_rules_thresholds(simulation, tmp_path, monkeypatch):
    drawn = []
    for name in ("plot_points", "plot_histograms"):
        monkeypatch.setattr(paper_figures, name, lambda _, *arguments: drawn.append(arguments))
    rules = hyster_ilp.load_rules("hyster2").with_constants({"contact": 490_000, "jolt": 400, "other_jolt": 400})
    paper_figures.plot_rule_17(tmp_path, rules, simulation.scenes, simulation.labels)
    (points, radius, *_), (changes, cuts, _) = drawn
    assert (radius, np.round(cuts, 9).tolist()) == (0.7, [0.01, 0.01])
    assert points["colliding"].shape == (2, sum(label.event == "collision" for label in simulation.labels))
    assert np.nanmedian(np.hypot(*points["colliding"])) < radius < np.median(np.hypot(*points["not colliding"]))
    assert max(changes, key=lambda name: np.median(changes[name])) == "at the collision"


def test_only_rule_17_is_drawn(simulation, tmp_path):
    for name, files in (("learned", []), ("hyster2", ["figure_2.png", "figure_3.png"])):
        paper_figures.plot_rule_17(tmp_path, hyster_ilp.load_rules(name), simulation.scenes, simulation.labels)
        assert sorted(path.name for path in tmp_path.iterdir()) == files
