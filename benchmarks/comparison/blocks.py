"""The blocks that the papers' ablations put in place of their own. Tokens in, tokens out."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lwmodels.networks.lwconvformer import KERNELS
from lwmodels.networks.mscnn_lca import HEADS


class PlainMultiScale(nn.Module):
    """Equations 1 and 2 of the LWConvFormer paper: full convolutions, joined, with no gate."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Conv1d(inputs, outputs // len(KERNELS), size, 2, size // 2, bias=False)
            for size in KERNELS
        )
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, tokens: Tensor) -> Tensor:
        scales = torch.cat([branch(tokens.transpose(1, 2)) for branch in self.branches], dim=1)
        return functional.gelu(self.norm(scales)).transpose(1, 2)


class MultiHeadAttention(nn.Module):
    """Equations 5 to 7 of the LWConvFormer paper."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.inputs = nn.Linear(size, 3 * size)
        self.output = nn.Linear(size, size)

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.inputs(tokens).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        weights = (query @ key.transpose(2, 3) / query.shape[3] ** 0.5).softmax(dim=3)
        return self.output((weights @ value).transpose(1, 2).flatten(2))


class BlockAttention(nn.Module):
    """CBAM: a gate on the channels, then one on time."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.channel = nn.Sequential(
            nn.Linear(size, size // 16), nn.ReLU(), nn.Linear(size // 16, size)
        )
        self.time = nn.Conv1d(2, 1, 7, padding=3)

    def forward(self, tokens: Tensor) -> Tensor:
        scores = self.channel(tokens.mean(dim=1)) + self.channel(tokens.amax(dim=1))
        tokens = tokens * scores.sigmoid()[:, None]
        summary = torch.stack([tokens.mean(dim=2), tokens.amax(dim=2)], dim=1)
        return tokens * self.time(summary).sigmoid().transpose(1, 2)


class BiLstm(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(size, size // 2, batch_first=True, bidirectional=True)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.lstm(tokens)[0]


class LearnedStem(nn.Module):
    """One long convolution in place of the paper's pooling and short one."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(channels, width, 63, stride=4, padding=31, bias=False)
        self.norm = nn.BatchNorm1d(width)

    def forward(self, signal: Tensor) -> Tensor:
        return functional.gelu(self.norm(self.convolution(signal - 0.5))).transpose(1, 2)
