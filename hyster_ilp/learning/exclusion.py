"""Behaviours that exclude each other: where their labels never overlap, their detections must not."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from hyster_ilp.learning.task import Task
from hyster_ilp.scene.stretches import Stretches, frame_count, shared, united


def in_order_of_precedence(tasks: Sequence[Task]) -> list[Task]:
    """The tasks, each with the earlier events that it yields to.

    The rarer behaviour goes first: it has the most to lose, and a common one is often what is left of the others.
    """
    bouts = {task.event: _bouts(task) for task in tasks if task.lasting}
    lasting = sorted(
        (task for task in tasks if task.lasting), key=lambda task: sum(map(frame_count, bouts[task.event].values()))
    )
    ordered = [task for task in tasks if not task.lasting]
    for place, task in enumerate(lasting):
        alike = (earlier for earlier in lasting[:place] if earlier.objects == task.objects)
        excluding = tuple(own.event for own in alike if _never_overlap(bouts[own.event], bouts[task.event]))
        ordered.append(replace(task, yields_to=excluding))
    return [
        replace(task, excludes=tuple(own.event for own in ordered if task.event in own.yields_to)) for task in ordered
    ]


def _bouts(task: Task) -> dict[tuple[str, ...], Stretches]:
    """By scene and objects, in whichever order."""
    spans = defaultdict(list)
    for label in task.positives:
        spans[label.scene, *sorted(label.objects)].append((label.start, label.end))
    return {key: united(own) for key, own in spans.items()}


def _never_overlap(ones: dict[tuple[str, ...], Stretches], others: dict[tuple[str, ...], Stretches]) -> bool:
    """Coders often end one bout on the frame on which they start the next, so one shared frame is no overlap."""
    return all(first == last for key in ones.keys() & others.keys() for first, last in shared(ones[key], others[key]))
