"""Learning relations: rules about named objects, ranks, counts, third objects, other times and other events.

Far too much can be said for a table of it all, so a condition is measured only in the rows that a search asks about.

    quantities.py, happenings.py    what can be said of some objects at a time: its values, and its logic
    world.py                        those values in any rows
    vocabulary.py, kinds.py         the conditions of each stage, their neighbours, and which kinds modes allow
    targets.py, gates.py            the cells to be told apart, behind a cheap necessary condition where they are many
    coverage.py, clauses.py         the search for clauses
    cards.py                        scorecards for instants
    forms.py, writing.py            the three forms of rule, and their logic
    widening.py                     for one event: ever wider languages, while the fit is poor
    invention.py                    sub-events that nobody labelled
    agenda.py                       for several events: their order, and when the table's learner takes over
"""
