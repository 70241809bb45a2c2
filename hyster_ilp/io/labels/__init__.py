"""Labels, from their files to events on the scenes.

A module for each format (`events_csv`, `behaviour_columns`, `boris`, `boris_project`, `caltech`, `groups`) reads a file
into codings: the labels of one recording, as the file gives them. `boris_sheet` only writes.

`playlists` cuts a coding that runs through several videos, `io.pairing` and `periods` find each coding's scene, and
`placing` puts its labels in that scene's frames and, by `roles`, on its objects. `untracked` does without scenes.

`attribute_labels` makes labels of a column of the tracks, and `restated` leaves out columns that give them away.
"""
