"""The forms of datasets, training and uploads."""

from collections.abc import Iterable
from dataclasses import Field, asdict, fields
from typing import Any

from django import forms

from frontend.forms import Form, NumberField
from frontend.widgets import ManyTicks
from models_ml.models import ModelVersion
from models_ml.training.settings import BACKBONES, PRESETS
from trials import eppo
from trials.models import Trial

PRESET_NAMES = {
    "default": "Standard: quick on a processor",
    "paper": "The paper's: slow without a GPU",
}


def trials_field(trials: Iterable[Trial], **options: Any) -> forms.Field:
    choices = [(trial.pk, f"{trial.title} ({trial.crop})") for trial in trials]
    return forms.TypedMultipleChoiceField(choices=choices, coerce=int, widget=ManyTicks, **options)


def radios(choices: dict[str, str], **options: Any) -> forms.Field:
    first = next(iter(choices))
    return forms.ChoiceField(choices=choices, initial=first, widget=forms.RadioSelect, **options)


class DatasetForm(Form):
    def __init__(self, *args: Any, trials: Iterable[Trial], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        kinds = {
            "detector": "A detector: the boxes of accepted photos",
            "damage": "A damage model: the plants that people have scored",
        }
        splits = {
            "plot": "A fifth of the plots: tests new plots of these trials",
            "trial": "Whole trials: tests a new site or season",
        }
        self.fields = {
            "name": forms.CharField(max_length=100),
            "kind": radios(kinds, label="For"),
            "trials": trials_field(
                trials, help_text="Only those who see the treatments of all of them will see it."
            ),
            "with_bulk": forms.BooleanField(
                label="Include photos that were accepted in bulk",
                help_text="It may be that nobody looked at their boxes.",
                required=False,
            ),
            "split_by": radios(splits, label="Hold out"),
            "held_out": trials_field(
                trials, label="Held-out trials", required=False, help_text="None draws a fifth."
            ),
        }
        self.fields["with_bulk"].widget.attrs["data-shown-when"] = "kind=detector"
        self.fields["held_out"].widget.attrs["data-shown-when"] = "split_by=trial"

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        return given if given.get("split_by") == "trial" else given | {"held_out": []}


class UploadForm(Form):
    def __init__(self, *args: Any, trials: Iterable[Trial], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields = {
            "file": forms.FileField(label="ZIP file", widget=forms.FileInput({"accept": ".zip"})),
            "name": forms.CharField(
                max_length=100, required=False, help_text="Or the file's name."
            ),
            "trials": trials_field(
                trials,
                label="Belongs to",
                required=False,
                help_text="It is open to those who see the treatments of all the trials that you "
                "tick. With none, it is yours alone.",
            ),
        }

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        return given | {"file_name": given["file"].name} if "file" in given else given


class DatasetUploadForm(UploadForm):
    suggestions = {"crops": eppo.suggestions("crop")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["crops"] = forms.CharField(
            label="Crop, for damage",
            max_length=500,
            required=False,
            widget=forms.TextInput({"list": "crops", "autocomplete": "off"}),
            help_text="Its EPPO code, or several with commas. The model will score these only.",
        )
        self.order_fields(["file", "name", "crops"])

    def clean_crops(self) -> list[str]:
        return [crop for crop in self.cleaned_data["crops"].split(",") if crop.strip()]


class TrainingForm(Form):
    """A blank setting is the preset's."""

    name = forms.CharField(label="Name of the version", max_length=100)
    preset = radios(PRESET_NAMES)
    start = forms.TypedChoiceField(
        label="Start from",
        coerce=int,
        empty_value=None,
        required=False,
        help_text="Going on from a version needs far less time and data, and keeps its backbone.",
    )
    minutes = NumberField(
        label="Time budget, in minutes", initial=15, help_text="The schedule is fitted to it."
    )
    seed = forms.IntegerField(min_value=0, max_value=2**31, initial=0)

    def __init__(
        self, *args: Any, kind: str, versions: Iterable[ModelVersion], **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.presets = {name: _as_typed(asdict(each)) for name, each in PRESETS[kind].items()}
        starts = [(each.pk, str(each)) for each in versions if "model.safetensors" in each.files]
        fresh = "", "A pretrained backbone, which the worker downloads"
        self.fields["start"].choices = [*starts, fresh]  # type: ignore[attr-defined]
        for about in fields(PRESETS[kind]["default"]):
            self.fields[about.name] = _setting(about, self.presets["default"][about.name])

    def main(self) -> list[forms.BoundField]:
        return [self[name] for name in ("name", "preset", "start", "minutes")]

    def settings(self) -> list[forms.BoundField]:
        return [self[name] for name in (*self.presets["default"], "seed")]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        typed = {name: given.pop(name, "") for name in self.presets["default"]}
        changes = {n: v if n == "species" else v.replace(",", ".") for n, v in typed.items() if v}
        if given.get("start"):
            changes["backbone"] = self.presets["default"]["backbone"]
        return given | {"settings": changes}


def _as_typed(settings: dict[str, Any]) -> dict[str, str]:
    return {name: ", ".join(v) if type(v) is tuple else str(v) for name, v in settings.items()}


def _setting(about: Field[Any], initial: str) -> forms.Field:
    options = {"help_text": about.metadata["help"], "required": False, "initial": initial}
    if choices := BACKBONES if about.name == "backbone" else about.metadata.get("choices"):
        return forms.ChoiceField(choices=[(each, each) for each in choices], **options)
    return forms.CharField(max_length=500, **options)
