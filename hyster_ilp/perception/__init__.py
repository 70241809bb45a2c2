"""From video to tracks, for any footage. A domain may bring a detector of its own.

`video` decodes frames, at the one rate that their `timeline` gives. For ordinary `footage`, a `pretrained` model finds
`boxes`, which are linked into a scene. A domain's detector is loaded by `networks` and `weights` and run by `watching`,
and its `detections` become a scene with the help of `tracking` and `smoothing`. `overlay` draws a scene on its video,
`labels` finds the perceived object that a label names, and `extra` checks for the libraries.
"""
