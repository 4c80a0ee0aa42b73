"""An analysis in printed form, the same in the terminal and in the PDF."""

from collections.abc import Iterator
from dataclasses import dataclass

from trials.design.kinds import ADVISED_RESIDUAL_DF
from trials.reports.figures import (
    ABSENT,
    as_scored,
    decimals,
    fixed,
    probability,
    short_letters,
    significant,
)
from trials.stats.analysis import Analysis
from trials.stats.assumptions import Assumptions
from trials.stats.settings import EFFICACIES, TESTS, TRANSFORMS

RANK_TESTS = {"friedman": "Friedman", "kruskal-wallis": "Kruskal-Wallis"}


@dataclass(frozen=True)
class Grid:
    """A table of text. `align` has an "l" or an "r" for each column."""

    header: tuple[str, ...]
    align: str
    rows: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class FactorTable:
    name: str
    means: Grid
    summary: str


def confidence(analysis: Analysis) -> str:
    return f"{100 * (1 - analysis.alpha):g} %"


def means_grid(analysis: Analysis, heading: str = "Treatment", unit_kind: str = "plot") -> Grid:
    """The mean and its interval are in the scores' unit, and the SE on the scale analysed."""
    scored, means = as_scored(analysis), analysis.means
    places, fine = decimals(scored), decimals(analysis)
    columns = {
        f"{unit_kind.capitalize()}s": [str(mean.n) for mean in means],
        "Mean": [fixed(mean.mean, places) for mean in scored.means],
        "Group": [short_letters(mean.letters) for mean in scored.means],
    }
    if analysis.comparisons:
        p = {row.treatment: probability(row.p) for row in analysis.comparisons}
        columns["p"] = [p.get(mean.treatment, "") for mean in means]
    if analysis.efficacy_method:
        columns["Efficacy (%)"] = [fixed(mean.efficacy, 1) for mean in means]
    if analysis.transform != "none":
        left_out = analysis.control if analysis.control_left_out else None
        columns["Mean rank" if analysis.transform == "rank" else "Transformed"] = [
            fixed(None if mean.treatment == left_out else mean.mean, fine) for mean in means
        ]
    columns["SE"] = [fixed(mean.se, fine) for mean in means]
    if analysis.transform != "rank":
        columns[f"{confidence(analysis)} interval"] = [
            ABSENT if m.lower is None else f"{fixed(m.lower, places)} to {fixed(m.upper, places)}"
            for m in scored.means
        ]
        columns["Raw mean"] = [fixed(mean.raw_mean, places) for mean in means]
    rows = zip((mean.treatment for mean in means), *columns.values(), strict=True)
    return Grid((heading, *columns), "lrrl".ljust(len(columns) + 1, "r"), tuple(rows))


def factor_tables(analysis: Analysis, unit_kind: str = "plot") -> list[FactorTable]:
    tables = []
    for factor in analysis.factors:
        alone = analysis.of_factor(factor)
        figures = (("p", probability(alone.treatment_row.p)), critical_difference(alone))
        summary = ", ".join(f"{name} {value}" for name, value in figures if value != ABSENT)
        means = means_grid(alone, factor.factor, unit_kind)
        tables.append(FactorTable(factor.factor, means, summary))
    return tables


def anova_grid(analysis: Analysis) -> Grid:
    places = 2 * decimals(analysis)
    rows = tuple(
        (
            row.source,
            str(row.df),
            fixed(row.ss, places),
            fixed(row.ms, places),
            fixed(row.f, 2) if row.tested_against else "",
            probability(row.p) if row.tested_against else "",
        )
        for row in analysis.anova
    )
    return Grid(("Source", "df", "Sum of squares", "Mean square", "F", "p"), "lrrrrr", rows)


def key_figures(analysis: Analysis, unit_kind: str = "plot") -> list[tuple[str, str]]:
    places, units = decimals(analysis), (f"{unit_kind.capitalize()}s", str(analysis.n))
    tests = [("Treatment p", analysis.treatment_row.p)]
    if analysis.factors:
        tests = [(f"{each.factor} p", analysis.row(each.factor).p) for each in analysis.factors]
        tests.append(("Interaction p", analysis.treatment_row.p))
    if analysis.transform == "rank":
        if test := analysis.rank_test:
            own = (f"{RANK_TESTS[test.method]} p", test.p)
            tests = [own, *tests] if analysis.factors else [own]
        return [units, *((name, probability(p)) for name, p in tests)]
    # Combinations in a split-plot never have one: it depends on whether they share whole plots.
    difference = [] if analysis.design == "split-plot" else [critical_difference(analysis)]
    return [
        units,
        ("Grand mean", fixed(analysis.grand_mean, places)),
        *difference,
        ("CV (%)", fixed(analysis.cv, 1)),
        *((name, probability(p)) for name, p in tests),
    ]


def critical_difference(analysis: Analysis) -> tuple[str, str]:
    name, value = ("HSD", analysis.hsd) if analysis.test == "tukey" else ("LSD", analysis.lsd)
    return f"{name} ({100 * analysis.alpha:g} %)", fixed(value, decimals(analysis))


def remarks(analysis: Analysis, unit_kind: str = "plot") -> Iterator[str]:
    """What a reader needs in order to judge the tables."""
    yield from _setting_remarks(analysis, unit_kind)
    if analysis.assumptions is None:
        if analysis.different_pairs:
            yield marks_remark(analysis)
            yield "All replicates give the same order, so every difference in rank counts."
        elif analysis.rank_test and analysis.rank_test.p is not None:
            yield "The replicates agree exactly, so pairs cannot be tested and have no letters."
        else:
            yield (
                "Nothing can be tested: the replicates do not vary once the design is allowed "
                "for. So there is no F, no LSD and no letters."
            )
        return
    yield marks_remark(analysis)
    if ranges := analysis.critical_ranges:
        first, last = (fixed(each, decimals(analysis)) for each in (ranges[0], ranges[-1]))
        yield f"The critical range is {first} for neighbouring means, and {last} across all."
    if analysis.trials > 1:
        yield (
            f"The {analysis.trials} trials are taken as a sample of sites and seasons, so "
            f"treatments are tested against {analysis.treatment_row.tested_against}."
        )
    if any(short_letters(mean.letters) != (mean.letters or "") for mean in analysis.means):
        yield "Groups run from a to z, A to Z, then from 53 on. A range such as c–h means c to h."
    if analysis.design == "split-plot":
        yield from _split_plot_remarks(analysis)
    elif analysis.lsd is None:
        yield "Replication is unequal, so each pair has its own LSD and no single one is given."
    if analysis.factors:
        yield from _factor_remarks(analysis)
    elif analysis.different_pairs and (analysis.treatment_row.p or 0) >= analysis.alpha:
        yield "The F test finds no treatment effect, so read the letters with caution."
    if analysis.residual.df < ADVISED_RESIDUAL_DF:
        yield (
            f"Residual degrees of freedom: {analysis.residual.df}. "
            f"At least {ADVISED_RESIDUAL_DF} are advised."
        )
    if analysis.transform != "rank":
        yield from _assumption_remarks(analysis.assumptions, analysis.alpha)
    for each in analysis.suspects[:10]:
        where = f"{unit_kind.capitalize()} {each.unit}" if each.unit else f"A {unit_kind}"
        where += f" in block {each.block}" if each.block and not each.unit else ""
        yield (
            f"{where} ({each.treatment}) is suspect: its value, {significant(each.value)}, is far "
            f"from what the other {unit_kind}s predict. It is still in the analysis."
        )


def marks_remark(analysis: Analysis) -> str:
    by = f"by {TESTS[analysis.test]} at {100 * analysis.alpha:g} %"
    if analysis.test == "dunnett":
        return f"A star marks a mean that differs from that of {analysis.control} {by}."
    return f"Means that share a letter do not differ {by}."


def _setting_remarks(analysis: Analysis, unit_kind: str) -> Iterator[str]:
    if analysis.transform == "rank":
        within = "within each block" if analysis.design == "rcb" else "over the whole trial"
        yield (
            f"{unit_kind.capitalize()}s are ranked {within}. The ANOVA, SE and comparisons are of "
            "those ranks, and the means are plain means of the scores."
        )
        if analysis.factors:
            yield "A test of interaction on ranks is only a rough guide."
    elif analysis.transform != "none":
        yield (
            f"Values are analysed as {TRANSFORMS[analysis.transform]}. Means and intervals are "
            "transformed back; the ANOVA, grand mean, SE, CV and differences are not."
        )
    if (test := analysis.rank_test) and test.p is not None:
        yield (
            f"{RANK_TESTS[test.method]} test: χ² {fixed(test.statistic, 2)} on {test.df} df, "
            f"p {probability(test.p)}."
        )
    if analysis.control_left_out:
        yield f"The control, {analysis.control}, is left out of the test. Its mean is a plain one."
    if method := analysis.efficacy_method:
        yield (
            f"Efficacy is {EFFICACIES[method]}'s against {analysis.control}, from the treatments' "
            "raw means and not block by block."
        )
        if any(mean.efficacy is None for mean in analysis.means):
            yield "There is no efficacy where the formula lacks a mean, or would divide by 0."


def _split_plot_remarks(analysis: Analysis) -> Iterator[str]:
    block, first, error, *_ = analysis.anova
    yield (
        f"The whole-plot error is {error.source} ({error.df} df): {block.source} and "
        f"{first.source} are tested against it, and the rest against the residual."
    )
    yield (
        f"Combinations with the same {first.source} are compared by the residual. Other pairs "
        "take both errors, with Satterthwaite's degrees of freedom."
    )
    if len({mean.n for mean in analysis.means}) > 1:
        yield "Plots are lost, so the tests between whole plots are approximate."


def _factor_remarks(analysis: Analysis) -> Iterator[str]:
    if (p := analysis.treatment_row.p) is not None and p < analysis.alpha:
        yield "The factors interact, so read the combinations before either factor's own means."
    if sum(mean.n for mean in analysis.factors[0].means) < analysis.n:
        yield (
            "The source “others” sets the treatments outside the factors against the mean of the "
            "combinations. Those treatments are in neither factor's means."
        )


def _assumption_remarks(assumptions: Assumptions, alpha: float) -> Iterator[str]:
    for name, symbol, check in (
        ("Normal residuals (Shapiro-Wilk)", "W", assumptions.shapiro),
        ("Equal variances (Levene)", "F", assumptions.levene),
    ):
        if check is None:
            yield f"{name}: cannot be checked on these data."
        else:
            verdict = "in doubt" if check.p < alpha else "not rejected"
            statistic = significant(check.statistic, 3)
            yield f"{name}: {verdict} ({symbol} {statistic}, p {probability(check.p)})."
