"""Ordinary footage as tracks: a pretrained model finds boxes in each frame, and they are linked."""

from collections.abc import Iterator

from hyster_ilp.base.errors import some
from hyster_ilp.perception.boxes import Boxes, pixel_tracks
from hyster_ilp.perception.pretrained import Model, load_model
from hyster_ilp.perception.settings import PerceptionSettings
from hyster_ilp.perception.video import Video
from hyster_ilp.perception.watching import require_objects, sampled_frames
from hyster_ilp.scene.scene import Clock, Scene


def track_footage(video: Video, name: str, settings: PerceptionSettings) -> Scene:
    """The scene is in the video's own pixels."""
    model = load_model(settings.model, settings.device)
    classes = model.classes(settings.sought)
    frames = list(found_boxes(video, model, settings))
    scene = pixel_tracks(name, frames, Clock(0, settings.step, len(frames), video.fps), settings.patience, classes)
    require_objects(scene, video, settings, some(list(classes.values())))
    return scene


def found_boxes(video: Video, model: Model, settings: PerceptionSettings) -> Iterator[Boxes]:
    """For each sampled frame. One that is shown again is not looked at again."""
    labels, latest = list(model.classes(settings.sought)), None
    for picture in sampled_frames(video, video.size, settings):
        if picture is not latest:
            latest, boxes = picture, model.detect(picture, labels, settings.confidence)
        yield boxes
