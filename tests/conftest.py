import datetime as dt
import gc
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.conf import settings as django_settings
from django.core.management import call_command
from django.db import connections
from hypothesis import settings

from phytoscore.migrating import apply_migrations
from phytoscore.running.postgres import ROLE, Cluster
from phytoscore.running.web import YOUNG_OBJECTS
from tests.once import run_folder
from tests.servers import reachable_folder

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

# These take minutes or mostly wait, and at the end of a run would leave a core idle.
FIRST = (
    "tests/phytoscore/test_serve.py",
    "tests/browser/",
    "tests/frontend/test_queries.py",
    "tests/imaging/photogrammetry/",
    "tests/models_ml/test_training.py",
    "tests/models_ml/test_scoring.py",
)


def pytest_configure():
    run_folder()


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(path) for path in FIRST])


def pytest_collection_finish():
    """As in the web server: the collector would otherwise walk all loaded code again and again."""
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)


@pytest.fixture(scope="session")
def shared():
    """The folder of outside test data, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the outside test data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker):
    """The tests get a cluster of their own, whatever DATABASE_URL says."""
    folder = reachable_folder()
    cluster = Cluster(folder / "postgres")
    cluster.start()
    place = {"HOST": str(cluster.socket_folder), "PORT": "", "USER": ROLE, "NAME": "postgres"}
    django_settings.DATABASES["default"].update(place)
    with django_db_blocker.unblock():
        apply_migrations()
        call_command("migrate", verbosity=0)
    yield
    connections.close_all()
    cluster.stop()
    shutil.rmtree(folder)


@pytest.fixture
def people(db, settings, tmp_path):
    from trials.models import Organisation, User

    files = settings.STORAGES["default"]
    here = files | {"OPTIONS": files["OPTIONS"] | {"location": tmp_path / "files"}}
    settings.STORAGES = settings.STORAGES | {"default": here}
    settings.SCRATCH = tmp_path / "scratch"
    organisation = Organisation.objects.create(name="Test station")
    return SimpleNamespace(
        **{
            name: User.objects.create_user(name, password="right", organisation=organisation)
            for name in ("manager", "rater", "reviewer", "viewer", "outsider")
        }
    )


@pytest.fixture
def trial(people):
    """Three treatments in two blocks. Each person has only the role that they are named for."""
    from trials.services.people import set_roles
    from trials.services.planning import create_trial

    trial = create_trial(
        user=people.manager,
        title="Flea beetle",
        objective="Is Secretox better?",
        crop="brsnw",
        treatments=["Untreated", "Secretox 1 l/ha", "Secretox 2 l/ha"],
        blocks=2,
        seed=987654321,
        application_date=dt.date(2026, 9, 1),
    )
    for role in ("manager", "rater", "reviewer", "viewer"):
        set_roles(user=people.manager, trial=trial, username=role, roles=[role])
    return trial


@pytest.fixture
def assessment(people, trial):
    from trials.services.assessments import add_assessment

    date = dt.date(2026, 9, 8)
    return add_assessment(user=people.manager, trial=trial, variable="damage", date=date)


@pytest.fixture
def photo_set(people, trial):
    from imaging.services.photos import add_photo_set

    return add_photo_set(user=people.manager, trial=trial, date=dt.date(2026, 9, 8))


@pytest.fixture
def survey(people, trial):
    from imaging.services.surveys import add_survey

    return add_survey(user=people.manager, trial=trial, date=dt.date(2026, 9, 8))


@pytest.fixture
def proposed(people, photo_set):
    """Makes a photo whose proposal has crop plants with the given damages, with no model run."""
    from imaging.services.photos import add_photo
    from models_ml.models import AnnotationSet, Box
    from models_ml.plants import Plant
    from tests.pictures import plain_jpeg
    from trials.models import Job

    trial = photo_set.trial
    job = Job.objects.create(
        trial=trial,
        kind="score_photos",
        status="done",
        created_by=people.manager,
        summary={"method": ["A test."]},
    )

    def propose(name, damages, weeds=0):
        data = plain_jpeg(trial.assets.count())
        capture, _ = add_photo(user=people.manager, photo_set=photo_set, name=name, data=data)
        annotations = AnnotationSet.objects.create(
            trial=trial, capture=capture, job=job, crop="BRSNN", scores_damage=True
        )
        kinds = [("BRSNN", damage) for damage in damages] + [("weed", None)] * weeds
        for n, (species, damage) in enumerate(kinds):
            Box.of(annotations, Plant((10 * n, 0, 10 * n + 8, 8), species, 0.9, damage)).save()
        return capture

    return propose
