"""A model folder's records: what a model is, how it was made, and what it has heard."""

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator

from lwagent.values.choices import FrontEnd, LabelBy, NetworkKind, RecipeName, SplitBy

CARD = "model.json"
WEIGHTS = "weights.safetensors"
REPERTOIRE = "repertoire.json"
PLAIN_GRAPH = "fp32.onnx"
CPU_GRAPH = "cpu-int8.onnx"
CUDA_GRAPH = "cuda-fp16.onnx"
TENSORRT_GRAPH = "tensorrt-int8.onnx"
GRAPHS = (PLAIN_GRAPH, CPU_GRAPH, CUDA_GRAPH, TENSORRT_GRAPH)
FILES = (WEIGHTS, REPERTOIRE, *GRAPHS)
"""Those beside the card, which has their checksums."""
INCOMING = ".incoming"
"""Where a new model's files wait, until its card has replaced the old one."""

FORMAT_VERSION = 1
INPUT, LOGITS, EMBEDDING = "input", "logits", "embedding"


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Epoch(_Record):
    loss: float
    accuracy: float
    validation_loss: float
    validation_accuracy: float


class Training(_Record):
    dataset: str
    label_by: LabelBy
    split: SplitBy
    held_out: str
    """The test part, in words."""
    seen: dict[str, float]
    """By the SHA-256 of a recording's samples, the share from its start that shaped the model."""
    marks: str
    """Fingerprints of that signal, with spaces between, by which a piece cut from it is known."""
    refit: bool = False
    """Trained again with the test part. The accuracy is that of the model that held it out."""
    parent: str | None = None
    """The name of the model that it was fine-tuned from."""
    cautions: tuple[str, ...] = ()
    """What makes the accuracy say less than it seems to."""
    recipe: RecipeName
    seed: int
    device: str
    seconds: float
    epochs: tuple[Epoch, ...] = Field(min_length=1)

    @property
    def kept(self) -> Epoch:
        """The one whose weights the model has."""
        return min(self.epochs, key=lambda epoch: epoch.validation_loss)


class ModelCard(_Record):
    format_version: int = FORMAT_VERSION
    network: NetworkKind
    width: PositiveInt
    frontend: FrontEnd
    labels: tuple[str, ...] = Field(min_length=2)
    healthy_labels: tuple[str, ...]
    rate_hz: PositiveFloat
    window: int = Field(ge=16, le=2**20)
    channels: tuple[str, ...] = Field(min_length=1)
    accuracy: dict[str, float]
    """On the held-out windows, by file."""
    exact_shares: dict[str, float] = Field({})
    """By INT8 graph, how much of its first layers stays in floating point to keep that accuracy."""
    temperature: PositiveFloat
    """Divides the logits, so that a probability is as often right as it says."""
    training: Training
    checksums: dict[str, str]

    @model_validator(mode="after")
    def _healthy_labels_are_labels(self) -> "ModelCard":
        if strangers := set(self.healthy_labels) - set(self.labels):
            raise ValueError(f"healthy_labels has {', '.join(strangers)}, which labels lacks")
        return self


class KnownClass(_Record):
    sketches: tuple[tuple[float, ...], ...] = Field(min_length=1)
    limits: tuple[PositiveFloat, ...] = Field(min_length=1)
    """How far from the nearest sketch the mean of 1, 2 and more windows may be."""


class Repertoire(_Record):
    classes: tuple[KnownClass, ...]
    """In the order of the card's labels."""
    drifts: tuple[tuple[float, ...], ...]
    """The directions in which a machine's sound moves by itself, and which count for less."""
