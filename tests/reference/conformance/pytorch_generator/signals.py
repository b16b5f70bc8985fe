"""What <tfdsl/signal.hpp> adds. The mel filters are those of Transformers."""

from functools import partial

import torch
from torch import Tensor, fft
from transformers.audio_utils import mel_filter_bank

from .suite import Suite, whole

# Each radix, their products, and primes that are small and large.
LENGTHS = (1, 2, 3, 5, 8, 12, 14, 25, 37, 64, 67)


def add_transforms(suite: Suite) -> None:
    draw = partial(suite.draw, dtype=torch.complex128)
    for length in LENGTHS:
        rows = 9 if length == 12 else 1
        suite.add("fft", fft.fft, draw(rows, length))
        suite.add("ifft", fft.ifft, draw(rows, length))
        suite.add("rfft", fft.rfft, suite.draw(rows, length))
        suite.add(
            "irfft",
            lambda x, n: fft.irfft(x, int(n)),
            draw(rows, length // 2 + 1),
            torch.tensor(length),
        )
    for length in (4, 15):
        suite.add("irfft", lambda x, n: fft.irfft(x, int(n)), draw(2, 5), torch.tensor(length))
    suite.add("fft", fft.fft, suite.draw(3, 10, dtype=torch.complex64))
    suite.add("rfft", fft.rfft, suite.draw(3, 22, dtype=torch.float32))
    suite.refuse("rfft", "no samples", suite.draw(2, 0))
    for op in ("irfft", "fft2", "ifft2", "irfft2", "fftn", "ifftn", "irfftn", "hfft"):
        suite.add(op, getattr(fft, op), draw(2, 3, 4))
    for op in ("rfft2", "rfftn", "ihfft", "fftshift", "ifftshift"):
        suite.add(op, getattr(fft, op), suite.draw(2, 3, 5))


def add_frames(suite: Suite) -> None:
    for centered in (False, True):

        def stft(x: Tensor, window: Tensor, hop: Tensor, centered: bool = centered) -> Tensor:
            width = len(window)
            return torch.stft(x, width, int(hop), width, window, centered, return_complex=True).mT

        def istft(x: Tensor, window: Tensor, hop: Tensor, centered: bool = centered) -> Tensor:
            return torch.istft(x.mT, len(window), int(hop), len(window), window, centered)

        for width, hop in [(8, 2), (7, 3), (6, 6)]:
            rest = suite.draw(width, low=0.2), torch.tensor(hop)
            suite.add("stft", stft, suite.draw(2, 21), *rest, centered=centered)
            spectra = suite.draw(2, 4, width // 2 + 1, dtype=torch.complex128)
            suite.add("istft", istft, spectra, *rest, centered=centered)
    suite.refuse(
        "stft", "a hop of 0", suite.draw(2, 21), suite.draw(4), torch.tensor(0), centered=True
    )


def windows(length: Tensor) -> list[Tensor]:
    return [
        getattr(torch, f"{name}_window")(int(length), is_periodic, dtype=torch.float64)
        for name in ("hann", "hamming", "blackman", "bartlett")
        for is_periodic in (True, False)
    ]


def frequencies(length: Tensor) -> list[Tensor]:
    return [each(int(length), 0.25, dtype=torch.float64) for each in (fft.fftfreq, fft.rfftfreq)]


def mel_filters(sizes: Tensor) -> list[Tensor]:
    length, bands = sizes.tolist()
    return [
        torch.tensor(mel_filter_bank(length // 2 + 1, bands, low, high, 16000, norm, scale))
        for low, high, norm, scale in [(0, 8000, "slaney", "slaney"), (60, 7000, None, "htk")]
    ]


def add_cases(suite: Suite) -> None:
    add_transforms(suite)
    add_frames(suite)
    for length in (1, 6, 9):
        suite.add("windows", windows, torch.tensor(length))
        suite.add("frequencies", frequencies, torch.tensor(length))
    suite.add("mel_filters", mel_filters, whole(64, 6))
