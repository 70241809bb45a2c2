"""From video to tracks, for any footage. A domain may bring a detector of its own.

`video` decodes frames, and `watching` runs a detector such as `coco` over them. `tracking` links the `detections` into
a scene, and `smoothing` steadies a path. `overlay` draws the result on the video, and `labels` finds the perceived
object that a label names. `networks` and `weights` load detectors, and `extra` checks for their libraries.
"""
