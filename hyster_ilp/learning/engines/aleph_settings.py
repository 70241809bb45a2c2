"""Aleph's own settings, with the ranges that its source gives them.

Left out are those that name a file or take a Prolog term, and those that have no bearing on `induce` with these tasks.
"""

import math
from dataclasses import dataclass

from hyster_ilp.learning.engines.options import flag, one_of, real, whole


@dataclass
class AlephSettings:
    # Judging a clause
    evalfn: str | None = one_of(
        "coverage compression posonly pbayes accuracy laplace auto_m mestimate entropy gini wracc user"
    )
    noise: float | None = real()  # negatives that it may cover; under 1, as a share of the number of positives
    minpos: float | None = real()  # positives that it must cover, likewise
    minacc: float | None = real(0, 1)
    minposfrac: float | None = real(0, 1)
    minscore: float | None = real(-math.inf)
    m: float | None = real()
    gsamplesize: int | None = whole(1)
    # What clauses there are
    clauselength: int | None = whole(1)
    clauses: int | None = whole(1)
    i: int | None = whole(1)
    language: int | None = whole(1)
    newvars: int | None = whole()
    splitvars: bool | None = flag()
    check_useless: bool | None = flag()
    check_redundant: bool | None = flag()
    construct_bottom: str | None = one_of("saturation reduction")
    nreduce_bottom: bool | None = flag()
    permute_bottom: bool | None = flag()
    # Searching them
    search: str | None = one_of("bf df heuristic ibs ils rls scs id")
    nodes: int | None = whole(1)
    openlist: int | None = whole(1)
    explore: bool | None = flag()
    searchtime: float | None = real()
    samplesize: int | None = whole()
    resample: int | None = whole(1)
    subsample: bool | None = flag()
    subsamplesize: int | None = whole(1)
    refine: str | None = one_of("auto scs")
    rls_type: str | None = one_of("gsat wsat rrr anneal")
    tries: int | None = whole(1)
    moves: int | None = whole()
    walk: float | None = real(0, 1)
    temperature: float | None = real()
    scs_percentile: float | None = real(0, 100)
    scs_prob: float | None = real(0, 1)
    scs_sample: int | None = whole(1)
    uniform_sample: bool | None = flag()
    # Proving
    depth: int | None = whole(1)
    prooftime: float | None = real()
    caching: bool | None = flag()
    cache_clauselength: int | None = whole(1)
    lazy_negs: bool | None = flag()
    lazy_on_contradiction: bool | None = flag()
    lazy_on_cost: bool | None = flag()
    optimise_clauses: bool | None = flag()
    verbosity: int | None = whole()
