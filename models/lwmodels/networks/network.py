"""What all networks have in common."""

from torch import Tensor, nn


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
