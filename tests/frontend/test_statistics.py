import datetime as dt
import random
from xml.etree import ElementTree

import pypdfium2
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from models_ml.services.review import accept_all
from tests.doors import check_door, check_locked
from tests.frontend.statistics_doors import DOORS
from trials.design.treatments import Dose, TreatmentPlan
from trials.models import Trial
from trials.selectors.report import method_notes
from trials.services.applications import add_application
from trials.services.assessments import add_assessment
from trials.services.people import set_roles
from trials.services.planning import create_trial
from trials.services.protocols import create_protocol, create_trial_from_protocol
from trials.services.scores import Entry, record_scores
from trials.stats.scales import coarse_classes
from trials.variables import Scale

RATES = (10, 20, 40, 80, 160)
NAMES = ("Untreated", *(f"<b>{rate}</b>" for rate in RATES))
START = dt.date(2026, 9, 1)
WHY = {"reason": "As the protocol says"}


def rate(user, assessment, value_of):
    units = assessment.trial.units.select_related("treatment").order_by("treatment", "block")
    entries = [Entry(unit.label, value_of(unit)) for unit in units]
    record_scores(
        user=user, assessment=assessment, entries=[e for e in entries if e.value is not None]
    )


def damage(assessment, seed):
    """Its ED50 is 40, once the product is applied."""
    rng = random.Random(seed)

    def value_of(unit):
        dose = (0, *RATES)[unit.treatment.number - 1] * (assessment.daa > 0)
        return round(8 + (20 + 3 * assessment.daa) / (1 + (dose / 40) ** 2) + rng.uniform(-2, 2), 1)

    return value_of


@pytest.fixture
def make_site(people):
    doses = (
        TreatmentPlan(name, products=(Dose("Secretox", rate, "ml/ha"),))
        for name, rate in zip(NAMES[1:], RATES, strict=True)
    )
    protocol = create_protocol(
        user=people.manager,
        title="Rates",
        crop="BRSNW",
        blocks=4,
        treatments=[TreatmentPlan(NAMES[0], is_control=True), *doses],
        assessments=[{"variable": "damage", "days_after": [0, 7, 14]}],
    )

    def make(seed):
        trial = create_trial_from_protocol(
            user=people.manager, protocol=protocol, application_date=START, seed=seed
        )
        set_roles(user=people.manager, trial=trial, username="rater", roles=["rater"])
        for each in trial.assessments.all():
            rate(people.rater, each, damage(each, 100 * seed + each.daa))
        return trial

    return make


@pytest.fixture
def site(make_site):
    return make_site(1)


def analysis(api, assessment):
    return api("get", f"assessments/{assessment.pk}/results")["analysis"]


def test_a_second_application_on_the_first_day_leaves_that_day_untreated(api, people, site):
    second = add_application(user=people.manager, trial=site, date=START)
    site.assessments.update(application=second)
    first, last = site.assessments.first(), site.assessments.last()
    assert analysis(api, first)["means"][-1]["efficacy"] is None
    api("patch", f"assessments/{last.pk}/analysis", {"efficacy": "henderson-tilton", **WHY})
    assert f"values of {START}, before treatment" in analysis(api, last)["note"]


def test_only_the_unblinded_get_in(client, people, trial, assessment):
    later = add_assessment(
        user=people.manager, trial=trial, variable="damage", date=dt.date(2026, 9, 9)
    )
    for each in (assessment, later):
        rate(people.rater, each, lambda unit: unit.row * unit.treatment.number**2)
    for door in DOORS:
        check_door(client, people, {"trial": trial, "assessment": assessment}, door)
    check_locked(client, people, {"trial": trial, "assessment": assessment}, DOORS)


def test_the_table_has_each_date_and_the_area_and_equals_each_assessments_own(api, manager, site):
    found = api("get", f"trials/{site.pk}/statistics")
    *dates, area = found["columns"]
    assert [each["analysis"] for each in dates] == [
        analysis(api, a) for a in site.assessments.all()
    ]
    assert [each["analysis"]["efficacy_method"] for each in dates] == [None, "abbott", "abbott"]
    first, middle, last = (each["analysis"]["means"][2]["mean"] for each in dates)
    assert area["analysis"]["means"][2]["mean"] == pytest.approx(3.5 * (first + 2 * middle + last))
    assert found["courses"][0]["days"] == [0, 7, 14]
    page = manager.get(reverse("statistics", args=[site.pk])).text
    assert all(text in page for text in ("14 DAA", "LSD (5 %)", "% × days", "&lt;b&gt;10"))
    assert (
        NAMES[1] not in page + manager.get(reverse("results", args=[dates[1]["assessment"]])).text
    )


def test_queries_do_not_grow_with_the_assessments(manager, people, site):
    def queries():
        with CaptureQueriesContext(connection) as made:
            manager.get(reverse("statistics", args=[site.pk]))
        return len(made)

    before = queries()
    for day in (20, 21):
        more = add_assessment(
            user=people.manager, trial=site, variable="count", date=START.replace(day=day)
        )
        rate(people.rater, more, lambda unit: unit.column)
    assert queries() == before


def test_choices_need_a_reason_are_audited_and_reach_the_report(api, site):
    last, plan = site.assessments.last(), f"trials/{site.pk}/analysis"
    choice = f"assessments/{last.pk}/analysis"
    assert "reason" in api("patch", plan, {"test": "duncan"}, 400)["detail"]
    assert "reason" in api("patch", choice, {"transform": "sqrt"}, 400)["detail"]
    api("patch", plan, {"test": "duncan", "leave_out_control": True, **WHY})
    assert "cannot be left out" in api("patch", plan, {"test": "dunnett", **WHY}, 400)["detail"]
    assert "above" in api("patch", plan, {"r2_above": 85, **WHY}, 400)["detail"]
    api("patch", choice, {"transform": "sqrt", "every_date": True, **WHY})
    api("patch", choice, {"efficacy": "henderson-tilton", **WHY})
    entries = site.audit.filter(table_name__contains="analysis")
    assert [(e.actor, e.reason) for e in entries] == [("manager", WHY["reason"])] * 5

    start, found = analysis(api, site.assessments.first()), analysis(api, last)
    assert (found["n"], found["test"], start["transform"]) == (20, "duncan", "sqrt")
    assert found["means"][0]["letters"] is None
    control, *_, top = (
        after["raw_mean"] / before["raw_mean"]
        for after, before in zip(found["means"], start["means"], strict=True)
    )
    assert found["means"][-1]["efficacy"] == pytest.approx(100 * (1 - top / control))
    pdf = pypdfium2.PdfDocument(api("get", f"trials/{site.pk}/exports/report.pdf"))
    text = " ".join(" ".join(page.get_textpage().get_text_range() for page in pdf).split())
    for words in ("Table of means", "Duncan", "left out of the test", "Henderson", "ED50"):
        assert words in text


def test_a_transformation_that_the_values_do_not_allow_is_refused(api, people, site):
    counts = add_assessment(user=people.manager, trial=site, variable="count", date=START)
    rate(people.rater, counts, lambda unit: 150)
    refusal = api(
        "patch", f"assessments/{counts.pk}/analysis", {"transform": "arcsine", **WHY}, 400
    )
    assert "from 0 to 100" in refusal["detail"]


@pytest.mark.parametrize("design", ["crd", "latin", "factorial", "split-plot"])
def test_every_design_is_shown_under_every_choice(api, manager, people, design):
    levels = [(product, dose) for product in "PQ" for dose in ("0", "1")]
    trial = create_trial(
        user=people.manager,
        title=design,
        crop="BRSNW",
        design=design,
        blocks=4,
        seed=1,
        factors=("Product", "Rate"),
        treatments=[TreatmentPlan(levels=pair, is_control=pair == ("P", "0")) for pair in levels],
        application_date=START,
    )
    set_roles(user=people.manager, trial=trial, username="rater", roles=["rater"])
    day = add_assessment(
        user=people.manager, trial=trial, variable="damage", date=START.replace(day=8)
    )
    rate(people.rater, day, damage(day, 0))
    plan = f"trials/{trial.pk}/analysis"
    for test, transform in (("dunnett", "arcsine"), ("snk", "rank")):
        api("patch", plan, {"test": test, **WHY})
        api("patch", f"assessments/{day.pk}/analysis", {"transform": transform, **WHY})
        found = analysis(api, day)
        assert (found["test"], found["transform"], len(found["factors"])) == (test, transform, 2)
        assert "Interaction p" in manager.get(reverse("statistics", args=[trial.pk])).text
        assert "Means of Rate" in manager.get(reverse("results", args=[day.pk])).text
    api("patch", plan, {"leave_out_control": True, **WHY}, 400 if design == "split-plot" else 200)
    assert analysis(api, day)["n"] == (16 if design == "split-plot" else 12)


def test_a_coarse_score_goes_by_ranks_until_the_manager_says_otherwise(api, manager, people, site):
    scale = Scale("Vigour", minimum=1, maximum=9, whole=True)
    vigour = add_assessment(user=people.manager, trial=site, variable=scale, date=START)
    rate(people.rater, vigour, lambda unit: unit.treatment.number + unit.column % 3)
    assert analysis(api, vigour)["rank_test"]["method"] == "friedman"
    assert "only 9 classes" in manager.get(reverse("results", args=[vigour.pk])).text
    form = {"transform": "none", "efficacy": "automatic", **WHY}
    manager.post(reverse("edit-analysis-choice", args=[vigour.pk]), form)
    assert analysis(api, vigour)["transform"] == "none"


def test_rates_give_a_curve_and_a_second_rater_an_agreement(api, people, site):
    last = site.assessments.last()
    set_roles(user=people.manager, trial=site, username="reviewer", roles=["rater"])
    rate(people.reviewer, last, damage(last, 0))
    fits = api("get", f"assessments/{last.pk}/fits")
    assert fits["doses"][0]["curve"]["ed50"]["estimate"] == pytest.approx(40, rel=0.1)
    [pairing] = fits["pairings"]
    assert (pairing["reference"], pairing["estimate"]) == ("rater", "reviewer")
    assert pairing["agreement"]["passes"]
    api("patch", f"trials/{site.pk}/analysis", {"r2_above": 0.9999, **WHY})
    assert not api("get", f"assessments/{last.pk}/fits")["pairings"][0]["agreement"]["passes"]
    for name in ("dose-1", "agreement-1", "map", "residuals"):
        ElementTree.fromstring(api("get", f"assessments/{last.pk}/charts/{name}.svg"))
    api("get", f"assessments/{last.pk}/charts/dose-2.svg", status=404)


def test_a_model_is_judged_against_the_raters_of_its_day(
    people, trial, assessment, photo_set, proposed
):
    for unit in trial.units.all():
        proposed(f"{unit.label}.jpg", [10 * unit.column])
    accept_all(user=people.reviewer, photo_set=photo_set)
    digital = trial.assessments.get(method="digital", variable=assessment.variable)
    assert "not checked" in method_notes(digital)[-1]
    later = add_assessment(
        user=people.manager, trial=trial, variable="damage", date=digital.date + dt.timedelta(1)
    )
    rate(people.rater, later, lambda unit: 10 * unit.column)
    rate(people.rater, assessment, lambda unit: 20 * unit.column if unit.label == "101" else None)
    assert f"{later.date} on 6 plots. Agreement is sufficient" in method_notes(digital)[-1]
    rate(people.rater, assessment, lambda unit: None if unit.label == "101" else 20 * unit.column)
    assert "on 6 plots. Agreement is not sufficient" in method_notes(digital)[-1]


def test_a_series_takes_only_the_trials_that_one_may_see(api, client, people, site, make_site):
    others = [make_site(seed) for seed in (2, 3)]
    found = api("get", f"trials/{site.pk}/series")["columns"][-1]["analysis"]
    assert (found["trials"], found["n"]) == (3, 72)
    assert found["anova"][2]["tested_against"] == "trial:treatment"
    for trial, role in zip((site, *others), ("viewer", "viewer", "rater"), strict=True):
        set_roles(user=people.manager, trial=trial, username="viewer", roles=[role])
    client.force_login(people.viewer)
    assert client.get(reverse("api:series", args=[site.pk])).json()["trials"] == [
        site.pk,
        others[0].pk,
    ]
    assert (
        "The 2 trials are taken as a sample" in client.get(reverse("series", args=[site.pk])).text
    )


def test_a_series_pools_only_what_is_alike(api, people, site, make_site):
    other, third = make_site(2), make_site(3)
    Trial.objects.filter(pk=third.pk).update(crop="TRZAW")
    other.components.filter(rate=160).update(rate=1600)
    other.assessments.filter(pk=other.assessments.last().pk).update(external_id="3")
    for trial, top in ((site, 9), (other, 5)):
        scale = Scale("Vigour", minimum=1, maximum=top, whole=True)
        vigour = add_assessment(user=people.manager, trial=trial, variable=scale, date=START)
        rate(people.rater, vigour, lambda unit: 1 + unit.column % 3)
    found = api("get", f"trials/{site.pk}/series")
    assert found["trials"] == [site.pk, other.pk]
    assert [(each["variable"], each["days_after"]) for each in found["columns"]] == [
        ("Insect damage", f"{days} DAA") for days in (0, 7, 14)
    ]
    last = found["columns"][-1]["analysis"]
    assert [mean["treatment"] for mean in last["means"]] == list(NAMES[:-1])
    assert f"other products or rates in some trial: {NAMES[-1]}." in last["note"]


def test_an_early_date_lacking_a_plot_shows_in_the_area_and_gives_no_efficacy(api, people, site):
    early = add_assessment(
        user=people.manager, trial=site, variable="damage", date=START - dt.timedelta(3)
    )
    rate(people.rater, early, lambda unit: None if unit.label == "101" else 5 + unit.column)
    choice = {"efficacy": "henderson-tilton", "every_date": True, **WHY}
    api("patch", f"assessments/{early.pk}/analysis", choice)
    *dates, area = (c["analysis"] for c in api("get", f"trials/{site.pk}/statistics")["columns"])
    assert [bool(each["efficacy_method"]) for each in dates] == [False, False, True, True]
    assert "lacking a day: 1 plot" in area["note"]
    assert "includes 3 days before application A" in area["note"]


def test_a_second_control_stands_in_for_one_without_values(api, people, site):
    site.treatments.filter(number=2).update(is_control=True)
    late = add_assessment(
        user=people.manager, trial=site, variable="damage", date=START + dt.timedelta(30)
    )
    rate(people.rater, late, lambda unit: unit.column if unit.treatment.number > 1 else None)
    assert analysis(api, late)["control"] == NAMES[1]


def test_listed_percentages_in_tens_are_not_coarse():
    assert not coarse_classes(Scale("Cover", "%", values=tuple(range(0, 101, 10))))
    assert len(coarse_classes(Scale("Vigour", values=tuple(range(11))))) == 11
