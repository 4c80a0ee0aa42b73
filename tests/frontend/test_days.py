"""The forms that correct an assessment, a day's photos and a survey."""

import datetime as dt

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse


@pytest.mark.parametrize("kind", ["assessment", "photo-set", "survey"])
def test_an_empty_day_can_be_moved_or_removed(request, manager, trial, kind):
    day = request.getfixturevalue(kind.replace("-", "_"))
    form = reverse(f"edit-{kind}", args=[day.pk])
    page = manager.get(form).text
    assert 'value="2026-09-08"' in page
    assert f'"DELETE {reverse(f"api:{kind}", args=[day.pk])}"' in page

    saved = manager.post(form, {"date": "2026-09-09", "growth_stage": "09"})
    back = ("trial", [trial.pk]) if kind == "assessment" else (kind, [day.pk])
    assert saved.url == reverse(back[0], args=back[1])
    day.refresh_from_db()
    assert (day.date, day.growth_stage) == (dt.date(2026, 9, 9), "09")


def test_a_day_with_photos_offers_no_removal(manager, photo_set, proposed):
    proposed("101.jpg", [5])
    assert '"DELETE ' not in manager.get(reverse("edit-photo-set", args=[photo_set.pk])).text


def test_a_copy_that_storage_has_lost_is_named(manager, proposed):
    capture = proposed("101.jpg", [10])
    default_storage.delete(capture.copy_path("small"))
    answer = manager.get(f"/api/v1/photos/{capture.pk}/file/small")
    assert (answer.status_code, answer.json()["detail"]) == (404, "The copy is lost from storage.")
