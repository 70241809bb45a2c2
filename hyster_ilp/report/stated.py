"""What a rule set says about how far its scores can be trusted."""

import re
from collections.abc import Iterator

from hyster_ilp.base.files import read_text
from hyster_ilp.logic.program import Program
from hyster_ilp.report.findings import Findings

# The heading that `learn` writes above an event's rules.
_HEADING = re.compile(r"^% ---- (\S+)\s*\n(?:%.*\n)*?% Cross-validated\b.*?F1 (\d\.\d+)", re.MULTILINE)


def cross_validated(rules: Program) -> dict[str, float]:
    """The F1 of each event for which the rules' files state one."""
    found = (match for path in rules.paths if path.is_file() for match in _HEADING.findall(read_text(path)))
    return {rules.assumptions.label(name): float(f1) for name, f1 in found}


def cautions(findings: Findings) -> Iterator[str]:
    seen = findings.rules.assumptions.fitted_on.intersection(scene.name for scene in findings.scenes)
    if findings.scores and seen:
        yield (
            f"{findings.name} was learned or tuned on {len(seen):,} of these scenes, going by their names, "
            "so its scores here flatter it."
        )
