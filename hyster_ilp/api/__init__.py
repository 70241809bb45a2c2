"""The product, put together: the pipeline and the learner, with the domains' formats and the user's settings.

- `library` and `estimator` are the documented Python API. `inputs` turns their arguments into what the jobs need.
- `settings` has the settings, `overrides` reads them from text, and `schema` checks their types.
- `formats`, `reading` and `loading` read tracks, labels and rules.
- The other modules each have one job, such as `detecting`, which both a function and a command run.
"""
