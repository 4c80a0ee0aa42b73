"""Valid requests that the access table lacks, or has in too bare a form."""

from dataclasses import dataclass, field

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import resolve, reverse

from models_ml.services import training
from models_ml.services.datasets import upload_dataset
from models_ml.services.versions import promote, upload_version
from tests import studios
from tests.frontend.test_plans import PROTOCOL
from tests.pictures import plain_jpeg
from tests.pipelines import plan
from tests.surveys import RIG
from trials.models import User
from trials.services.invitations import invite
from trials.services.passwords import reset_secret
from trials.services.people import create_token

PHOTO = SimpleUploadedFile("x.jpg", plain_jpeg(77))
SHEET = SimpleUploadedFile(
    "x.csv", b"plot,block,treatment,count\n101,1,A,1\n102,1,B,2\n201,2,B,3\n202,2,A,4"
)
SCORES = SimpleUploadedFile("x.csv", b"plot,height\n101,1\n102,2")
APPLIED = {"application_date": "2026-09-01"}
BODIES = {
    ("api:tokens", "post"): {"username": "manager", "password": "right"},
    ("api:score", "post"): {"photo": PHOTO, "crop": "BRSNW"},
    ("api:logo", "post"): {"file": PHOTO},
    ("api:plan", "post"): RIG,
    ("api:trials", "post"): plan(3, 2),
    ("api:import-trial", "post"): {"file": SHEET, "store": True, "title": "A", "crop": "BRSNW"}
    | APPLIED,
    ("api:imports", "post"): {"file": SCORES, "store": True, "date": "2026-09-20"},
    ("api:photos", "post"): {"photo": PHOTO},
    ("api:rating-photos", "post"): {"photo": PHOTO, "plot": "101"},
    ("api:protocols", "post"): PROTOCOL,
    ("api:protocol", "put"): PROTOCOL | {"version": 1},
    ("api:protocol", "delete"): None,
    ("api:protocol-trials", "post"): APPLIED,
    ("api:logo", "delete"): None,
    ("api:email", "put"): {"email": "manager@example.org", "password": "right"},
    ("api:password-resets", "post"): {"account": "outsider"},
}
MORE_DOORS = [(name, method, "any", (), body) for (name, method), body in BODIES.items()]
MORE_DOORS.append(("api:outlook", "get", "any ?treatments=4", (), None))


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict = field(default_factory=dict)
    body: object = None
    signed_in: bool = True

    @property
    def ids(self):
        return {"id" if k == "pk" else k: str(v) for k, v in resolve(self.path).kwargs.items()}

    @property
    def is_form(self):
        values = self.body.values() if isinstance(self.body, dict) else ()
        return any(isinstance(value, SimpleUploadedFile) for value in values)


def body_of(door, records):
    body = door[4](records) if callable(door[4]) else door[4]
    body = PHOTO if body == "a file" else body
    return {"file": body} if isinstance(body, SimpleUploadedFile) else body


def requests_of_no_trial(records):
    """Those that need a secret, or a record in a certain state.

    No rollback brings a file back, so what is removed here is made for that.
    """

    def request(method, name, key=None, body=None, **more):
        return Request(method, reverse(f"api:{name}", args=key and [key]), body=body, **more)

    def as_file(files):
        return SimpleUploadedFile("a.zip", studios.zip_of(files).read())

    user, trial = User.objects.get(username="manager"), records["trials"]["field"]
    dataset, model = records["datasets"]["any"], records["models"]["any"]
    own = {"user": user, "file_name": "Spare.zip"}
    labels, weights = as_file(studios.scored_files()), as_file(studios.model_files(threshold=0.4))
    spare_dataset = studios.finished(upload_dataset(**own, file=labels)).dataset
    spare_model = upload_version(**own, file=as_file(studios.model_files(threshold=0.3)))
    job = training.cancel(user=user, job=training.start_training(user=user, dataset=dataset))
    _, secret = invite(user=user, trial=trial, roles=["rater"])
    password = {"password": "Seven owls at noon"}
    newcomer = {"username": "new", "name": "New", **password}
    reset = reset_secret(User.objects.get(username="outsider"))
    return [
        request("get", "join", secret),
        request("post", "join", secret, newcomer, signed_in=False),
        request("put", "password-reset", reset, password, signed_in=False),
        request("delete", "token", create_token(user=user, name="Spare")[0].pk),
        request("post", "datasets", body={"name": "A", "kind": "damage", "trials": [trial.pk]}),
        request("post", "upload-dataset", body={"file": labels}),
        request("delete", "dataset", spare_dataset.pk),
        request("post", "train", dataset.pk, {"settings": {"batch": 8}}),
        request("post", "validations", dataset.pk, {"versions": [spare_model.pk]}),
        request("delete", "model-job", job.pk),
        request("post", "resume-training", job.pk),
        request("post", "discard-job", job.pk),
        request("post", "models", body={"file": weights}),
        request("delete", "model-version", spare_model.pk),
        request("post", "promotions", model.pk),
        request("delete", "promotion", promote(user=user, version=model).pk),
    ]
