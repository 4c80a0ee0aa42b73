"""What each column of a table means, by its heading and its cells."""

import re
from collections.abc import Mapping, Sequence

from trials.errors import InputError
from trials.sheets.content import folded
from trials.sheets.names import variable_named
from trials.sheets.package import column_letters
from trials.sheets.values import NO, YES, holds_numbers
from trials.variables import Scale

SCORES, FACTOR, IGNORED = "scores", "factor", "ignored"
FACTOR_PREFIX = "factor: "
# Where a table has several headings of one role, the earliest here gets it.
OF_ANY_TABLE = {
    "plot": "plot plotnumber plotno plotnr plotlabel pot potnumber potno label",
    "plot_id": "plotname observationunitname externalid plotid uniqueid unitid potid",
    "sample_id": "plantname subplotname plantid subplotid",
    "subsample": "subsample subsamplenumber plantnumber subplotnumber sample plant",
    "block": "block blocknumber blockno blk",
    "replicate": "replicate rep repnumber repno replication",
    "incomplete_block": "incompleteblock iblock",
    "row": "row rownumber",
    "column": "column col colnumber columnnumber range rangenumber",
    "treatment": "treatment treatmentname trtcomb product accessionname accession germplasmname"
    " germplasm variety cultivar genotype seedname entryname trt",
    "treatment_number": "treatmentnumber treatmentno trtno entry entrynumber",
    "rate": "rate dose",
    "control": "control isacontrol iscontrol check checks",
    "reference": "reference",
    "trial": "trial trialname studyname experiment expt",
    "site": "site location locationname",
    "crop": "crop",
    "objective": "objective description",
    "design": "design designtype",
    "simulated": "simulated",
    "planting_date": "plantingdate sowingdate",
    "harvest_date": "harvestdate",
    "application_date": "applicationdate",
    "date": "date assessmentdate ratingdate",
    "daa": "daa daysafterapplication",
    "observed_at": "observedat timestamp",
    "growth_stage": "bbch growthstage",
    "rater": "rater person assessedby assessor observer operator collector",
    "note": "note notes comment comments remarks",
}
OF_LONG_TABLES = {
    "variable": "variable trait traitname variablename observationvariablename parameter",
    "value": "value score rating result",
    "variable_unit": "variableunit units",
    "variable_id": "variableid",
    "text": "text",
    "missing_reason": "missingreason",
    "application": "application",
    "method": "method",
    "target": "target",
    "part": "part",
    "timing": "timing",
    "assessment": "assessment",
    "assessment_id": "assessmentid",
    "score_id": "scoreid",
    "superseded": "superseded",
}
HEADINGS = {role: names.split() for role, names in (OF_ANY_TABLE | OF_LONG_TABLES).items()}
KNOWN = {name for names in HEADINGS.values() for name in names}
ROLES = (IGNORED, SCORES, *HEADINGS, FACTOR)
ROLE_NAMES = {
    IGNORED: "Left out",
    "plot_id": "Plot's unique id",
    "sample_id": "Plant or sub-plot",
    "control": "Is the control",
    "reference": "Is the reference",
    "daa": "DAA",
    "observed_at": "Timestamp",
    "variable": "Variable's name",
}
IDENTITIES = ("plot", "plot_id", "sample_id")
FLAGS = ("control", "reference", "simulated")
SPLIT_PLOT = ("wholeplot", "subplot")
LEVELS = ("level1", "level2")
COORDINATES = re.compile(r"-?\d+\.\d+ ?[;,] ?-?\d+\.\d+.*")
# Numbers that describe the plot or the file, and so are not scores.
DESCRIPTIVE = re.compile(
    r"(?!.* per )(.* )?(id|name|no|nr|code|date|time|year|row|col|column|order|position)"
    r"|(tray|seedlot|field) .*|plot (width|length|size|area)|(num|weight gram) seed per plot"
    r"|.*dbid|sn|unit|x|y|lat(itude)?|lon(gitude)?|index|number|square|sub ?plot|study ?year"
    r"|excluded from|exclusion reason"
)


def key_of(heading: str) -> str:
    return re.sub(r"[^\w%]|_", "", heading.casefold())


def role_name(role: str) -> str:
    return ROLE_NAMES.get(role) or role.replace("_", " ").capitalize()


def told_apart(header: Sequence[str]) -> list[str]:
    """A heading that comes again is followed by its column's letter."""
    first = {folded(heading): at for at, heading in reversed(list(enumerate(header)))}
    return [
        f"{heading} [{column_letters(at)}]" if heading and first[folded(heading)] != at else heading
        for at, heading in enumerate(header)
    ]


def roles_of(
    header: Sequence[str],
    columns: Sequence[Sequence[str]],
    chosen: Mapping[str, str],
    scales: Sequence[Scale],
) -> list[str]:
    """`scales` are those of the trial. A column named for one holds scores, numbers or not."""
    keys = [key_of(heading) for heading in header]
    roles = _chosen(header, chosen)

    def give(role: str, names: Sequence[str]) -> None:
        for name in names:
            at = keys.index(name) if name in keys else None
            if at is None or roles[at] or role in roles:
                continue
            if role not in FLAGS or {cell.casefold() for cell in columns[at]} <= YES | NO:
                roles[at] = role

    if "value" in roles or not set(HEADINGS["value"]).isdisjoint(keys):
        give("variable", [*HEADINGS["variable"], "assessment"])
    is_long = "variable" in roles
    # In Field Book's exports, it is where the rater stood.
    located = columns[keys.index("location")] if "location" in keys else ()
    gps = ["location"] if any(map(COORDINATES.fullmatch, set(located))) else []
    for role in HEADINGS if is_long else OF_ANY_TABLE:
        give(role, [name for name in HEADINGS[role] if name not in gps])
    if not set(roles) & set(IDENTITIES):
        give("plot", ["unit", "id"])
    if is_long:
        give("variable_unit", ["unit"])
    for at, heading in enumerate(header):
        in_split_plot = keys[at] in SPLIT_PLOT and set(SPLIT_PLOT) <= set(keys)
        if roles[at]:
            continue
        if in_split_plot or keys[at] in LEVELS or heading.casefold().startswith(FACTOR_PREFIX):
            roles[at] = FACTOR
        else:
            scored = heading and not is_long and _holds_scores(heading, columns[at], scales)
            roles[at] = SCORES if scored else IGNORED
    return roles


def _chosen(header: Sequence[str], chosen: Mapping[str, str]) -> list[str]:
    roles = [""] * len(header)
    places = {folded(heading): at for at, heading in enumerate(told_apart(header))}
    for heading, role in chosen.items():
        if role not in ROLES:
            raise InputError(f"{role!r} is no role of a column. They are: {', '.join(ROLES)}.")
        if folded(heading) not in places:
            raise InputError(f"There is no column {heading!r}.")
        if role in roles and role in HEADINGS:
            other = header[roles.index(role)]
            raise InputError(f"Columns {other!r} and {heading!r} cannot both be the {role}.")
        roles[places[folded(heading)]] = role
    return roles


def _holds_scores(heading: str, cells: Sequence[str], scales: Sequence[Scale]) -> bool:
    variable, _ = variable_named(heading)
    if variable.scale.external_id or variable.date or variable.scale_among(scales):
        return True
    key = key_of(heading)
    spare = key in KNOWN and key not in (*HEADINGS["value"], "control")
    return not spare and not DESCRIPTIVE.fullmatch(folded(heading)) and holds_numbers(cells)
