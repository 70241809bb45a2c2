"""Improving a theory one change at a time: a bound, a test, a clause, or the decoding."""

from hyster_ilp.learning.search.objective import Objective
from hyster_ilp.learning.search.theory import Conjunction, Theory, cost_of

# The levels to be counted, past which a test's bound is moved but other columns are not tried in its place. What lasts
# has no repeats to suppress, so its counts are cheaper.
_MOST_TO_SWAP, _MOST_TO_SWAP_IF_LASTING = 4_000_000, 32_000_000
_MOST_TO_DROP = 80_000_000  # a clause that covers this much without a test surely needs the test


def improved(objective: Objective, theory: Theory) -> Theory:
    """Change the decoding and the tests in turn, for as long as the cost falls."""
    while not objective.out_of_time:
        better = polished(objective, with_best_decoding(objective, theory, ranked=True), swap=True)
        if better.cost >= theory.cost:
            break
        theory = better
    return theory


def with_best_decoding(objective: Objective, theory: Theory, ranked: bool = False) -> Theory:
    return min(theory, objective.costed(theory, objective.decoder.options(ranked)), key=cost_of)


def polished(objective: Objective, theory: Theory, swap: bool) -> Theory:
    """Move bounds and drop what is not worth its price. With `swap`, also exchange and add tests."""
    while not objective.out_of_time:
        before = theory.cost
        for index in reversed(range(len(theory.clauses))):
            theory = with_clause_polished(objective, theory, index, swap)
        if theory.cost >= before:
            break
    return theory


def with_best_test(
    objective: Objective, theory: Theory, index: int, clause: Conjunction, column: int | None = None
) -> Theory:
    """The theory with this clause at the index, and the best test added to it: on one column, or on any."""
    test = objective.best_test(clause, theory.with_clause(index, None).clauses, theory.decoding, column)
    return objective.costed(theory.with_clause(index, clause.plus(test)))


def with_clause_polished(objective: Objective, theory: Theory, index: int, swap: bool) -> Theory:
    most_to_swap = _MOST_TO_SWAP_IF_LASTING if objective.examples.bouts else _MOST_TO_SWAP
    for test in theory.clauses[index].tests:
        clause = theory.clauses[index]
        rest = clause.without(clause.tests.index(test))
        size = objective.coverage.row_count(rest) * len(objective.tables[rest.table].columns)
        column = None if swap and size < most_to_swap else test.column
        options = [with_best_test(objective, theory, index, rest, column), theory]
        if rest.tests and size < _MOST_TO_DROP:
            options.append(objective.costed(theory.with_clause(index, rest)))
        theory = min(options, key=cost_of)
    clause = theory.clauses[index]
    if swap and len(clause.tests) < objective.settings.max_conditions:
        theory = min(theory, with_best_test(objective, theory, index, clause), key=cost_of)
    if len(theory.clauses) > 1:
        theory = min(theory, objective.costed(theory.with_clause(index, None)), key=cost_of)
    return theory
