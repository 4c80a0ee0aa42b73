"""The analysis of one response: ANOVA, adjusted means, their comparison and the checks."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from statistics import fmean
from typing import Any

import numpy as np

from trials.errors import InputError
from trials.stats.anova import AnovaRow, anova, whole_plot_errors
from trials.stats.assumptions import Assumptions, levene, shapiro
from trials.stats.columns import Plots
from trials.stats.comparisons import Error
from trials.stats.crossing import LostCombinationError
from trials.stats.designs import Terms, model_terms
from trials.stats.efficacy import efficacies
from trials.stats.linear_model import Floats, fit
from trials.stats.means import Compared, Mean, compared, told_apart, without_noise
from trials.stats.plots import Observation, check_value
from trials.stats.ranks import RankTest, rank_test, ranks
from trials.stats.settings import ALPHA, Settings
from trials.stats.suspects import Suspect, suspects
from trials.stats.transforms import INVERTIBLE, transformed

__all__ = ["Analysis", "AnovaRow", "Mean", "Observation", "analyse"]


@dataclass(frozen=True, kw_only=True)
class FactorMeans(Compared):
    factor: str


@dataclass(frozen=True, kw_only=True)
class Analysis(Compared):
    """With `reason` "no_variance", everything that needs an error estimate is None.

    With two factors, `means` are those of the combinations, and `factors` has each one's own.
    A control that is left out has a plain mean, and counts in nothing else but the efficacy.
    """

    design: str
    transform: str = "none"
    test: str = "lsd"
    alpha: float = ALPHA
    control: str | None = None
    control_left_out: bool = False
    efficacy_method: str | None = None
    trials: int = 1
    n: int
    grand_mean: float
    reason: str | None = None
    note: str | None = None
    anova: tuple[AnovaRow, ...]
    cv: float | None = None
    factors: tuple[FactorMeans, ...] = ()
    assumptions: Assumptions | None = None
    rank_test: RankTest | None = None
    suspects: tuple[Suspect, ...] = ()
    fitted: tuple[float, ...] = field(default=(), repr=False)
    residuals: tuple[float, ...] = field(default=(), repr=False)
    """These two have a value for each plot."""

    @property
    def treatment_row(self) -> AnovaRow:
        """With two factors, this is their interaction."""
        return self.anova[-3 if self.trials > 1 else -2]

    @property
    def residual(self) -> AnovaRow:
        return self.anova[-1]

    def row(self, source: str) -> AnovaRow:
        return next(row for row in self.anova if row.source == source)

    def of_factor(self, factor: FactorMeans) -> "Analysis":
        """One factor's means in the place of the treatments', to be printed as those are."""
        row = self.row(factor.factor)
        shown = {name: value for name, value in vars(factor).items() if name != "factor"}
        anova = (row, self.row(row.tested_against or ""))
        return replace(self, **shown, anova=anova, factors=(), efficacy_method=None)

    def as_json(self) -> dict[str, Any]:
        factors = [_as_json(factor) for factor in self.factors]
        result = _as_json(replace(self, factors=(), fitted=(), residuals=()))
        del result["fitted"], result["residuals"]
        return result | {"factors": factors}


def analyse(
    observations: Iterable[Observation] | Plots,
    design: str = "rcb",
    treatment_name: str = "treatment",
    block_name: str = "block",
    *,
    row_name: str = "row",
    column_name: str = "column",
    trial_name: str = "trial",
    factors: Sequence[str] = (),
    **choices: Any,
) -> Analysis:
    """Analyse the values that exist; raise InputError if they cannot support the design.

    `factors` names the two whose `levels` the observations have, that of the whole plots first.
    Observations that name their `trial` make a series. `choices` are the fields of `Settings`.
    """
    settings = Settings(**choices)
    plots = observations if isinstance(observations, Plots) else Plots.of(observations)
    if plots:
        largest = np.abs(plots.value).argmax()
        check_value(plots.treatment[largest], float(plots.value[largest]))
    is_control = plots.treatment == settings.control
    controls = plots.where(is_control)
    if plots and settings.control is not None and not controls:
        names = list(dict.fromkeys(map(repr, plots.treatment)))
        raise InputError(
            f"The control {settings.control!r} has no values. "
            f"These have: {', '.join(names[:10])}{', …' * (len(names) > 10)}."
        )
    tested = plots
    if settings.leave_out_control:
        if factors and controls and controls.levels[0]:
            raise LostCombinationError("The control that is left out is one of the combinations.")
        tested = plots.where(~is_control)
    sources = {"treatment": treatment_name, "block": block_name, "trial": trial_name}
    sources |= {"row": row_name, "column": column_name}
    terms = model_terms(tested, design, sources, factors)
    # The control's own level of each factor is what Dunnett's test sets the other levels against.
    analysis = _tested(tested, terms, design, settings, controls.levels[0] if controls else ())
    means = analysis.means
    if settings.leave_out_control:
        means = (_plain_mean(controls, settings.transform), *means)
    if settings.efficacy and settings.control is not None:
        found = efficacies(plots, settings.control, settings.efficacy)
        means = tuple(replace(mean, efficacy=found.get(mean.treatment)) for mean in means)
    return replace(
        analysis,
        means=_with_inverse(means, settings.transform),
        factors=tuple(
            replace(factor, means=_with_inverse(factor.means, settings.transform))
            for factor in analysis.factors
        ),
    )


def _tested(
    plots: Plots,
    terms: Terms,
    design: str,
    settings: Settings,
    control_levels: Sequence[str],
) -> Analysis:
    values = raw = plots.value
    if settings.transform == "rank":
        values = ranks(raw, terms.blockings[0] if design == "rcb" else None)
    elif settings.transform in INVERTIBLE:
        values = transformed(plots, settings.transform)
    model = fit(values, terms.fitted)
    adjusted, covariance = model.adjusted_means(terms.treatment)
    rows = anova(model, terms, values)
    if terms.crossing and len({row.source for row in rows}) < len(rows):
        raise InputError("The factors need names that no other source of the ANOVA has.")
    error = rows[-2 if terms.series else -1]
    errors = [Error(covariance * error.ms, error.df)]
    if terms.whole_plots:
        errors = whole_plot_errors(covariance, terms, rows)
    errors = errors if model.has_variance and error.ms else []
    treatment, test = terms.treatment, settings.test
    totals, counts = treatment.totals(raw), treatment.counts()
    means = compared(
        treatment.levels, adjusted, totals, counts, values, errors, test, settings.control
    )
    ranked = _rank_test(raw, terms, settings)
    if settings.transform == "rank" and not errors and ranked and ranked.is_significant:
        means = told_apart(means, test, settings.control)
    analysis = Analysis(
        design=design,
        transform=settings.transform,
        test=test,
        control=settings.control,
        control_left_out=settings.leave_out_control,
        efficacy_method=settings.efficacy,
        trials=len(terms.series.trial.levels) if terms.series else 1,
        n=len(plots),
        grand_mean=float(without_noise(values.mean(), values)),
        anova=rows,
        factors=tuple(
            _factor_means(terms, rows, adjusted, covariance, values, totals, test, control_levels)
        ),
        rank_test=ranked,
        **vars(means),
    )
    if not errors:
        return replace(analysis, reason="no_variance")
    grand_mean, residuals = analysis.grand_mean, model.residuals
    return replace(
        analysis,
        cv=100 * math.sqrt(model.residual_ms) / grand_mean if grand_mean else None,
        assumptions=Assumptions(shapiro(residuals), levene(residuals, treatment)),
        suspects=() if settings.transform == "rank" else suspects(model, plots),
        fitted=tuple((values - residuals).tolist()),
        residuals=tuple(residuals.tolist()),
    )


def _rank_test(raw: Floats, terms: Terms, settings: Settings) -> RankTest | None:
    """A Latin square's rows are complete blocks. Neither test knows of a second error."""
    if terms.whole_plots or terms.series:
        if settings.rank_test:
            raise InputError("There is no rank test for a split-plot or a series of trials.")
    elif settings.rank_test or settings.transform == "rank":
        return rank_test(raw, terms.treatment, terms.blockings[0] if terms.blockings else None)
    return None


def _plain_mean(plots: Plots, transform: str) -> Mean:
    raw = fmean(plots.value)
    mean = fmean(transformed(plots, transform)) if transform in INVERTIBLE else raw
    return Mean(plots.treatment[0], len(plots), mean, raw)


def _with_inverse(means: tuple[Mean, ...], transform: str) -> tuple[Mean, ...]:
    if transform not in INVERTIBLE:
        return means
    return tuple(replace(m, back_transformed=INVERTIBLE[transform].back(m.mean)) for m in means)


def _factor_means(
    terms: Terms,
    rows: Sequence[AnovaRow],
    adjusted: Floats,
    covariance: Floats,
    values: Floats,
    totals: Floats,
    test: str,
    control_levels: Sequence[str],
) -> Iterator[FactorMeans]:
    """A factor's means take the error that its F test takes."""
    if terms.crossing is None:
        return
    by_source = {row.source: row for row in rows}
    for side, name in enumerate(terms.crossing.names):
        weights, row = terms.crossing.averages(side), by_source[name]
        against = by_source[row.tested_against or ""]
        error = Error(weights @ covariance @ weights.T * against.ms, against.df)
        means = compared(
            terms.crossing.levels[side],
            weights @ adjusted,
            (weights > 0) @ totals,
            (weights > 0) @ terms.treatment.counts(),
            values,
            [] if row.f is None else [error],
            test,
            control_levels[side] if control_levels else None,
        )
        yield FactorMeans(factor=name, **vars(means))


def _as_json(means: Compared) -> dict[str, Any]:
    # asdict would deep-copy each field of each mean, and what can be 100,000 pairs.
    result = asdict(replace(means, means=(), different_pairs=()))
    lists = {key: list(value) for key, value in result.items() if isinstance(value, tuple)}
    lists["means"] = [dict(vars(mean)) for mean in means.means]
    return result | lists | {"different_pairs": list(map(list, means.different_pairs))}
