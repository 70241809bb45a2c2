"""Putting what clingo found back into words."""

from collections.abc import Sequence
from typing import Any

from hyster_ilp.logic.terms import Fn, Term

_PHRASES = {
    "collision": "collision between the {} and the {}",
    "entry": "entry of the {}",
    "exit": "exit of the {}",
    "object": "presence of the {}",
}
_PROBLEMS = {  # the first that applies is the cause of any others
    "missing": "There is no {} in the scene.",
    "ambiguous": "There is more than one {} in the scene.",
    "no_roll_out": "There is no roll-out for this question.",
    "nothing_fits": "No object in the scene fits the question.",
    "several_fit": "Several objects fit the question, and they give different answers: the {}.",
}
_STATES = {
    ("holds", "present"): "in view",
    ("fails", "present"): "out of view",
    ("holds", "moving"): "moving",
    ("fails", "moving"): "stationary",
}


def parts(term: Term) -> tuple[str, tuple[Any, ...]]:
    """The name and arguments of a term that our own logic shows, where its name tells what each argument is."""
    assert isinstance(term, Fn)
    return term.name, term.args


def explain_problem(problems: Sequence[Fn], unfit: str, fitting: Sequence[str]) -> str:
    """`unfit` is why the scene has no roll-outs, where that is known. `fitting` names the objects, if several fit."""

    def rank(problem: Fn) -> tuple[bool, int]:
        of_an_object = any(isinstance(argument, Fn) and argument.name == "thing" for argument in problem.args)
        return not of_an_object, list(_PROBLEMS).index(problem.name)

    cause = min(problems, key=rank)
    if cause.name == "no_roll_out":
        return unfit or _PROBLEMS[cause.name]
    if cause.name == "several_fit":
        return _PROBLEMS[cause.name].format(", the ".join(fitting))
    return _PROBLEMS[cause.name].format(*map(_description, cause.args))


def listed(answers: Sequence[Fn], names: Sequence[str]) -> str:
    """The members of a set, a line each. Each answer is `listed(Moment,Member)`."""
    return "\n".join(dict.fromkeys(the(answer.args[1], names) for answer in answers)) or "nothing"


def the(event: Term, names: Sequence[str]) -> str:
    """An event of numbered objects, as in "the exit of the red metal cube"."""
    kind, objects = parts(event)
    return "the " + _PHRASES[kind].format(*(names[number] for number in objects))


def repair(term: Fn, names: Sequence[str], first_frame: int) -> str:
    kind, (subject, *when) = parts(term)
    match kind:
        case "missed":
            return f"{the(subject, names)} happens near frame {first_frame + when[0]}, though no rule detects it"
        case "spurious":
            return f"{the(subject, names)} is a false detection"
        case "ghost":
            return f"the {names[subject]}, which is barely seen, is a false detection"
        case "hidden":
            return f"the {names[subject]} is there, though it is never seen"
    fluent, (number,) = parts(subject)
    return f"the {names[number]} counts as {_STATES[kind, fluent]}, which is a close call"


def expectation(event: Fn, names: Sequence[str]) -> str:
    return f"something happens next, and {the(event, names)} is the likeliest"


def guess(name: str) -> str:
    return f"a velocity for the {name}, which is seen too briefly to measure one"


def _description(term: Term) -> str:
    """What a question describes: an object, or an event of described objects."""
    kind, arguments = parts(term)
    if kind != "thing":
        return _PHRASES[kind].format(*map(_description, arguments))
    *adjectives, shape = map(str, arguments)
    return " ".join([*(word for word in adjectives if word != "any"), "object" if shape == "any" else shape])
