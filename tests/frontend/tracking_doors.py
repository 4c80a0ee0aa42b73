"""The addresses of plants followed between dates."""

from tests.doors import MANAGER, REVIEWER, SEE_PHOTOS


def confirmation(records):
    return {"losses": [records["loss"].pk], "decision": "confirmed"}


DOORS = [
    ("photo-set", "get", "photo_set", SEE_PHOTOS, None),
    ("tracking", "get", "photo_set", SEE_PHOTOS, None),
    ("losses", "get", "photo", SEE_PHOTOS, None),
    ("plant-history", "get", "photo", SEE_PHOTOS, None),
    ("api:tracking", "get", "photo_set", SEE_PHOTOS, None),
    ("api:tracking", "post", "photo_set", MANAGER, {}),
    ("api:job", "get", "job", SEE_PHOTOS, None),
    ("api:losses", "get", "photo", SEE_PHOTOS, None),
    ("api:losses", "post", "photo", REVIEWER, confirmation),
    ("api:plant-history", "get", "photo", SEE_PHOTOS, None),
]
