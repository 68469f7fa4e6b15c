"""How each network is trained: our way, or its paper's."""

import math
from dataclasses import dataclass, replace

from lwagent.values.choices import FrontEnd, NetworkKind, RecipeName, Schedule
from lwagent.values.errors import InputError

EXPONENTIAL_DECAY = 0.95
STEP_DECAY, STEP_PHASES = 0.1, 3


@dataclass(frozen=True)
class Recipe:
    name: RecipeName
    frontend: FrontEnd
    epochs: int
    batch: int
    learning_rate: float
    schedule: Schedule
    weight_decay: float
    dropout: float
    shares: tuple[float, float]
    """Of each recording, for training and for validation."""
    steps: int = 0
    """Batches of freshly drawn, augmented windows in an epoch. 0 trains on fixed windows."""
    swapped_spectra: float = 0.0
    """The share of the remounted windows that get another's spectrum."""
    overlap: float = 0.0
    """Of fixed windows."""
    warm_up: float = 0.0
    """The share of the training over which the learning rate first rises."""
    gradient_limit: float = math.inf
    validation_noise: tuple[float, ...] = (0.0,)

    def rate_at(self, done: float) -> float:
        """The learning rate when this share of the training is done."""
        match self.schedule:
            case Schedule.CONSTANT:
                factor = 1.0
            case Schedule.EXPONENTIAL:
                factor = EXPONENTIAL_DECAY ** int(done * self.epochs)
            case Schedule.STEP:
                factor = STEP_DECAY ** int(done * STEP_PHASES)
            case Schedule.COSINE:
                factor = (1 + math.cos(math.pi * done)) / 2
        rise = min(1.0, done / self.warm_up) if self.warm_up else 1.0
        return self.learning_rate * factor * rise


PAPERS = {
    NetworkKind.LWCONVFORMER: Recipe(
        RecipeName.PAPER,
        FrontEnd.POOLING,
        epochs=100,
        batch=32,
        learning_rate=1e-3,
        schedule=Schedule.CONSTANT,
        weight_decay=0.01,
        dropout=0.1,
        shares=(0.7, 0.1),
    ),
    NetworkKind.MSCNN_LCA: Recipe(
        RecipeName.PAPER,
        FrontEnd.EMD,
        epochs=80,
        batch=32,
        learning_rate=1e-3,
        schedule=Schedule.EXPONENTIAL,
        weight_decay=0.01,
        dropout=0.2,
        shares=(0.7, 0.2),
        overlap=0.5,
    ),
}
# Fresh windows never repeat, so there is nothing for dropout to prevent.
DEFAULT = Recipe(
    RecipeName.DEFAULT,
    FrontEnd.SPECTRA,
    epochs=20,
    batch=128,
    learning_rate=3e-3,
    schedule=Schedule.COSINE,
    weight_decay=0.05,
    dropout=0.0,
    shares=(0.7, 0.1),
    steps=100,
    swapped_spectra=0.5,
    warm_up=0.05,
    gradient_limit=1.0,
    validation_noise=(0.0, 0.2, 0.4),
)


def recipe_for(name: RecipeName, network: NetworkKind, frontend: FrontEnd | None) -> Recipe:
    if network is NetworkKind.MSCNN_LCA and frontend is FrontEnd.SPECTRA:
        raise InputError("mscnn-lca reads waveforms. Use --frontend emd or pooling.")
    if name is RecipeName.PAPER:
        return replace(PAPERS[network], frontend=frontend or PAPERS[network].frontend)
    frontend = frontend or (FrontEnd.EMD if network is NetworkKind.MSCNN_LCA else DEFAULT.frontend)
    if frontend is DEFAULT.frontend:
        return DEFAULT
    # A waveform is 5 to 10 times the work, so it gets fewer windows, in smaller steps.
    steps = 80 if network is NetworkKind.MSCNN_LCA else 200
    return replace(
        DEFAULT, frontend=frontend, batch=32, steps=steps, swapped_spectra=0, learning_rate=2e-3
    )
