"""Scoring detected events against labels.

`matching` pairs the detections of one event with its labels.
`scorer` fixes the terms of matching for a rule set, and says what would make its scores misleading.
`rescoring` scores one program with many thresholds.
`folds` splits scenes and examples into those that are fitted and those that are held out, and `bootstrap` gives an
interval for the difference of two scores.
`budgets` gives counts, times and latencies, and `agreement` compares two sets of events in each recording.
"""
