"""Photos whose places are known, and the tie points that hold them together."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from imaging.cameras.frames import Frame
from imaging.photogrammetry.lens import Lens
from imaging.pixels import Array


@dataclass(frozen=True)
class Sightings:
    """A row for each time that a point was seen in a photo."""

    photo: Array
    point: Array
    pixels: Array

    def __len__(self) -> int:
        return len(self.photo)

    def __getitem__(self, rows: Array) -> "Sightings":
        return Sightings(self.photo[rows], self.point[rows], self.pixels[rows])

    def rows_by_photo(self) -> list[Array]:
        return np.split(
            np.argsort(self.photo, kind="stable"), np.bincount(self.photo).cumsum()[:-1]
        )

    def of_shared_points(self) -> "Sightings":
        return self[np.bincount(self.point)[self.point] > 1]


@dataclass(frozen=True)
class Block:
    """Coordinates are metres from `origin`, with z up, so that they are small on any map."""

    frames: tuple[Frame, ...]
    lens: Lens
    rotations: Array
    """For each frame, from the world's axes to the camera's."""
    centres: Array
    points: Array
    sightings: Sightings
    origin: tuple[float, float, float] = (0, 0, 0)
    crs: str | None = None
    """None for local coordinates."""

    @cached_property
    def height_m(self) -> float:
        """The cameras' usual distance from what they see."""
        return float(np.median(self.in_cameras()[:, 2]))

    @property
    def gsd_m(self) -> float:
        return self.height_m / self.lens.focal_px

    def project(self, photo: int, points: Array) -> Array:
        return self.lens.pixels((points - self.centres[photo]) @ self.rotations[photo].T)

    def in_cameras(self) -> Array:
        """Each sighting's point, in the axes of its camera."""
        photo, point = self.sightings.photo, self.sightings.point
        offsets = self.points[point] - self.centres[photo]
        return np.asarray(np.einsum("nij,nj->ni", self.rotations[photo], offsets))

    def errors_px(self) -> Array:
        """For each sighting. Infinite where its point is unplaced or behind the camera."""
        rays = self.in_cameras()
        errors = np.linalg.norm(self.lens.pixels(rays) - self.sightings.pixels, axis=1)
        return np.where(rays[:, 2] > 0, errors, np.inf)

    def part(self, seen: Sightings) -> tuple["Block", Array, Array]:
        """Only what these sightings involve, and the numbers that its photos and points had."""
        photos, photo = np.unique(seen.photo, return_inverse=True)
        points, point = np.unique(seen.point, return_inverse=True)
        kept = replace(
            self,
            frames=tuple(self.frames[n] for n in photos),
            rotations=self.rotations[photos],
            centres=self.centres[photos],
            points=self.points[points],
            sightings=Sightings(photo, point, seen.pixels),
        )
        return kept, photos, points
