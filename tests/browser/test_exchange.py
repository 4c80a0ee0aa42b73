"""Photos that arrive with trouble, and their plants to and from an annotation program."""

import pytest
from playwright.sync_api import expect

from tests.annotation_files import box, cvat, read, unzipped
from tests.pictures import plain_jpeg


@pytest.fixture
def day(server):
    plan = {"title": "Exchanged", "crop": "BRSNN", "treatments": ["A", "B"], "blocks": 2}
    trial = server.api("POST", "trials", json=plan | {"application_date": "2026-09-01"})["id"]
    return server.api("POST", f"trials/{trial}/photo-sets", json={"date": "2026-09-08"})["id"]


def file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def test_an_upload_cut_off_halfway_sends_only_the_rest_and_names_a_truncated_file(
    server, day, sign_in
):
    photos = [file(f"{plot}.JPG", plain_jpeg(plot)) for plot in (101, 102, 201)]
    page = sign_in()
    page.goto(f"/photo-sets/{day}/", wait_until="networkidle")
    page.locator("#files").set_input_files(photos[:1])
    expect(page.locator("#photos li")).to_have_count(1)
    page.context.set_offline(True)
    page.locator("#files").set_input_files(photos[1:])
    expect(page.locator("#uploading")).to_contain_text("Trying again")
    page.close()
    page.context.set_offline(False)
    page, sent = page.context.new_page(), []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    page.goto(f"/photo-sets/{day}/", wait_until="networkidle")
    page.locator("#files").set_input_files([file("202.jpg", plain_jpeg()[:2000]), *photos])
    expect(page.locator("#photos li")).to_have_count(3)
    expect(page.locator("#refused")).to_have_text("202.jpg is truncated or damaged. Copy it again.")
    assert len(sent) == 3


def test_annotations_are_previewed_imported_and_exported(server, day, sign_in, look):
    for plot in (101, 102):
        photo = {"photo": (f"{plot}.jpg", plain_jpeg(plot))}
        server.api("POST", f"photo-sets/{day}/photos", files=photo)
    shapes = box(label="Oilseed rape", damage=12.5) + '<points label="a" points="1,1"/>'
    shapes += box((60, 9, 70, 19), "&lt;b&gt; &quot;mallow&quot;")
    xml = cvat({"101.jpg": shapes, "102.jpg": "", "IMG_0042.jpg": box()}, (120, 90))
    page = sign_in()
    page.goto(f"/photo-sets/{day}/")
    page.get_by_role("link", name="Import and export").click()
    look(page, "exchange")
    page.locator("#file").set_input_files(file("annotations.xml", xml.encode()))
    expect(page.locator("#status")).to_have_text('Say which species “<b> "mallow"” is.')
    page.get_by_label('<b> "mallow"').select_option(label="Weed")
    expect(page.locator("#status")).to_have_text("Ready: 1 photo will change.")
    look(page, "exchange-preview")
    page.set_viewport_size({"width": 390, "height": 800})
    look(page, "exchange-preview-phone")
    page.locator("#store").click()
    expect(page.locator(".notice.success")).to_contain_text("Imported annotations.xml")
    page.get_by_role("link", name="Import and export").click()
    look(page, "exchange-phone")
    with page.expect_download() as download:
        page.get_by_role("button", name="YOLO").click()
    [image] = read(unzipped(download.value.path().read_bytes())).images
    assert [(s.label, s.damage) for s in image.shapes] == [("BRSNN", 12.5), ("weed", None)]
