"""Aleph, FastLAS and ILASP as learners.

    Problem ─┬─ first_order ─┬─ Sheet ─ aleph, las ─ the engine's text ─ theories ─ Rule ─ Hypothesis
             └─ shortlist ───┘

A task is posed in one of two ways. first_order.py gives the engine all that the modes allow, as the predicates of
predicates.py, and no help from the native search. shortlist.py gives it a few conditions that the native search picked
(thinning.py). Either makes a `Sheet` (sheet.py), which aleph.py or las.py writes and runs in a process of its own
(processes.py). theories.py reads the engine's rules back. external.py holds what all engines do alike, and options.py
checks the settings that are passed through to them.
"""
