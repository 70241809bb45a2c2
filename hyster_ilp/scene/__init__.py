"""Scenes and events: the one data model.

Every reader makes a `scene.Scene`, and `cleaning.clean` makes it fit to measure. In the order of that flow:

- `linking` gives identities to detections that have none.
- `pose` finds an animal's position from its body parts, and `landmarks` tells those from fixed places.
- `geography` turns longitude and latitude into metres.
- `columns` removes what the user leaves out.
- `leaps` finds a tracker's faults, `resampling` changes the step and bridges gaps, and `places` adds regions and puts
  pixels on the floor through a homography.

`events` has what is labelled or detected, `names` spells a user's names in logic, and `display` draws in a notebook.
"""
