"""The networks that `hyster train` makes, by name. Each is imported when it is needed, since torchvision is slow to."""

from collections.abc import Callable

from torch import nn


def network_class(name: str) -> Callable[..., nn.Module]:
    if name == "mask_rcnn":
        from hyster_ilp.domains.clevrer.vision.mask_rcnn import ClevrerMaskRcnn

        return ClevrerMaskRcnn
    if name == "mapper":
        from hyster_ilp.domains.clevrer.vision.mapper import Mapper

        return Mapper

    from hyster_ilp.domains.clevrer.vision.fast import FastDetector

    return FastDetector
