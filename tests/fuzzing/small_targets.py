"""Like `targets`, for the formats that are a plain table or a little JSON."""

import hashlib
import io
import json
import math
import shutil
from contextlib import redirect_stdout
from dataclasses import asdict

from tests.fuzzing.targets import joined, parted, start_django


def as_json(*values):
    return [json.dumps(value).encode() for value in values]


def protocol(scratch):
    """It arrives as a request's JSON. This stops short of the database."""
    start_django()
    from rest_framework.exceptions import ParseError, ValidationError

    from frontend.api.base import JsonParser
    from frontend.api.protocols import NewProtocol
    from tests.frontend.test_plans import FACTORIAL, PROTOCOL, crossed
    from trials.design.plan import Plan
    from trials.errors import InputError

    scales = [
        {"name": "Grade", "values": [1, 2, 3], "labels": ["a", "b", "c"]},
        {"name": "Height", "minimum": 0, "maximum": 50, "unit": "cm"},
    ]
    own = [{"variable": "other", "scale": scale, "days_after": [7]} for scale in scales]
    two = {"title": "A", "crop": "rape"} | crossed("a1", "a2", "b1", "b2")
    seeds = [
        PROTOCOL,
        PROTOCOL | {"design": "latin", "blocks": 3, "assessments": own},
        PROTOCOL | {"design": "crd", "blocks": 2, "columns": 2},
        *(two | FACTORIAL | {"design": design} for design in ("factorial", "split-plot")),
    ]

    def read(data):
        try:
            given = NewProtocol(data=JsonParser().parse(io.BytesIO(data)))
            given.is_valid(raise_exception=True)
        except (ParseError, ValidationError):
            raise InputError("The API answers 400.") from None
        plan = {k: v for k, v in given.validated_data.items() if k in Plan.__dataclass_fields__}
        return json.dumps(asdict(Plan.of(plan).checked()), allow_nan=False)

    return as_json(*seeds), read


def rig(scratch):
    """With the other files that describe a capture: a camera's profile and a panel."""
    from imaging.photogrammetry.planning import read_rig
    from imaging.radiometry import PROFILES, read_panel, read_profile

    plain = {"camera": "survey3w", "height_m": 1.5, "speed_m_s": 0.08, "interval_s": 2.5}
    plain |= {"strip_spacing_m": 0.2, "photos_per_strip": 5}
    camera = {"name": "A", "width_px": 4000, "height_px": 3000, "pixel_um": 2, "focal_mm": 8}
    more = {"camera": camera | {"f_number": 2.8, "exposure_s": 0.01}, "serpentine": False}
    more |= {"origin_m": [1, 2], "target_side_m": 0.01, "plant_height_m": 0.9}
    profile = PROFILES["survey3-rgn"].as_json() | {"corner_brightness": 0.6, "curve": "linear"}
    shape = {"type": "Polygon", "coordinates": [[[1, 2], [3.5, 2], [3.5, 4], [1, 2]]]}
    panel = {"features": [{"properties": {"name": "white", "red": 0.8}, "geometry": shape}]}
    seeds = as_json(plain, plain | more, plain | {"camera": {"preset": "survey3w"}}, profile, panel)

    def read(data):
        if b"height_m" in data:
            found = read_rig(data, "rig.json")
            assert all(map(math.isfinite, found.nominal_positions(7).flat))
            json.dumps([list(curve.flat) for curve in found.sigma_z_curves().values()])
            return found, found.warnings(), json.dumps(found.as_json(), allow_nan=False)
        if b"cross_talk" in data:
            return read_profile(data, "profile.json")
        return read_panel(data, "panel.json" if data.startswith(b"{") else "panel.csv")

    return [*seeds, b"name;x0;y0;x1;y1;red;nir\nwhite;1;2;3,5;4;0,878;0,865\n"], read


def _fitted():
    """A small model, and pots that it can score."""
    from dataclasses import replace

    from models_ml.phygen.fitting import fit
    from tests.pot_tables import made_up_trial

    rows = [
        replace(row, predictors={n: round(row.predictors[n], 3) for n in ("area", "ndvi_mean")})
        for row in made_up_trial(1, blocks=2).rows
    ]
    return fit(rows).model, [row for row in rows if row.pot in ("0", "5", "11") and row.daa < 10]


def _scored(model, rows):
    from models_ml.phygen.prediction import predict
    from models_ml.phygen.summary import cautions, scores_json, scores_table

    found = predict(model, rows)
    assert all(0 <= each.score <= 100 for each in found if each)
    json.dumps(scores_json(rows, found), allow_nan=False)
    return list(cautions(rows, found)), list(scores_table(rows, found, True)[1])


def predictors(scratch):
    from models_ml.phygen.table import read_pots
    from tests.pot_tables import as_csv

    model, rows = _fitted()
    header = "pot;DAA;Control;area;ndvi_mean;score\r\n"
    by_hand = f"May\r\n{header}a;3;yes;1,5;0,5;0\r\nb;3;;0;NA;\r\n\ufeff{header}c;3;no;;;88"

    def read(data):
        return _scored(model, read_pots(io.BytesIO(data), scored=b"score" in data).rows)

    return [as_csv(rows), by_hand.encode()], read


def phygen(scratch):
    from models_ml.phygen.model import read_model

    model, rows = _fitted()

    def read(data):
        found = read_model(data, "model.json")
        assert read_model(found.as_bytes(), "again.json") == found
        return found.description(), _scored(found, rows)

    return as_json(model.as_json()), read


def archive(scratch):
    """Its chain and manifest are made anew, or nearly every mutation would only spoil a hash."""
    from phytoscore.commands.verify import command
    from trials.archive.packing import Member, packed

    signer = {"name": "A", "statement": "True.", "signed_at": "2026-09-01T10:00:00+00:00"}
    tables = ("trials_score", "trials_signature", "trials_amendment", "trials_signature")
    after = {"id": "s1", "value": 5.5, **signer}
    entries = (["@", 1, n, "", "", t, "", None, after, ""] for n, t in enumerate(tables, 1))
    record = {"title": "A", "audit": {"entries": 4, "head": "@"}, "signatures": [signer]}
    seed = {"audit.jsonl": b"\n".join(as_json(*entries)), "record.json": json.dumps(record)}
    seed = joined(seed | {"scores.csv": "score_id,value\r\ns1,5.5\r\n"})

    def sealed(data):
        files, head, lines = parted(data), b"", []
        for line in files.get("audit.jsonl", b"").splitlines():
            lines.append(line.replace(b"@", head))
            head = hashlib.sha256(lines[-1]).hexdigest().encode()
        files["audit.jsonl"] = b"\n".join(lines)
        return b"".join(packed(Member(n, [text.replace(b"@", head)]) for n, text in files.items()))

    def read(data):
        (path := scratch / "a.zip").write_bytes(data if data.startswith(b"PK") else sealed(data))
        with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")):
            command.callback(path, head=None, data=None, as_json=len(data) % 2)

    return [seed, sealed(seed)], read


def studio(scratch):
    """The text in an uploaded dataset or model."""
    from models_ml.cards import Card
    from models_ml.datasets import boxed_images, description, scored_images
    from models_ml.studio.checking import checked_card

    about = {"licence": "CC0", "species": ["rape"], "credits": ["A"], "limits": {"any": ["B"]}}
    card = Card("damage", ["BRSNN"], 0.5, {"curve": []}, [{"mae": 1}], about["limits"], ["A"])
    boxes = {"images/val/a.jpg": "", "labels/val/a.txt": "0 0.5 0.5 0.2 0.1\n\n1 .1 .1 .1 .1"}
    seeds = [
        {"data.yaml": "path: &a .\nnames:\n  0: rape\n  1: weed\n"} | boxes,
        {"data.yaml": "x: &a {0: 2026-05-08, 1: !!str b}\nnames: *a\n"} | boxes,
        {"labels.csv": "image,damage,group,split\nimages/a.jpg,1.5,g,val\nb.jpg,0,h,train"},
        {"about.json": json.dumps(about), "labels.csv": "image;damage;split\na.jpg;1,5;VAL"},
        {"card.json": json.dumps(asdict(card))},
    ]

    def read(data):
        shutil.rmtree(folder := scratch / "upload", ignore_errors=True)
        for name, content in (files := parted(data)).items():
            (path := folder / name.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        if "card.json" in files:
            return checked_card(folder)
        images = (boxed_images if "data.yaml" in files else scored_images)(folder, "val")
        return images, description(folder)

    return map(joined, seeds), read
