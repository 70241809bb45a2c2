"""Answering CLEVRER's questions. The reasoning itself is in `background/clevrer/`.

`answers` leads. `queries` parses each question into a term, the engine detects the events, and `foresight` adds any
roll-outs. `world` writes all that as facts, with `moments` to order the events within a step. `solving` runs the
queries, and again with the facts of `near_misses` if one needs a repair. `wording` puts the result into `replies`, and
`grounds` says what it rests on. `accuracy` scores replies, and `objective` lets the tuner do so.
"""
