"""The ways in which a stratum is computed. Each is a `Stage`, which reads finished results and gives its own.

- `derived`: rules that read only lower strata, each planned as a `clause`; and inertia.
- `operators`: windows, next and last, peaks, bouts and points.
- `feedback`: events and fluents that depend on their own past. Their rules become `gates` in a network of `signals`.
- `solved`: anything else, in clingo.
"""
