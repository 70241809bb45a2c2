"""What `hyster experiment` runs. It is installed as `hyster_ilp.experiments`, and uses the product through its API.

`config` composes each run's settings from `conf/`, and `running` gives it a folder and calls its kind: `paper` for the
HySTER paper's tables, `studies` of learning and noise, `spatial` for the second paper's studies on the shots of `film`,
or `cases` for people's own kinds of data. They share the steps in `bench`, and the splits of the data in `data`.
`tables` sums results up over seeds and writes them, and `provenance` records what a run was made with.
"""
