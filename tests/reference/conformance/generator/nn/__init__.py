"""The ops of neural networks. The parts draw from one stream, so their order fixes the cases."""

from ..suite import Suite
from .convolutions import convolutions
from .losses import losses, softmaxes
from .normalizations import normalizations
from .products import products


def build(s: Suite) -> None:
    for part in (products, softmaxes, losses, convolutions, normalizations):
        part(s)
