"""Proofs, near misses and sentences.

`clauses` rewrites a program so that each body is a list of literals and comparisons, and `quantities` says what the
numbers in those stand for. Three things are built on that:

- Sentences: `sentences` says whole rules, with `wording` for their parts and `spans` for their times. `display` shows
  them to a user.
- Proofs: `answers` asks the engine which atoms are true, `proofs` finds why one is or how nearly it was, `conditions`
  writes that as lines, and `explanations` does all this for an event.
- Near misses: `thresholds` turns an event's rules into `margins`, which reckon on arrays how near many moments come
  to it. `nearest` proves the best of those, and the report draws the values.
"""
