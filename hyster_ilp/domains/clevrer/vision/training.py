"""Training any of the networks: batches, the schedule, checkpoints, and a score on unseen frames."""

import json
import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from hyster_ilp.base.arrays import Ints, ranges
from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import new_folder, write_text
from hyster_ilp.base.progress import reporting
from hyster_ilp.domains.clevrer.vision.networks import network_class
from hyster_ilp.domains.clevrer.vision.recipes import Recipe
from hyster_ilp.domains.clevrer.vision.scoring import Tally
from hyster_ilp.domains.clevrer.vision.stills import Still, rendered_stills
from hyster_ilp.perception.weights import choose_device, fill, read_tensors, write_tensors

WEIGHTS, CHECKPOINT, RESULT = "weights.safetensors", "checkpoint.safetensors", "result.json"
_MAY_CHANGE = ("test_frames", "bfloat16", "device", "jobs", "checkpoint_every")  # when a run is resumed
_WARM_UP = 0.04  # the share of the steps over which the learning rate rises


@dataclass(frozen=True)
class Trained:
    weights: Path
    losses: list[float]  # of every step
    resumed_at: int
    seconds: float  # of processor time in training steps, earlier sittings included
    scores: dict[str, float | None]


def train(recipe: Recipe, out: Path) -> Trained:
    """Goes on from the checkpoint in `out`, if there is one. The result is that of an unbroken run."""
    run = _Run(recipe, out)
    stills, unseen = _stills(recipe)
    frame, index = ranges(np.zeros(len(stills), dtype=np.int64), np.array([len(still.looks) for still in stills]))
    if not len(frame):
        raise HysterError("The frames to learn from hold no objects. Give more of them.")

    @lru_cache(2)
    def shuffled(epoch: int) -> Ints:
        return np.random.default_rng([recipe.seed, 1, epoch]).permutation(len(frame))

    steps, resumed_at = math.ceil(recipe.epochs * len(frame) / recipe.batch), len(run.losses)
    saved = time.monotonic()
    for step in reporting(range(resumed_at, steps), "Training", steps - resumed_at):
        places = (divmod(place, len(frame)) for place in range(step * recipe.batch, (step + 1) * recipe.batch))
        chosen = [shuffled(epoch)[offset] for epoch, offset in places]
        run.step([(stills[frame[sample]], int(index[sample])) for sample in chosen], (step + 0.5) / steps)
        if time.monotonic() - saved >= recipe.checkpoint_every or step + 1 == steps:
            run.save()
            saved = time.monotonic()

    write_tensors(out / WEIGHTS, run.network.state_dict(), {"network": recipe.network})
    with torch.inference_mode():
        scores = _scores(recipe, run.network.eval(), unseen)
    result = {"recipe": asdict(recipe), "seconds": run.seconds, "scores": scores, "losses": run.losses}
    write_text(out / RESULT, json.dumps(result, indent=2) + "\n")
    return Trained(out / WEIGHTS, run.losses, resumed_at, run.seconds, scores)


class _Run:
    def __init__(self, recipe: Recipe, out: Path) -> None:
        self._recipe, self._path, self._device = recipe, out / CHECKPOINT, choose_device(recipe.device)
        resumes = self._path.exists()
        if not resumes:
            new_folder(out)
        torch.manual_seed(recipe.seed)
        self.network = _network(recipe, pretrained=not resumes).to(self._device, memory_format=torch.channels_last)
        self._optimizer = torch.optim.AdamW(self.network.parameters(), weight_decay=recipe.weight_decay, fused=True)
        self.losses: list[float] = []
        self.seconds = 0.0
        if resumes:
            self._resume()

    def step(self, samples: Sequence[tuple[Still, int]], progress: float) -> None:
        recipe, started = self._recipe, time.process_time()
        random = np.random.default_rng([recipe.seed, 2, len(self.losses)])
        torch.manual_seed(int(random.integers(2**31)))
        share = min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP)) if recipe.annealed else 1
        self._optimizer.param_groups[0]["lr"] = recipe.learning_rate * share
        with torch.autocast(self._device.type, torch.bfloat16, enabled=recipe.bfloat16):
            loss = self.network.loss(samples, recipe.crop, random)
        if not loss.isfinite():
            raise HysterError(f"The loss is not a number at step {len(self.losses) + 1}. Lower learning_rate.")
        self._optimizer.zero_grad()
        loss.backward()
        if recipe.annealed:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5)
        self._optimizer.step()
        self.losses.append(loss.item())
        self.seconds += time.process_time() - started

    def save(self) -> None:
        moments = self._optimizer.state_dict()["state"]
        tensors = {f"optimizer/{index}/{key}": value for index in moments for key, value in moments[index].items()}
        tensors |= {"losses": torch.tensor(self.losses), **self.network.state_dict()}
        write_tensors(self._path, tensors, {"recipe": json.dumps(asdict(self._recipe)), "seconds": str(self.seconds)})

    def _resume(self) -> None:
        tensors, notes = read_tensors(self._path)
        earlier = json.loads(notes.get("recipe", "{}"))
        for key, value in asdict(self._recipe).items():
            if key not in _MAY_CHANGE and earlier.get(key) != value:
                raise HysterError(
                    f"{self._path}: is of a run with {key}={earlier.get(key)}, not {value}. "
                    "Give the same settings to resume it, or name a new folder."
                )
        fill(self.network, tensors, self._path, self._recipe.network)
        parameters = list(self.network.parameters())
        state = self._optimizer.state_dict()
        for name, tensor in tensors.items():
            if name.startswith("optimizer/"):
                _, index, key = name.split("/")
                # The fused optimizer reads a moment in the memory order of its parameter.
                like = torch.empty_like(parameters[int(index)] if tensor.ndim else tensor)
                state["state"].setdefault(int(index), {})[key] = like.copy_(tensor)
        self._optimizer.load_state_dict(state)
        self.losses, self.seconds = tensors["losses"].tolist(), float(notes["seconds"])


def _network(recipe: Recipe, pretrained: bool) -> torch.nn.Module:
    backbone = recipe.backbone if pretrained else None
    arguments = {"fast": (), "mask_rcnn": (backbone,), "mapper": (backbone, recipe.shrink)}
    return network_class(recipe.network)(*arguments[recipe.network])


def _stills(recipe: Recipe) -> tuple[list[Still], list[Still]]:
    """Those to learn from, and those to score on."""
    if recipe.clevrer:
        from hyster_ilp.domains.clevrer.vision.proposals import proposal_stills

        return proposal_stills(Path(recipe.clevrer), recipe.frames, recipe.test_frames, recipe.seed)
    stills = rendered_stills(range(recipe.test_frames + recipe.frames), recipe.seed, recipe.objects, recipe.jobs)
    return stills[: recipe.frames], stills[recipe.frames :]


def _scores(recipe: Recipe, network: torch.nn.Module, stills: list[Still]) -> dict[str, float | None]:
    if recipe.network == "mapper":
        from hyster_ilp.domains.clevrer.vision.mapper import position_errors

        return position_errors(network, stills)
    tally = Tally()
    for still in reporting(stills, "Scoring", len(stills)):
        tally.add_detections(network.detect(still.picture), still.floor, still.looks)
    return {"F1": tally.f1, "median position error": tally.median_error}
