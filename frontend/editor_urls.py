"""The editor's addresses, besides those of a photo's plants."""

from frontend.api import photo_views, plants

ENDPOINTS = (
    ("photos/<int:pk>/full-size", photo_views.FullSize, "full-size"),
    ("photos/<int:pk>/damage-seen", photo_views.DamageSeen, "damage-seen"),
    ("photos/<int:pk>/copy-frame", plants.CopyFrame, "copy-frame"),
)
