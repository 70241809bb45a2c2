"""The networks that can be trained, and the settings for training one."""

from dataclasses import dataclass

from hyster_ilp.base.errors import HysterError, suggest

NETWORKS = ("fast", "mask_rcnn", "mapper")
MOST_FRAMES = 200_000  # all are held in memory, compressed


@dataclass
class Recipe:
    """`conf/train/` has the values for each network."""

    network: str
    frames: int  # to learn from
    objects: int  # the most in a rendered frame
    epochs: float  # passes over every object of every frame
    batch: int
    learning_rate: float
    annealed: bool  # warm the rate up and let it fall to nothing, or keep it constant
    weight_decay: float = 0.0
    crop: int | None = None  # the side of the square that a detector sees around an object; by default, the frame
    shrink: int = 1  # how many times smaller the mapper's picture is than the frame
    backbone: str | None = None  # ImageNet weights: a safetensors file, or a model of the Hugging Face hub
    clevrer: str | None = None  # a folder of CLEVRER's videos and proposals, in place of renders
    test_frames: int = 200
    seed: int = 0
    bfloat16: bool = False  # two or three times as fast where the processor has it, and far slower elsewhere
    device: str | None = None
    jobs: int = 1  # processes that render
    checkpoint_every: float = 120.0  # seconds

    def __post_init__(self) -> None:
        if self.network not in NETWORKS:
            raise HysterError(f"There is no network {self.network}.{suggest(self.network, NETWORKS)}")
        if not (min(self.frames, self.test_frames) >= 1 and max(self.frames, self.test_frames) <= MOST_FRAMES):
            raise HysterError(f"frames and test_frames must be from 1 to {MOST_FRAMES:,}.")
        if not (0 < self.epochs < 1e6 and 0 < self.learning_rate < 1e3 and self.weight_decay >= 0 and self.seed >= 0):
            raise HysterError("epochs and learning_rate must be above 0, and weight_decay and seed 0 or more.")
        if not (2 <= self.objects <= 20 and 1 <= self.shrink <= 8 and self.batch >= 1 and self.jobs >= 1):
            raise HysterError("objects must be from 2 to 20, shrink from 1 to 8, and batch and jobs 1 or more.")
        if self.crop is not None and self.crop not in range(64, 321, 32):
            raise HysterError("crop must be a multiple of 32, from 64 to 320.")
        if self.clevrer and self.network != "mask_rcnn":
            raise HysterError(f"CLEVRER's proposals have no positions, which {self.network} needs. Leave out clevrer=.")
        if self.backbone and self.network == "fast":
            raise HysterError("The fast detector has no backbone. Leave out backbone=.")
