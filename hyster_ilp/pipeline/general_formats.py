"""The formats of any field, in the order in which they are tried. A new one is a module with a `FORMAT`."""

from hyster_ilp.io.labels import behaviour_columns, boris, boris_project, caltech, events_csv, groups
from hyster_ilp.io.tracks import (
    caviar,
    coco_video,
    cvat,
    deeplabcut,
    idtracker,
    lund,
    metrica,
    mot,
    nwb,
    pedestrians,
    simba,
    sleap,
    trackmate,
    tracks_csv,
    ultralytics,
)

GENERAL = (
    *(module.FORMAT for module in (coco_video, caviar, cvat, lund, boris_project, nwb, sleap)),
    sleap.ANALYSIS_FORMAT,
    deeplabcut.H5_FORMAT,
    caltech.BENTO_FORMAT,
    *(module.FORMAT for module in (caltech, groups, deeplabcut, boris, trackmate, metrica, idtracker, simba)),
    *(module.FORMAT for module in (tracks_csv, events_csv, behaviour_columns, ultralytics, pedestrians, mot)),
)
