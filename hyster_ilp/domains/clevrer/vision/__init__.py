"""From CLEVRER's videos to tracks on its floor, and from tracks to videos like them.

Reading: `parser` runs a detector (`fast`, or the paper's `mask_rcnn` with its `mapper`) on each frame, `footage` checks
that the video is of the right kind, and `tracking` makes objects of the detections.
Drawing: `rendering` casts rays at `solids`, and `filming` does so for each frame of a scene.
Training: `training` follows one of the `recipes` on `stills`, which are renders or are marked by `proposals`. They are
varied by `augmentation`, and the result is judged by `scoring`.
"""
