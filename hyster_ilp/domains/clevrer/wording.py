"""Putting what clingo found back into words."""

from collections.abc import Callable, Sequence

from clingo import Symbol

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


def explain_problem(problems: Sequence[Symbol], unfit: str, fitting: Sequence[str]) -> str:
    """`unfit` is why the scene has no roll-outs, where that is known. `fitting` names the objects, if several fit."""

    def rank(problem: Symbol) -> tuple[bool, int, Symbol]:
        of_an_object = any(argument.name == "thing" for argument in problem.arguments)
        return not of_an_object, list(_PROBLEMS).index(problem.name), problem

    cause = min(problems, key=rank)
    if cause.name == "no_roll_out" and unfit:
        return unfit
    if cause.name == "several_fit":
        return _PROBLEMS[cause.name].format(", the ".join(fitting))
    return _PROBLEMS[cause.name].format(*map(_description, cause.arguments))


def listed(answers: Sequence[Symbol], names: Sequence[str]) -> str:
    """The members of a set, a line each, in the order of time."""
    members = (answer.arguments[1] for answer in sorted(answers))
    phrases = dict.fromkeys(the(member, names) for member in members)
    return "\n".join(phrases) or "nothing"


def the(event: Symbol, names: Sequence[str]) -> str:
    return f"the {_phrase(event, lambda number: names[number.number])}"


def repair(term: Symbol, names: Sequence[str], first_frame: int) -> str:
    subject, *when = term.arguments
    match term.name:
        case "missed":
            return f"{the(subject, names)} happens near frame {first_frame + when[0].number}, though no rule detects it"
        case "spurious":
            return f"{the(subject, names)} is a false detection"
        case "ghost":
            return f"the {names[subject.number]}, which is barely seen, is a false detection"
        case "hidden":
            return f"the {names[subject.number]} is there, though it is never seen"
    name = names[subject.arguments[0].number]
    return f"the {name} counts as {_STATES[term.name, subject.name]}, which is a close call"


def expectation(event: Symbol, names: Sequence[str]) -> str:
    return f"something happens next, and {the(event, names)} is the likeliest"


def guess(number: Symbol, names: Sequence[str]) -> str:
    return f"a velocity for the {names[number.number]}, which is seen too briefly to measure one"


def _phrase(event: Symbol, name: Callable[[Symbol], str]) -> str:
    return _PHRASES[event.name].format(*map(name, event.arguments))


def _description(term: Symbol) -> str:
    if term.name != "thing":
        return _phrase(term, _description)
    *adjectives, shape = (word.name for word in term.arguments)
    return " ".join([*(word for word in adjectives if word != "any"), "object" if shape == "any" else shape])
