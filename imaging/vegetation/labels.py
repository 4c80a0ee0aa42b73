"""The bands and predictors in words. What measures them is slow to import, so it is apart."""

VISIBLE = ("red", "orange", "green", "blue", "cyan")
BANDS = (*VISIBLE, "red_edge", "nir")
LABELS = {
    "area": ("Plant area", "mm²"),
    "cover": ("Ground cover", "%"),
    "count": ("Plant count", ""),
    "plant_area": ("Area per plant", "mm²"),
    "leaf_width": ("Leaf width", "mm"),
    "height_p90": ("Height of the tallest tenth", "mm"),
    "volume": ("Volume under the leaves", "cm³"),
    "compactness": ("Compactness", ""),
    "yellow_share": ("Yellow or bleached tissue", "%"),
    "dead_share": ("Brown tissue", "%"),
    "discoloured_share": ("Spotted or discoloured tissue", "%"),
}


def describe(name: str) -> tuple[str, str]:
    """A predictor's label and unit."""
    if name in LABELS:
        return LABELS[name]
    subject, _, statistic = name.rpartition("_")
    if statistic not in ("mean", "sd"):
        return name, ""
    shown = subject.upper() if subject in ("nir", "ndvi", "savi") else subject.replace("_", " ")
    label = f"Mean {shown}" if statistic == "mean" else f"SD of {shown}"
    return label, "mm" if subject == "height" else ""
