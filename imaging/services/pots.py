"""Measure pots and store their pictures, for the job and for a reviewer's strokes alike."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from imaging.models import Measurement, MeasurementSet
from imaging.selectors.measured import Strokes, lessons, lessons_hash
from imaging.selectors.surveys import layers_of
from imaging.services.photos import decoding
from trials.errors import InputError
from trials.scratch import local_path
from trials.services.files import Stored, intact

if TYPE_CHECKING:
    from imaging.vegetation.pictures import Picture
    from imaging.vegetation.predictors import Measurement as Found

HEIGHT = "height_mean"


@dataclass(frozen=True)
class Taken:
    """A measurement that is not saved yet, with its pictures already in storage."""

    measurement: Measurement
    columns: list[str]
    files: dict[str, Stored]

    def row(self) -> Measurement:
        """Call within `changing`."""
        for field, file in self.files.items():
            setattr(self.measurement, field, file.asset())
        return self.measurement


class Gauge:
    """Fills in pots that have a unit, strokes, and a ring or a photo, as their set says."""

    def __init__(self, among: MeasurementSet, all_strokes: Sequence[Strokes]) -> None:
        """The set need not be saved yet. `all_strokes` are each of its pots', in field order."""
        self.among, self.lessons = among, lessons(all_strokes)
        self.taught = lessons_hash(all_strokes)
        self.pictures: dict[str, tuple[list[float], dict[str, Stored]]] = {}
        if result := among.reconstruction:
            layers = {name: product.asset for name, product in layers_of(result).items()}
            reflectance = among.calibration and among.calibration.raster
            self.raster = local_path(reflectance or layers["orthomosaic"])
            wanted = "heights" in layers and (HEIGHT in among.columns or not among.pk)
            self.dsm = local_path(layers["heights"]) if wanted else None

    def take_all(self, pots: Sequence[Measurement], tell: Callable[[float], None]) -> list[Taken]:
        if not self.among.reconstruction:
            taken = []
            for number, pot in enumerate(pots):
                tell(number / len(pots))
                taken.append(self.take(pot))
            return taken
        # Only all pots together show whether the surface model fits the orthomosaic.
        together = self._on_raster(pots, [], progress=lambda _, share: tell(share))
        if HEIGHT not in together[0].predictors:
            self.dsm = None
        # A pot's own strokes must not spill over into its neighbour.
        return [
            self._filled(pot, self._on_raster([pot], pot.strokes)[0] if pot.strokes else found)
            for pot, found in zip(pots, together, strict=True)
        ]

    def take(self, pot: Measurement) -> Taken:
        found = self._in_photo(pot) if pot.capture else self._on_raster([pot], pot.strokes)[0]
        return self._filled(pot, found)

    def _filled(self, pot: Measurement, found: "Found") -> Taken:
        pot.taught, pot.missing_reason = self.taught, found.reason
        pot.notes = [*pot.notes, *found.notes]
        pot.predictors = {} if found.reason else found.predictors
        pot.bounds, files = self.pictures.get(found.name, (None, {}))
        return Taken(pot, list(found.predictors), files)

    def _on_raster(self, pots: Sequence[Measurement], own: Strokes, **more: Any) -> list["Found"]:
        from imaging.vegetation.measuring import measure
        from imaging.vegetation.outlines import Outline

        outlines = [Outline.of(pot.unit.label, pot.ring) for pot in pots]
        options = self._options(own) | {"bands": self.among.job.parameters.get("bands")} | more
        return measure(self.raster, outlines, dsm=self.dsm, **options)

    def _in_photo(self, pot: Measurement) -> "Found":
        from imaging.cameras.frames import is_colour_photo
        from imaging.cameras.photos import decode_photo
        from imaging.vegetation.measuring import measure_photo

        assert pot.capture
        if (data := intact(pot.capture.asset)) is None:
            raise InputError(f"Lost or damaged in storage: {pot.capture}. Upload it again.")
        with decoding:
            if not is_colour_photo(data, str(pot.capture)):
                raise InputError(
                    f"The photo of {pot.unit.label} is from a multispectral camera. Use ordinary "
                    "colour photos here, or add the camera's photos as a survey."
                )
            pixels = decode_photo(data, str(pot.capture))
            return measure_photo(pixels, pot.unit.label, **self._options(pot.strokes))

    def _options(self, own: Strokes) -> dict[str, Any]:
        from imaging.vegetation.strokes import Stroke

        given = [*(stroke for stroke in self.lessons if stroke not in own), *own]
        strokes = [Stroke.from_json(stroke) for stroke in given]
        return {"method": self.among.mask, "strokes": strokes, "shown": self._keep}

    def _keep(self, name: str, picture: "Picture") -> None:
        files = {}
        for field, data in {"picture": picture.jpeg(), "overlay": picture.overlay_jpeg()}.items():
            files[field] = Stored(self.among.trial, hashlib.sha256(data).hexdigest(), len(data))
            default_storage.save(files[field].name, ContentFile(data))
        self.pictures[name] = list(picture.bounds), files
