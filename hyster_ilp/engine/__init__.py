"""Running a program on scenes. clingo defines what a program means, and this computes the same on arrays.

    Program ── strata ── compiler ── stages ── Model ── History ── events
                                        │
                          scene_facts ──┘

- `topics` and `strata` order the rules by what depends on what.
- `compiler` and `recursion` choose one of the `stages` for each stratum. Rule bodies become `joins`.
- `scene_facts` supplies the built-in predicates as `codes`, and every result is kept as `runs` of time.
- `model` holds what a program derives in some scenes, and answers queries about it. `history` turns that into events.
- `detection` checks the scenes and runs them in batches. `replay` runs the same scenes with many thresholds.
- `plain`, `watching`, `guard` and `solver` give rules to clingo itself, under limits.
"""
