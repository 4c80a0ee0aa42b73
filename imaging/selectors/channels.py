"""What an orthomosaic's channels hold, which an imported file may not say. This only reads."""

from typing import Any

from imaging.models import Calibration, Reconstruction
from imaging.selectors.surveys import CALIBRATING, MEASURING, report_of
from trials.models import Job


def channels_of(result: Reconstruction) -> list[str]:
    """As the file calls them."""
    return list((report_of(result)["products"]["orthomosaic"] or {}).get("bands", []))


def usual_bands(result: Reconstruction) -> list[str]:
    """What the trial's last job took an import's channels to hold, so that its dates are alike."""
    channels = channels_of(result)
    if result.source != Reconstruction.Source.IMPORT:
        return channels
    jobs = Job.objects.filter(trial=result.trial_id, kind__in=(CALIBRATING, MEASURING))
    last = jobs.filter(parameters__channels=channels).values_list("parameters__bands").last()
    return last[0] if last and last[0] else channels


def naming_bands(result: Reconstruction, typed: str = "") -> dict[str, Any]:
    """For a job's parameters. `bands` is None where the file's own names hold."""
    from imaging.vegetation.views import band_names

    channels = channels_of(result)
    names = [name.strip() for name in typed.lower().split(",")] if typed else usual_bands(result)
    bands = None if names == channels else band_names(names, len(channels))
    return {"channels": channels, "bands": bands}


def usual_profile(result: Reconstruction, named: dict[str, Any]) -> dict[str, Any] | None:
    """The trial's last camera profile for these bands, else their preset, else the file's."""
    from imaging.radiometry import default_profile

    same = {f"job__parameters__{key}": value for key, value in named.items()}
    earlier = Calibration.objects.filter(trial=result.trial_id, refusal="", **same)
    profile: dict[str, Any] | None = earlier.values_list(
        "job__parameters__profile", flat=True
    ).last()
    if profile or not (bands := named["bands"]):
        return profile
    return default_profile(bands).as_json() | {"bands": bands}
