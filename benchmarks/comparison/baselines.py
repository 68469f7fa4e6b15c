"""Two well-known networks to hold the papers' against."""

from torch import Tensor, nn

from lwagent.inference.frontends import spectrum_rows
from lwmodels.networks.architecture import Architecture
from lwmodels.networks.network import Network

RESNET_SIZES = (64, 128, 256, 512)
PERCEPTRON_SIZE = 256


def _normed(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Module:
    convolution = nn.Conv1d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm1d(outputs))


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.main = nn.Sequential(
            _normed(inputs, outputs, 3, stride), nn.ReLU(), _normed(outputs, outputs, 3, 1)
        )
        self.shortcut = _normed(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, signal: Tensor) -> Tensor:
        return (self.main(signal) + self.shortcut(signal)).relu()


class _AsTokens(nn.Module):
    def forward(self, signal: Tensor) -> Tensor:
        return signal.transpose(1, 2)


class _SpectrumAsToken(nn.Module):
    """The `spectra` front end's whole spectrum as one token, without the spectrogram."""

    def __init__(self, rows: int, size: int) -> None:
        super().__init__()
        self.rows, self.norm = rows, nn.BatchNorm1d(size)

    def forward(self, rows: Tensor) -> Tensor:
        return self.norm(rows[:, : self.rows].flatten(1))[:, None]


def resnet18(shape: Architecture, dropout: float) -> Network:
    size = RESNET_SIZES[0]
    stem = nn.Sequential(_normed(shape.channels, size, 7, 2), nn.ReLU(), nn.MaxPool1d(3, 2, 1))
    blocks = []
    for outputs in RESNET_SIZES:
        blocks += [_Residual(size, outputs), _Residual(outputs, outputs)]
        size = outputs
    return Network(stem, [*blocks, _AsTokens()], size, shape.classes)


def perceptron(shape: Architecture, dropout: float) -> Network:
    lines = shape.window // 2
    stem = _SpectrumAsToken(spectrum_rows(shape.window), lines * shape.channels)
    hidden = [nn.Linear(lines * shape.channels, PERCEPTRON_SIZE), nn.ReLU()]
    return Network(stem, hidden, PERCEPTRON_SIZE, shape.classes)
