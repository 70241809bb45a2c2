"""The stages that every scene goes through: read, clean, run, score and write.

A file, a folder and scenes in memory take the same way. Only the source and the executor differ.

    source ── pieces ── executor ── worker: read, then the job ── results ── score, write

- `sources` lists the user's files and names their scenes; `formats` says which of the `general_formats` a file has.
- `reading` turns a file or a data frame into scenes, and `labels` puts labels on them.
- `pieces` has the sources of scenes, `Files` and `InMemory`, which cut the work into pieces.
- `worker` reads one piece and runs a job on it, in this process, a pool or a cluster.
- `results` keeps what the pieces gave, in memory or in a `journal` from which a job resumes.
- `batch` runs a job on all the pieces, and settles what no piece can alone, such as the scenes' names.
- `detection` is the job of cleaning and running rules, with its scoring and writing.
- `live` takes a source that has no end yet through reading, cleaning and running, as its rows arrive.

A domain plugs its formats, its videos and its own jobs in from above.
"""
