"""What can be set about a training run, and the named presets. The web process may import this."""

import re
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any

from trials.crops import canonical
from trials.errors import InputError

PRETRAINED = "mobilenetv4_conv_small.e2400_r224_in1k"
BACKBONES = (
    PRETRAINED,
    "mobilenetv3_large_100.ra_in1k",
    "efficientnet_b0.ra_in1k",
    "tf_efficientnetv2_b2.in1k",
    "resnet18.a1_in1k",
    "resnet50.a1_in1k",
)
"""Those that pages offer. Any of timm's with features at strides 4 to 32 will do."""
TIMM_NAME = re.compile(r"\w+(\.[\w-]+)?", re.ASCII)


def setting(default: Any, text: str, **limits: Any) -> Any:
    """`limits` are a `range`, with or without a `step`, or `choices`."""
    return field(default=default, metadata={"help": text, **limits})


def _check(about: Field[Any], value: Any) -> None:
    limits = about.metadata
    if "choices" in limits and value not in limits["choices"]:
        raise InputError(f"{about.name} must be {' or '.join(limits['choices'])}.")
    if "range" in limits and not limits["range"][0] <= value <= limits["range"][1]:
        raise InputError("{} must be from {:g} to {:g}.".format(about.name, *limits["range"]))
    if "step" in limits and value % limits["step"]:
        raise InputError(f"{about.name} must be a multiple of {limits['step']}.")


@dataclass(frozen=True, kw_only=True)
class Settings:
    backbone: str = setting(PRETRAINED, "The name of a pretrained timm model.")
    optimiser: str = setting("adamw", "How gradients become steps.", choices=("adamw", "sgd"))
    rate: float = setting(2e-3, "The highest learning rate.", range=(1e-6, 1))
    start_rate: float = setting(1e-3, "The same, when going on from a model.", range=(1e-6, 1))
    momentum: float = setting(0.9, "SGD's momentum, or AdamW's first beta.", range=(0, 0.99))
    weight_decay: float = setting(0.03, "The weight decay.", range=(0, 1))
    batch: int = setting(32, "Images in a step.", range=(2, 512))
    epochs: int = setting(0, "Passes over the data; 0 fills the time.", range=(0, 10_000))

    def __post_init__(self) -> None:
        for about in fields(self):
            _check(about, getattr(self, about.name))
        if not TIMM_NAME.fullmatch(self.backbone):
            raise InputError(f"backbone must be the name of a timm model, such as {PRETRAINED}.")


@dataclass(frozen=True, kw_only=True)
class DetectorSettings(Settings):
    rate: float = setting(1.5e-3, "The highest learning rate.", range=(1e-6, 1))
    batch: int = setting(12, "Tiles in a step.", range=(2, 512))
    species: tuple[str, ...] = setting((), "The classes to learn; others are weeds. Empty is all.")
    tile_px: int = setting(320, "The side of a tile.", range=(64, 2048), step=32)
    stride_px: int = setting(0, "From tile to tile; 0 places them at random.", range=(0, 2048))
    colour: float = setting(1.0, "The strength of changes of colour.", range=(0, 3))
    zoom: float = setting(0.18, "The spread of changes of scale.", range=(0, 0.6))
    box_gain: float = setting(5.0, "The weight of the boxes' loss.", range=(0.5, 20))
    class_gain: float = setting(1.0, "The weight of the classes' loss.", range=(0.1, 10))
    rounds: int = setting(0, "The most rounds of hyperparameter evolution.", range=(0, 1000))
    evolution_share: float = setting(0.3, "Evolution's share of the time.", range=(0.05, 0.8))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.stride_px and not self.tile_px / 8 <= self.stride_px <= self.tile_px:
            raise InputError("stride_px must be 0, or from an eighth of tile_px to all of it.")


@dataclass(frozen=True, kw_only=True)
class DamageSettings(Settings):
    view_px: int = setting(160, "The side of a plant's view.", range=(64, 512), step=32)
    max_damage: float = setting(100.0, "Plants scored higher are left out.", range=(5, 100))
    per_grade: int = setting(0, "Rarer grades are oversampled to this many.", range=(0, 100_000))
    grade_step: int = setting(5, "The width of a grade, in points.", range=(1, 50))
    augmentation: str = setting("light", "The random changes.", choices=("light", "paper"))
    background_free: float = setting(0.0, "The share of views with no background.", range=(0, 1))
    views: int = setting(1, "The views averaged when scoring a plant.", range=(1, 10))


PRESETS: dict[str, dict[str, Settings]] = {
    "detector": {
        "default": DetectorSettings(),
        "paper": DetectorSettings(tile_px=2048, stride_px=1024, batch=2, epochs=200, rounds=100),
    },
    "damage": {
        "default": DamageSettings(),
        "paper": DamageSettings(
            backbone="tf_efficientnetv2_b2.in1k",
            optimiser="sgd",
            rate=1e-3,
            weight_decay=0.0,
            view_px=224,
            max_damage=60.0,
            per_grade=400,
            augmentation="paper",
            background_free=0.5,
            views=10,
        ),
    },
}


def settings_for(
    kind: str, preset: str = "default", changes: Mapping[str, Any] | None = None
) -> Settings:
    """A preset with changes, whose values are as in JSON or as typed."""
    if kind not in PRESETS:
        raise InputError(f"The kind of model must be {' or '.join(PRESETS)}.")
    if preset not in PRESETS[kind]:
        raise InputError(f"The preset must be {' or '.join(PRESETS[kind])}.")
    settings, read = PRESETS[kind][preset], {}
    known = {about.name: about for about in fields(settings)}
    for name, value in (changes or {}).items():
        if name not in known:
            raise InputError(f"A {kind} model has no setting '{name}'. It has {', '.join(known)}.")
        read[name] = _read(known[name], value)
    return replace(settings, **read)


def _read(about: Field[Any], value: Any) -> Any:
    kind: Any = type(about.default)
    if kind is tuple:
        names = value.split(",") if isinstance(value, str) else value
        if not isinstance(names, list | tuple) or not all(isinstance(n, str) for n in names):
            raise InputError(f"{about.name} must be a list of names.")
        return tuple(dict.fromkeys(canonical(name) for name in names if name.strip()))
    try:
        return kind(str(value).strip())
    except ValueError:
        wanted = "a whole number" if kind is int else "a number"
        raise InputError(f"{about.name} must be {wanted}.") from None
