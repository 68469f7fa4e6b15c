"""What all networks have in common."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional


class Network(nn.Module):
    """A stem makes tokens, encoders refine them, and a linear head reads their mean."""

    def __init__(self, stem: nn.Module, encoders: list[nn.Module], size: int, classes: int) -> None:
        super().__init__()
        self.stem = stem
        self.encoders = nn.Sequential(*encoders)
        self.head = nn.Linear(size, classes)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and the embedding."""
        embedding = self.encoders(self.stem(features)).mean(dim=1)
        return self.head(embedding), embedding


def equal_kernels(convolutions: Iterable[nn.Module]) -> list[Tensor]:
    """The kernels of parallel convolutions, padded with zeros to the longest."""
    kernels = [convolution.get_parameter("weight") for convolution in convolutions]
    longest = max(kernel.shape[2] for kernel in kernels)
    return [functional.pad(kernel, [(longest - kernel.shape[2]) // 2] * 2) for kernel in kernels]


def as_image(signal: Tensor) -> Tensor:
    """One row, channels last: torch trains several times as fast on that as on a 1-D signal."""
    return signal.unsqueeze(2).contiguous(memory_format=torch.channels_last)


def as_tokens(image: Tensor) -> Tensor:
    return image.permute(0, 2, 3, 1).squeeze(1)
