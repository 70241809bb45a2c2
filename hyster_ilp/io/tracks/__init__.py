"""The formats of tracks, a module each.

Each turns its file into `rows.Detections`, and `building.build_scene` makes a scene of those. On the way,
`placeholders` drops positions that mean "lost", and `identities` links detections that have no id.

A table with a header has the most steps. `track_columns` says which column is which, `table_values` reads the cells,
`row_store` keeps them by scene outside memory, and `tracks_csv` builds one scene after another. `pairs` and
`keypoints` bring wide and long tables to that shape.

The formats of pose trackers share `poses`. `adjusting` applies the user's names, position and scale to any scene.
"""
