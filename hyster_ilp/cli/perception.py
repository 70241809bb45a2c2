"""The commands that read video and train its networks."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hyster_ilp.base.errors import HysterError, counted, some
from hyster_ilp.base.files import check_output
from hyster_ilp.cli.arguments import DEFAULT_RULES, Json, Overrides, TracksArgument, split_settings
from hyster_ilp.cli.console import incompleteness, print_json, print_table
from hyster_ilp.io.suffixes import CSV, check_suffix

_LISTED = 20  # scenes that get a line of their own


def perceive(
    videos: Annotated[
        list[str], Argument(metavar="VIDEO... [KEY=VALUE]...", help="Videos or folders of them, then any settings.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The CSV file of tracks to write.")],
    overlay: Annotated[
        Path | None,
        Option(metavar="FILE_OR_DIR", help="An .mp4 that shows the tracks and events, or a folder for one of each."),
    ] = None,
    rules: Annotated[
        list[str] | None, Option("--rules", metavar="RULES", help="The rules whose events the overlay shows.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find, classify and track the objects in videos."""
    from dataclasses import replace

    from hyster_ilp.api import jobs, perceiving
    from hyster_ilp.api.batch_perceiving import perceive_batch, video_batch
    from hyster_ilp.api.loading import load_rules
    from hyster_ilp.perception.extra import require_vision
    from hyster_ilp.pipeline.sources import files_in

    check_suffix(out, CSV)
    sources, settings = split_settings(videos)
    named = set(map(Path, sources))
    paths = [path for path in files_in(sources) if path in named or path.suffix.lower() in perceiving.VIDEOS]
    if not paths:
        raise HysterError(f"{some(sources)}: no videos there. Their names end in {', '.join(perceiving.VIDEOS)}.")
    if rules and not overlay:
        raise HysterError("--rules is for the events in --overlay. To list events, use hyster detect.")
    chosen = rules or (DEFAULT_RULES if overlay and not settings.perception.is_pretrained else [])
    rule_set = load_rules(chosen, settings) if chosen else None
    settings = replace(settings, space=settings.space or (rule_set.assumptions.space if rule_set else None))
    overlays = _overlay_files(overlay, paths, out) if overlay else []
    for path in (out, *overlays):
        check_output(path, [*paths, *settings.perception.files, *(rule_set.paths if rule_set else ())])

    require_vision()
    with video_batch(sources, paths, settings, out) as batch:
        scenes, incomplete = perceive_batch(batch), batch.incompleteness()
        overlays = [] if incomplete else overlays  # they are drawn once every video has been tracked
        for target, path, scene in zip(overlays, paths, scenes, strict=False):
            events = jobs.detect([scene], rule_set, settings) if rule_set else []
            perceiving.write_overlay(target, path, scene, events, settings)
        found = {scene.name: (scene.clock.count, scene.objects) for scene in scenes}
    if as_json:
        summary = {name: {"frames": frames, "objects": objects} for name, (frames, objects) in found.items()}
        print_json({"scenes": summary, "overlays": list(map(str, overlays)), **incompleteness(incomplete)})
    else:
        for name, (frames, objects) in list(found.items())[:_LISTED]:
            print(f"{name}: {counted(len(objects), 'object')} in {counted(frames, 'frame')}: {some(objects, 6)}")
        print(
            f"Wrote {counted(len(found), 'scene')} to {batch.destination}" + (f", and {overlay}." if overlays else ".")
        )
    if incomplete:
        raise incomplete


def _overlay_files(overlay: Path, videos: list[Path], out: Path) -> list[Path]:
    from hyster_ilp.api.perceiving import file_name, scene_names

    if overlay.resolve() == out.resolve():
        raise HysterError(f"{out}: is both --out and --overlay. Give each a file of its own.")
    if overlay.is_dir() or not overlay.suffix:
        return [overlay / file_name(name) for name in scene_names(videos)]
    if overlay.suffix.lower() != ".mp4" or len(videos) > 1:
        raise HysterError(f"{overlay}: --overlay takes an .mp4 file for one video, and a folder for several.")
    return [overlay]


def render(
    tracks: TracksArgument,
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the videos.")],
    as_json: Json = False,
) -> None:
    """Draw CLEVRER-like tracks, such as simulated ones, as videos."""
    from hyster_ilp.api import perceiving
    from hyster_ilp.api.reading import read_tracks

    sources, settings = split_settings(tracks)
    paths = perceiving.render(read_tracks(sources, settings).scenes, out, settings)
    if as_json:
        print_json({"videos": list(map(str, paths))})
    else:
        print(f"Wrote {counted(len(paths), 'video')} to {out}.")


def train(
    network: Annotated[str, Argument(help="fast (the default detector), mask_rcnn or mapper.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or that of a run to resume.")],
    overrides: Overrides = None,
    as_json: Json = False,
) -> None:
    """Train one of the video parser's networks, and score it on unseen frames."""
    from hyster_ilp.api import training

    trained = training.train(training.load_recipe(network, overrides or []), out)
    if as_json:
        print_json({**vars(trained), "weights": str(trained.weights)})
        return
    losses, tenth = trained.losses, max(len(trained.losses) // 10, 1)
    resumed = f", resumed after {trained.resumed_at:,}" if trained.resumed_at else ""
    print(f"{counted(len(losses), 'step')} in {trained.seconds / 60:.1f} processor minutes{resumed}.")
    print(f"The loss went from {sum(losses[:tenth]) / tenth:.3g} to {sum(losses[-tenth:]) / tenth:.3g}.\n")
    print_table(["on unseen frames", ""], trained.scores.items())
    print(f"\nWrote {trained.weights}.")


COMMANDS: tuple[Callable[..., None], ...] = (perceive, render, train)
