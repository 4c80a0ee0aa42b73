"""Values that could not be stored or shown."""

import pytest
from django.urls import reverse


@pytest.mark.parametrize(
    ("value", "said"),
    [
        (r'"\u0000"', "NUL"),
        (r'"\\\u0000"', "NUL"),
        (r'{"\ud800": 1}', "surrogate"),
        ("1e999", "too large"),
        ("NaN", "parse error"),
    ],
)
def test_json_that_could_not_be_stored_is_refused_in_any_field(manager, survey, value, said):
    url = reverse("api:rig", args=[survey.pk])
    response = manager.put(url, f'{{"camera": {value}}}', "application/json")
    assert response.status_code == 400
    assert said in response.json()["detail"]


def test_text_that_only_looks_like_an_escape_is_kept(api, trial):
    site = r"C:\u0000 🌱"
    assert api("patch", f"trials/{trial.pk}", {"site": site})["site"] == site


@pytest.mark.parametrize("date", ["0026-09-08", "9999-12-31"])
def test_a_far_date_is_refused_by_the_api_and_the_pages(api, manager, trial, date):
    refusal = api("post", f"trials/{trial.pk}/photo-sets", {"date": date}, 400)
    assert refusal["detail"] == "date: The year must be from 1900 to 2199."
    page = manager.post(reverse("new-photo-set", args=[trial.pk]), {"date": date})
    assert "The year must be from 1900 to 2199." in page.text
    assert not trial.photo_sets.exists()
