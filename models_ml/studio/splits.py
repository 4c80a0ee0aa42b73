"""Which plots a model learns from, is tuned on, and is measured on."""

import hashlib
from collections.abc import Collection, Iterable

from trials.errors import InputError

HELD_OUT, TUNING = 0.2, 0.125
Plot = tuple[int, int]
"""The ids of a trial and of its unit."""


def split_plots(plots: Iterable[Plot], by: str, held_out: Collection[int] = ()) -> dict[Plot, str]:
    """Whole plots, or whole trials, are held out. An eighth of the other plots is for tuning.

    Plots are drawn in the order of their ids' hashes, which knows no treatment, and which holds
    out mostly the same ones when the trials have grown.
    """
    ordered = sorted(set(plots), key=_draw)
    if by == "trial":
        trials = sorted({trial for trial, _ in ordered}, key=_draw)
        chosen = set(held_out) or set(trials[: _share(trials, HELD_OUT)])
        if len(trials) < 2 or not chosen < set(trials):
            raise InputError(
                "A split by trial needs usable plants both in the held-out trials and in another."
            )
        val = {plot for plot in ordered if plot[0] in chosen}
    else:
        val = set(ordered[: _share(ordered, HELD_OUT)])
    rest = [plot for plot in ordered if plot not in val]
    if len(rest) < 2:
        raise InputError(
            f"The usable plants are in only {len(ordered)} of the plots. A dataset needs one plot "
            "to hold out, and two more to learn from."
        )
    tune = rest[: _share(rest, TUNING)]
    return dict.fromkeys(rest, "train") | dict.fromkeys(tune, "tune") | dict.fromkeys(val, "val")


def _draw(key: object) -> bytes:
    return hashlib.sha256(repr(key).encode()).digest()


def _share(groups: Collection[object], share: float) -> int:
    return max(1, round(len(groups) * share))
