"""Record what the real FastLAS prints for our tasks: `python -m tests.learning.record`."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from hyster_ilp.learning.engines.las import FastLas
from tests.learning.first_order_tasks import first_order_task
from tests.learning.planting import recovery
from tests.learning.test_engines import BACKGROUND, PLANTED, RECORDED
from tests.learning.test_first_order import REPLAYED

if __name__ == "__main__":
    for name, planted in PLANTED.items():
        with TemporaryDirectory() as scratch:
            background = Path(scratch, "background.lp")
            background.write_text(BACKGROUND)
            print(name, recovery(planted, FastLas(keep=scratch), background=[background]))
            shutil.copy(Path(scratch, "e", "output.txt"), RECORDED / f"{name}.out")
    for name in REPLAYED:
        with TemporaryDirectory() as scratch:
            task = first_order_task(name, Path(scratch))
            print(name, task.f1(task.learn(FastLas(keep=f"{scratch}/kept")).rules))
            shutil.copy(Path(scratch, "kept", task.event, "output.txt"), RECORDED / f"{name}.out")
