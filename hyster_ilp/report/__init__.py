"""The report, which is one offline page, and figures for files.

`findings` is what a rule set made of the scenes. From that, everything that the page shows is computed here:

- `rows` lists an event's conditions, with `links` for the distances among them. `readings` asks the engine for their
  values, `traces` does so over time, and `causes` at each mistake.
- `distributions` and `histograms` give each threshold its chart, and `trials` scores other values of it.
- `cards` has each rule's words and logic, `proofs` the explanations, and `totals` and `stated` the table of scores.
- `player` chooses the scenes, whose `tracks` and traces `packing` makes small. `footage` finds their videos.

`page` puts those into the template in `web/`, whose scripts only draw: none of them evaluates a rule.
"""
