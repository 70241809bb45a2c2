"""Programs as typed values. Text exists only when a file is read or written.

    text ── parsing ── rule_file ── layers ── Program ── checks ── the engine, the learner, the explainer

- `terms`, `bodies` and `statements` are the values. `arithmetic` and `ground` work them out.
- `rule_file` reads one file, with its `assumptions`. `layers` merges files into a `program`.
- `vocabulary`, `relations` and `operators` are what rules may use undefined. `completion` adds the definitions.
- `checks`, with `value_checks`, `operator_checks` and `relation_checks`, refuses rules that could only go wrong in the
  scenes at hand. `fit` refuses scenes unlike those that the rules were made for.
"""
