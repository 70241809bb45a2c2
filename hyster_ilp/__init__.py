"""Learn readable logic rules for events from tracked objects, and run them in clingo.

docs/python.md describes these names. Each is imported when it is first used, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hyster_ilp.api.estimator import RuleLearner as RuleLearner
    from hyster_ilp.api.inputs import Labels as Labels
    from hyster_ilp.api.library import ask as ask
    from hyster_ilp.api.library import describe as describe
    from hyster_ilp.api.library import detect as detect
    from hyster_ilp.api.library import explain as explain
    from hyster_ilp.api.library import load_rules as load_rules
    from hyster_ilp.api.library import read_labelled as read_labelled
    from hyster_ilp.api.library import read_scenes as read_scenes
    from hyster_ilp.api.library import save_rules as save_rules
    from hyster_ilp.api.library import scene_from_array as scene_from_array
    from hyster_ilp.api.library import score as score
    from hyster_ilp.api.library import why_not as why_not
    from hyster_ilp.api.library import write_report as write_report
    from hyster_ilp.api.live import LiveDetector as LiveDetector
    from hyster_ilp.api.settings import Settings as Settings
    from hyster_ilp.api.summarising import summary as summary
    from hyster_ilp.base.errors import HysterError as HysterError
    from hyster_ilp.base.errors import HysterWarning as HysterWarning
    from hyster_ilp.explanation.explanations import Explanation as Explanation
    from hyster_ilp.logic.program import RuleSet as RuleSet
    from hyster_ilp.scene.events import Event as Event
    from hyster_ilp.scene.scene import Scene as Scene
    from hyster_ilp.space import Track as Track
    from hyster_ilp.space import measure as measure
else:
    _NAMES = {
        "api.estimator": "RuleLearner",
        "api.inputs": "Labels",
        "api.library": "ask describe detect explain load_rules read_labelled read_scenes save_rules scene_from_array "
        "score why_not write_report",
        "api.live": "LiveDetector",
        "api.settings": "Settings",
        "api.summarising": "summary",
        "base.errors": "HysterError HysterWarning",
        "explanation.explanations": "Explanation",
        "logic.program": "RuleSet",
        "scene.events": "Event",
        "scene.scene": "Scene",
        "space": "Track measure",
    }
    _MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
