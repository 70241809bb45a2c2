"""Finding where the body of a rule holds, on arrays.

`unfolding` turns a body into conjunctions of the `conditions` that arrays can answer, `planning` orders each into
steps, and `evaluation` runs those on a table of bindings, against a `database` of scenes and finished results.
"""
