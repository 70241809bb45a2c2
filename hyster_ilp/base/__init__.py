"""What every other package needs, and nothing about scenes or rules.

- `errors` and `progress` are what a user is told.
- `files` reads text and writes output whole, and `ledger` sees that no output replaces an input.
- `executor` hands out pieces of work as `tasks`: to this process, a `pool` or a `cluster`.
- `limits` bounds one run of the rules, and `processes` runs code that may have to be killed.
- `arrays` has the array types, and index arithmetic.
"""
