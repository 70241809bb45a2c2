"""Learning rules from labelled scenes.

A `Task` (task.py) holds the scenes, the labels of one event and the background. A `Problem` (problem.py) puts it
through four parts, each of which can be replaced by giving other `Parts`:

    bias/       what a rule may say: modes, and the atoms that they allow
    table/      the examples, and a byte for each candidate condition in each of them
    search/     the clauses that cost least to state, with their errors
    decoding/   from the times where clauses hold to events

Those find clauses (clause_form.py). An event that lasts may get a scorecard instead:

    measures/   measures constructed from the tracks, binned once for all events and folds (shared.py)
    scorecards/ the lines, their points, and the cuts that make bouts

fitting.py gathers both forms at several sizes, and choice.py takes the smallest that cross-validates as well as any.
What is read off the data beforehand is in preparation.py, occlusion.py and exclusion.py.

A learner (native.py, or one of engines/) turns the problem into a `Hypothesis`. induction.py settles whether the order
of a pair counts (direction.py), runs the learner, has writing/ build the rules, and scores them. revision/ edits
rules that already exist, and summary.py says the result in sentences.
"""
