"""Which kernels the DSMC gates favour. The ONNX graphs don't tell, so this runs torch."""

import numpy as np
import torch
from torch import Tensor

from lwagent.inference.folder import ModelFolder
from lwagent.values.signal import Samples
from lwmodels.corpus import Classes
from lwmodels.fitting import logits_of
from lwmodels.networks.architecture import load_network
from lwmodels.networks.lwconvformer import DynamicSeparableConvolution


def gates_by_class(folder: ModelFolder, prepared: Samples, classes: Classes) -> dict[int, Samples]:
    """The mean weights of each class, as stages by kernels. Empty for a network without DSMC."""
    network = load_network(folder)
    batches: dict[DynamicSeparableConvolution, list[Tensor]] = {
        module: [] for module in network.modules() if type(module) is DynamicSeparableConvolution
    }
    if not batches:
        return {}

    def note(stage: DynamicSeparableConvolution, inputs: tuple[Tensor]) -> None:
        batches[stage].append(stage.gates(stage.projection(*inputs)))

    for stage in batches:
        stage.register_forward_pre_hook(note)
    logits_of(network, prepared)
    weights = np.stack([torch.cat(stage).numpy() for stage in batches.values()], axis=1)
    return {int(index): weights[classes == index].mean(axis=0) for index in np.unique(classes)}
