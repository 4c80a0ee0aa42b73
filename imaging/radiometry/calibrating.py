"""Linearise, correct vignetting, unmix, and fit the empirical line."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from imaging.progress import Progress, silent
from imaging.radiometry.checks import Panel, check_fit, check_light
from imaging.radiometry.finding import V2, find_panel
from imaging.radiometry.fitting import as_matrix, by_name, lines
from imaging.radiometry.patches import MAX_PATCHES, Patch
from imaging.radiometry.profiles import Profile
from imaging.radiometry.readings import read_patches
from imaging.radiometry.results import Calibration
from imaging.radiometry.sources import Source, open_source
from imaging.radiometry.writing import TOO_BRIGHT, TOO_DARK, Shares, write_reflectance
from trials.errors import InputError

STAGES = ("panel", "reflectance")
NEAREST = {"blue": "green", "cyan": "green", "orange": "red", "red_edge": "red"}
MAX_GREY_RANGE = 0.06
"""A patch whose bands differ by no more is grey, and its other bands are taken to be alike."""
MAX_IMPOSSIBLE, NOTED_SATURATED = 0.02, 0.005


def calibrate(
    raster: Path,
    out: Path,
    *,
    patches: Sequence[Patch] | None = None,
    references: Sequence[Patch] = (),
    profile: Profile | None = None,
    flat: Path | None = None,
    progress: Progress = silent,
) -> Calibration:
    """Write the reflectance of an orthomosaic or of one photo to the GeoTIFF `out`.

    With no `patches`, MAPIR's V2 panel is found by its marker. `references` are further patches,
    whose colours reveal the cross-talk. `flat` is a photo of a plain sheet, for a photo's
    vignetting. A `PanelError` says where the panel was read, and leaves `out` as it was.
    """
    if any(given and out.exists() and out.samefile(given) for given in (raster, flat)):
        raise InputError(f"The reflectance would replace {out.name}. Write it to another file.")
    with open_source(raster, profile, flat) as source:
        if source.calibrated:
            raise InputError(f"{raster.name} is already reflectance. Give the original.")
        placed = patches or find_panel(source, partial(progress, "panel"))
        panel, notes = _checked_panel(source, [*placed, *references])
        result = _result(source, panel, "outlined" if patches else V2)
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".unfinished-", dir=out.parent) as folder:
            draft, done = Path(folder).absolute() / "draft.tif", partial(progress, "reflectance")
            shares = write_reflectance(source, panel.fitted(), draft, result.method, done)
            notes += _check_scene(panel, shares)
            done(1)
            draft.replace(out)
    revealed, bands = panel.fitted().measured.sum(), len(panel.bands)
    if (references or revealed) and revealed < bands * (bands - 1):
        notes.append(
            f"The patches reveal {'only part' if revealed else 'none'} of the cross-talk, and the "
            "camera profile gives the rest. Add references of other colours."
        )
    return replace(result, saturated_share=shares.saturated, notes=(*source.notes, *notes))


def _checked_panel(source: Source, given: list[Patch]) -> tuple[Panel, list[str]]:
    if len(given) > MAX_PATCHES:
        raise InputError(f"There are {len(given)} patches. The limit is {MAX_PATCHES}.")
    name, uses = Counter(patch.name for patch in given).most_common(1)[0]
    if uses > 1 or not name:
        raise InputError(f"Give each patch its own name: “{name}” will not do.")
    patches = tuple(_in_bands(patch, source.bands) for patch in given)
    readings = tuple(read_patches(source, patches))
    panel = Panel(
        source.bands, patches, readings, as_matrix(source.profile.cross_talk, source.bands)
    )
    notes = check_light(panel)
    for band in source.bands:
        if any(band not in patch.reflectance for patch in given):
            notes.append(f"The panel has no {band} reflectance, so its {NEAREST[band]} was used.")
    return panel, notes + check_fit(panel)


def _in_bands(patch: Patch, bands: Sequence[str]) -> Patch:
    given = patch.reflectance
    grey = len(given) > 1 and max(given.values()) - min(given.values()) <= MAX_GREY_RANGE
    values = {}
    for band in bands:
        stand_in = NEAREST.get(band, band) if grey and band not in given else band
        if stand_in not in given:
            raise InputError(
                f"The patch “{patch.name}” has no reflectance for “{band}”. Give one for each of "
                f"the image's bands ({', '.join(bands)}), or name them in the camera profile."
            )
        values[band] = given[stand_in]
    return replace(patch, reflectance=values)


def _result(source: Source, panel: Panel, name: str) -> Calibration:
    fitted, names = panel.fitted(), [patch.name for patch in panel.patches]
    return Calibration(
        name,
        panel.patches,
        source.profile,
        source.curve,
        source.corrected_by,
        "references" if fitted.measured.any() else "profile" if panel.assumed.any() else "none",
        by_name(fitted.cross_talk, panel.bands),
        lines(panel.bands, names, panel.channels, panel.known, panel.used, panel.assumed),
        saturated_share=0,
        notes=(),
    )


def _check_scene(panel: Panel, shares: Shares) -> list[str]:
    """A shadow over the whole panel leaves its line straight, and shows only elsewhere."""
    if shares.too_bright > MAX_IMPOSSIBLE:
        panel.refuse(
            f"The panel is shaded, or lit less than the scene: by it, {shares.too_bright:.0%} of "
            f"the image would have a reflectance above {TOO_BRIGHT}. Lay it in the plants' light."
        )
    notes = []
    if shares.too_dark > MAX_IMPOSSIBLE:
        notes.append(
            f"{shares.too_dark:.0%} of the image is below {TOO_DARK} in some band. The cross-talk "
            "may be too strong for this camera, or the dark patch may shine."
        )
    if shares.saturated > NOTED_SATURATED:
        notes.append(f"{shares.saturated:.1%} of the image is saturated, and its values are wrong.")
    return notes
