"""The addresses of single plants, and of teaching."""

from tests.doors import ALL, MANAGER, RATER, REVIEWER, SEE_PHOTOS, UNBLINDED

SCORERS = RATER | REVIEWER
DOORS = [
    ("trial", "get", "trial", ALL, None),
    ("gallery", "get", "trial", SCORERS, None),
    ("plant-marks", "get", "trial", SEE_PHOTOS, None),
    ("teaching", "get", "trial", UNBLINDED, None),
    ("lesson", "get", "damage", UNBLINDED, None),
    ("lesson", "get", "species", UNBLINDED, None),
    ("api:gallery", "get", "trial", SCORERS, None),
    ("api:plant-scores", "get", "trial", ALL, None),
    ("api:plants-to-mark", "get", "trial", SEE_PHOTOS, None),
    ("api:specimen-picture", "get", "plant small", ALL, None),
    ("api:specimen-score", "put", "plant", SCORERS, {"damage": 35}),
    ("api:specimen-score", "delete", "plant", SCORERS, None),
    ("api:specimen-mark", "put", "plant", REVIEWER, {"is_crop": False}),
    ("api:teaching", "get", "trial", UNBLINDED, None),
    ("api:teaching", "post", "trial", MANAGER, None),
    ("api:lessons", "get", "trial", UNBLINDED, None),
    ("api:lessons", "post", "trial", MANAGER, {"subject": "damage"}),
    ("api:lesson", "get", "damage", UNBLINDED, None),
    ("api:lesson", "get", "species", UNBLINDED, None),
    ("api:applied-lesson", "put", "species", MANAGER, None),
    ("api:applied-lesson", "delete", "damage", MANAGER, None),
    ("api:job", "get", "job", UNBLINDED, None),
]
