"""A result's outlines as they are stored, and proposals for them. Nothing here writes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypedDict

from django.db.models import QuerySet

from imaging.models import Reconstruction
from imaging.selectors.measured import hash_of
from imaging.selectors.surveys import measurable, report_of
from trials.errors import InputError
from trials.scratch import local_path

if TYPE_CHECKING:
    from imaging.vegetation.outlines import Outline


class Pot(TypedDict):
    plot: str | None
    name: str
    ring: list[list[float]]


@dataclass(frozen=True)
class Proposal:
    outlines: list[Pot]
    note: str = ""


def pots_of(result: Reconstruction) -> list[Pot]:
    """In field order, those without a plot last."""
    regions = result.regions.order_by("unit__row", "unit__column", "id")
    rows = regions.values_list("unit__label", "name", "ring")
    return [Pot(plot=plot, name=name, ring=ring) for plot, name, ring in rows]


def version_of(pots: Sequence[Pot]) -> str:
    return hash_of(sorted(hash_of(pot) for pot in pots))[:16]


def shapes_of(pots: Sequence[Pot]) -> list["Outline"]:
    """Checked, and each named so that a message can point to it."""
    from imaging.vegetation.outlines import Outline

    return [
        Outline.of(pot["plot"] or pot["name"] or f"number {number}", pot["ring"])
        for number, pot in enumerate(pots, 1)
    ]


def pot_of(outline: "Outline", plot: str | None, name: str = "") -> Pot:
    return Pot(plot=plot, name=name, ring=outline.xy.tolist())


def geojson_of(result: Reconstruction) -> dict[str, Any]:
    from imaging.vegetation.outlines import as_geojson

    crs = (report_of(result)["products"]["orthomosaic"] or {}).get("crs")
    return as_geojson(shapes_of(pots_of(result)), crs)


def sources_for(result: Reconstruction) -> list[Reconstruction]:
    """Each survey's latest other result that has outlines: its own first, then by nearness."""
    others: QuerySet[Reconstruction] = (
        Reconstruction.objects.filter(trial=result.trial_id, regions__isnull=False)
        .exclude(pk=result.pk)
        .select_related("survey")
        .defer("inputs")
    )
    own = result.survey
    return sorted(
        others.order_by("survey_id", "-id").distinct("survey_id"),
        key=lambda other: (
            other.survey != own,
            other.survey.name != own.name,
            abs(other.survey.date - own.date),
        ),
    )


def grid_on(result: Reconstruction, *, first: str = "", **grid: Any) -> Proposal:
    """`grid` is what `lay_grid` takes. The pots get the plots in field order, from `first` on."""
    from imaging.linking import in_turn
    from imaging.vegetation.grid import lay_grid

    outlines = lay_grid(**grid)
    plots = in_turn(_labels(result), first, len(outlines))
    pots = [pot_of(outline, plot) for outline, plot in zip(outlines, plots, strict=True)]
    return Proposal(pots, _running_order(result, grid["columns"]))


def read_onto(result: Reconstruction, files: Mapping[str, bytes], field: str = "") -> Proposal:
    """The polygons of a GeoJSON file or a shapefile, linked where their names are plots'."""
    from imaging.vegetation.importing import read_outlines
    from imaging.vegetation.rasters import check_on_raster

    raster = local_path(measurable(result))
    outlines = read_outlines(files, raster, field=field or None)
    check_on_raster(raster, outlines)
    return linked_by_name(result, [pot_of(outline, None, outline.name) for outline in outlines])


def linked_by_name(result: Reconstruction, outlines: Sequence[Pot]) -> Proposal:
    """An outline whose name is no plot's keeps its link, unless another has taken that plot."""
    from imaging.linking import by_name

    found = by_name([pot["name"] for pot in outlines], _labels(result))
    taken = set(filter(None, found))
    pots = [
        pot | {"plot": plot or (None if pot["plot"] in taken else pot["plot"])}
        for pot, plot in zip(outlines, found, strict=True)
    ]
    note = f"{len(taken)} of {len(pots)} outlines are named after a pot."
    if 0 < len(taken) < len(pots):
        note += " If the names follow another numbering, link by the layout instead."
    return Proposal(pots, note)


def linked_by_layout(
    result: Reconstruction,
    outlines: Sequence[Pot],
    *,
    start: int | None = None,
    end: int | None = None,
    first: str = "",
    serpentine: bool = False,
) -> Proposal:
    """Plots in field order from `first` on, where the first row runs from `start` to `end`."""
    from imaging.linking import in_turn, rows_of

    if start is None or end is None:
        raise InputError("Give the first row's start and end, as places in the list of outlines.")
    rows = rows_of(shapes_of(outlines), start, end)
    order = [i for n, row in enumerate(rows) for i in (row[::-1] if serpentine and n % 2 else row)]
    plots = dict(zip(order, in_turn(_labels(result), first, len(order)), strict=True))
    pots = [pot | {"plot": plots[index]} for index, pot in enumerate(outlines)]
    return Proposal(pots, _running_order(result, len(rows[0])))


def layout_size(result: Reconstruction) -> tuple[int, int]:
    """The rows of the trial's layout, and the plots in its first."""
    rows = list(result.trial.units.values_list("row", flat=True))
    return len(set(rows)), rows.count(rows[0])


def _labels(result: Reconstruction) -> list[str]:
    return list(result.trial.units.values_list("label", flat=True))


def _running_order(result: Reconstruction, columns: int) -> str:
    if columns == (planned := layout_size(result)[1]):
        return ""
    return (
        f"A row has {columns} pots here and {planned} in the layout, so the labels run on from "
        "row to row. Check them against those on the pots."
    )
