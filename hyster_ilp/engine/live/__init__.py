"""Running a program on a scene that is still arriving, with the stages that run it on a whole one.

Every topic has a *mark*: the time before which its result can no longer change. Each piece of tracks moves the marks
on, from the lowest stratum up. A stage is computed only between its old mark and its new one, and results are kept
only as far back as something will still read them.

    Compiled ── schedule ── model ── announcer ── starts and events
                   │          │
         demands ──┘          └── facts

- `offsets` works out how far apart the times in a clause can be.
- `demands` says from those what a clause reads, and refuses one that needs the whole recording.
- `schedule` has a `tasks` entry for each stage, in order, and the delay of each event.
- `model` runs the tasks on the `facts` of the recent steps, and `announcer` turns what they settle into events.
"""
