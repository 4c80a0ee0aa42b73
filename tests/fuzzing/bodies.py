"""Valid requests that the access table lacks, or has in too bare a form."""

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.frontend.test_plans import PROTOCOL
from tests.pictures import plain_jpeg
from tests.pipelines import plan
from tests.surveys import RIG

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
}
MORE_DOORS = [(name, method, "any", (), body) for (name, method), body in BODIES.items()]
MORE_DOORS.append(("api:outlook", "get", "any ?treatments=4", (), None))


def body_of(door, records):
    body = door[4](records) if callable(door[4]) else door[4]
    body = PHOTO if body == "a file" else body
    return {"file": body} if isinstance(body, SimpleUploadedFile) else body
