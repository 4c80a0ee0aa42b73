from models_ml.selectors.pot_days import measured_days
from models_ml.selectors.proposed import galleries_of
from phytoscore.running import demo_greenhouse
from phytoscore.running.preparation import add_greenhouse_demo
from trials.models import Trial, User


def test_it_is_made_once_with_a_day_at_each_stage(people, client, monkeypatch):
    monkeypatch.setattr(demo_greenhouse, "BLOCKS", 3)
    monkeypatch.setattr(demo_greenhouse, "PIXEL_M", 0.0025)
    for _ in range(2):
        add_greenhouse_demo()
    trial = Trial.objects.get(rendered=True)
    days = measured_days(trial)
    assert [(day.day.daa, day.rated) for day in days] == [(3, 12), (7, 12), (14, 0)]
    assert [gallery.waiting for gallery in galleries_of(trial, days)] == [0, 12]
    assert trial.frozen_models.count() == 1
    client.force_login(User.objects.earliest("id"))
    page = client.get(f"/trials/{trial.pk}/")
    assert "Rendered photos, simulated scores" in page.text
    assert page.context["step"].button == "Review"
