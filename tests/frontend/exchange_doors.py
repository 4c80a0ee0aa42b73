"""Who may export a day's plants, and who may import them."""

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.doors import MANAGER, REVIEWER, SEE_PHOTOS, UNBLINDED


def annotations(records):
    image = f'<image name="{records["photo"].pk}.jpg" width="120" height="90">'
    box = '<box label="weed" xtl="50" ytl="50" xbr="60" ybr="60"/>'
    return SimpleUploadedFile("a.xml", f"<annotations>{image}{box}</image></annotations>".encode())


DOORS = [
    ("exchange", "get", "day", SEE_PHOTOS, None),
    ("api:annotation-export", "get", "day ?to=cvat&photos=true", SEE_PHOTOS, None),
    ("api:annotation-export", "get", "day ?to=coco&original_names=true", UNBLINDED, None),
    ("api:annotation-import", "post", "day", MANAGER | REVIEWER, annotations),
]
