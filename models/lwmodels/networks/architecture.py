"""The few choices from which a network is built, and built again."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from safetensors.torch import load

from lwagent.inference.card import WEIGHTS
from lwagent.inference.folder import ModelFolder
from lwagent.inference.frontends import IMFS, ROW_BINS, spectrum_rows
from lwagent.values.choices import FrontEnd, NetworkKind
from lwagent.values.signal import Samples
from lwmodels.networks.lwconvformer import LWConvFormer
from lwmodels.networks.mscnn_lca import MscnnLca
from lwmodels.networks.network import Network
from lwmodels.networks.stems import PoolingStem, SpectraStem


@dataclass(frozen=True)
class Architecture:
    kind: NetworkKind
    frontend: FrontEnd
    width: int
    channels: int
    window: int
    classes: int

    def build(self, dropout: float = 0.0) -> Network:
        signals = self.channels * (IMFS if self.frontend is FrontEnd.EMD else 1)
        if self.kind is NetworkKind.MSCNN_LCA:
            return MscnnLca(signals, self.width, self.classes, dropout)
        stem = (
            SpectraStem(spectrum_rows(self.window), signals * ROW_BINS, self.width)
            if self.frontend is FrontEnd.SPECTRA
            else PoolingStem(signals, self.width)
        )
        return LWConvFormer(stem, self.width, self.classes, dropout)


def load_network(folder: ModelFolder) -> Network:
    card = folder.card
    sizes = card.width, len(card.channels), card.window, len(card.labels)
    network = Architecture(card.network, card.frontend, *sizes).build()
    network.load_state_dict(load(folder.files[WEIGHTS]))
    return network.eval()


def eager_call(folder: ModelFolder, prepared: Samples) -> Callable[[], object]:
    """The trained network in torch, on one thread, for timing."""
    torch.set_num_threads(1)
    return partial(torch.inference_mode()(load_network(folder)), torch.from_numpy(prepared))
