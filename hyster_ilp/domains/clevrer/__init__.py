"""Everything that is particular to CLEVRER. Only `api`, `cli` and `experiments` import it.

`formats` reads its files into scenes, and `vision` its videos. `questions` answers questions about a scene, with
`dynamics` for what will or would happen. `simulator` makes scenes like its own, from the `episodes` that it plays out
and the questions of `question_writer`. All share its `camera`, its `vocabulary`, and the names of a scene's `variants`.
"""
