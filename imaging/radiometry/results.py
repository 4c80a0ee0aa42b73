"""What a calibration found, as it is stored and reported."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from imaging.cameras.tones import Curve
from imaging.radiometry.patches import Patch
from imaging.radiometry.profiles import CrossTalk, Profile


@dataclass(frozen=True)
class Point:
    """One patch in one band: a point of the chart, with `signal` as x and `known` as y."""

    patch: str
    signal: float
    """Linear and unmixed. 1 is saturation, where the file has one."""
    known: float
    fitted: float
    used: bool
    """False for a saturated patch."""
    loo_error: float | None
    """What a fit without this patch makes of it, less `known`. None with too few patches."""
    loo_percent: float | None
    """The size of that error, in per cent of `known`."""


@dataclass(frozen=True)
class Line:
    """reflectance = gain × signal + offset"""

    band: str
    gain: float
    offset: float
    points: tuple[Point, ...]
    loo_mae: float | None
    loo_mape: float | None
    """In per cent."""


@dataclass(frozen=True)
class Calibration:
    panel: str
    """Such as "MAPIR V2", or "outlined"."""
    patches: tuple[Patch, ...]
    profile: Profile
    curve: Curve
    """The one that was undone."""
    vignetting: Literal["flat photo", "profile", "none"]
    unmixing: Literal["references", "profile", "none"]
    cross_talk: CrossTalk
    """As applied."""
    lines: tuple[Line, ...]
    """One for each band of the reflectance raster, in order."""
    saturated_share: float
    """Of the raster's pixels that have a value."""
    notes: tuple[str, ...]

    @property
    def bands(self) -> tuple[str, ...]:
        return tuple(line.band for line in self.lines)

    @property
    def loo_mae(self) -> float | None:
        errors = [line.loo_mae for line in self.lines if line.loo_mae is not None]
        return sum(errors) / len(errors) if errors else None

    @property
    def method(self) -> str:
        """For a report."""
        count = sum(point.used for point in self.lines[0].points)
        unmixed = {
            "references": "Bands were unmixed with cross-talk fitted to coloured references.",
            "profile": f"Bands were unmixed with the camera profile “{self.profile.name}”.",
            "none": "Bands were not unmixed.",
        }[self.unmixing]
        error = "not known" if self.loo_mae is None else f"{self.loo_mae:.3f}"
        return (
            f"Reflectance is from an empirical line per band, through {count} "
            f"patch{'es' * (count > 1)} ({self.panel}). {unmixed} "
            f"The leave-one-out mean absolute error is {error}."
        )

    def as_json(self) -> dict[str, Any]:
        lines = [asdict(own) | {"points": list(map(asdict, own.points))} for own in self.lines]
        return asdict(self) | {
            "patches": [patch.as_json() for patch in self.patches],
            "profile": self.profile.as_json(),
            "lines": lines,
            "notes": list(self.notes),
            "bands": list(self.bands),
            "loo_mae": self.loo_mae,
            "method": self.method,
        }
