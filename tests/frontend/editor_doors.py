"""Who may see the editor's pictures, and copy a frame."""

from tests.doors import REVIEWER, SEE_PHOTOS

DOORS = [
    ("api:full-size", "get", "photo", SEE_PHOTOS, None),
    ("api:damage-seen", "get", "photo", SEE_PHOTOS, None),
    ("api:copy-frame", "post", "photo", REVIEWER, {}),
]
