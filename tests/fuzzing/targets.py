"""For each parser, valid inputs and a function that reads one.

Imports are late, so that only the parser being fuzzed is loaded and watched.
"""

import io
import json
import math
import os
import re
import shutil
from importlib import import_module
from pathlib import PurePosixPath
from unittest import mock

PART = re.compile(rb"\n==> ([\w/-]{1,40}\.\w{1,7}) <==\n")


def joined(files):
    """Several files as one input. In a ZIP, nearly every mutation would only spoil a checksum."""
    contents = (data.encode() if isinstance(data, str) else data for data in files.values())
    pairs = zip(files, contents, strict=True)
    return b"".join(f"\n==> {name} <==\n".encode() + data for name, data in pairs)


def parted(data):
    _, *pieces = PART.split(data)
    return dict(zip(map(bytes.decode, pieces[::2]), pieces[1::2], strict=True))


def start_django():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    import_module("django").setup()


def raw(scratch):
    """A Survey3's RAW has its size and tags from a JPG, so this reads a folder of any photos."""
    import cv2
    import numpy as np
    from PIL.ExifTags import GPS, IFD, Base

    from imaging.cameras.frames import read_frames
    from imaging.cameras.photos import read_photo, upright_size
    from tests.imaging.test_frames import FORMATS, RGN, packed, tagged
    from tests.pictures import saved_as
    from trials.errors import InputError

    lens = {Base.FocalLength: 3.37, Base.FocalLengthIn35mmFilm: 19, Base.FNumber: 2.8}
    lens |= {Base.ExposureTime: 0.002, Base.ISOSpeedRatings: 100, Base.ExifImageWidth: 16}
    lens |= {Base.FocalPlaneXResolution: 100.0, Base.FocalPlaneResolutionUnit: 3}
    place = {GPS.GPSLatitude: (45.0, 4.0, 1.5), GPS.GPSLatitudeRef: "S", GPS.GPSAltitude: 200.0}
    place |= {GPS.GPSLongitude: (7.0, 35.0, 2.5), GPS.GPSLongitudeRef: "E"}
    tags = {Base.Orientation: 6, IFD.Exif: lens, IFD.GPSInfo: place}
    pixels = np.full((16, 16, 3), 90, np.uint8)
    jpg, counts = saved_as(pixels, "JPEG", exif=tagged(RGN | tags)), np.arange(256) * 16 + 15
    seeds = [
        {"a_001.RAW": packed(counts), "a_002.JPG": jpg},
        {"b.raw": packed(counts), "b.jpg": jpg, "c.jpg": jpg + b"\0", "d.dng": b""},
        *({f"a.{end}": saved_as(pixels, kind, exif=tagged(tags))} for kind, end in FORMATS.items()),
        *(
            {f"a{end}": cv2.imencode(end, pixels * np.uint16(200))[1].tobytes()}
            for end in (".png", ".tif")
        ),
        {"a.jpg": saved_as(pixels, "JPEG", progressive=True)},
        {"a.png": cv2.imencode(".png", pixels[..., 0] * np.uint16(200))[1].tobytes()},
        {"a.png": cv2.imencode(".png", np.dstack([pixels, pixels[..., 0]]))[1].tobytes()},
    ]

    def read(data):
        shutil.rmtree(folder := scratch / "photos", ignore_errors=True)
        folder.mkdir()
        for name, content in parted(data).items():
            (folder / PurePosixPath(name).name).write_bytes(content)
        frames, left_out = read_frames(folder)
        if not frames:
            raise InputError(" ".join(left_out.values()))
        for frame in frames:
            assert all(math.isfinite(value or 0) for value in (frame.exposure, frame.focal_px))
            # Within the limits, a large photo may take its time.
            if frame.width * frame.height < 10**6:
                assert frame.linear().shape == (frame.height, frame.width, 3)
                assert frame.grey(2).shape == (frame.height // 2, frame.width // 2)
                assert read_photo(frame.path).shape[2] == 3
                upright_size(frame.path.read_bytes(), frame.path.name)
        return frames, left_out

    return map(joined, seeds), read


def control(scratch):
    from imaging.photogrammetry.control_files import combined, read_control

    seeds = [
        "label,x,y,z,sd_xy_mm,sd_z_mm,role\nA,0,0,0,10,20,Check point\nB,1,1,1,,,GCP\nTotal,1,1,1",
        "point 1 1,234 20,5 0\r\npoint 2 -3 4,125 0,35",
        "A,0,0,0,0.01,0.02,check\nB,1,1,1\na.jpg,A,10.5,20,1.0",
        "\ufeffBench 3, May\r\nName;X (ft);Y (ft);Z (cm);check\r\n'=1;1,234;20,5;NA;yes",
        '# CoordinateSystem: LOCAL_CS["Local Coordinates (m)",UNIT["metre",1]]\n'
        "#Label,Enable,X,Y,Z,Accuracy_(m)\nA,0.0,0,0,0,0.01/0.02\nC,1,,,,\n#Total error,,,,,",
        "WGS84 UTM 33S\n500000 7000000 10 1.5 2 a.JPG\n500002 7000000 10 7 8 b.jpg north post",
        "label\tlatitude\tlongitude\theight\nA\t45.0001\t7.5\t240\nB\t45.0002\t7.5001\t241",
        "EPSG:2263\nid|easting|northing|elevation\n1|990000|200000|30\n2|990010|200005|31",
        "+proj=utm +zone=32 +datum=WGS84 +units=m\nA 500000 5000000 1\nB 500001 5000001 2",
        "t 1;0;0;0\n\nKnown distances\nfrom;to;distance;accuracy\nT 1;t 2;1,5;0,001",
        "#Label,Distance_(m),Accuracy_(m)\ntarget 1_target 2,1.5,0.001",
        "label,image,x,y\nT1,a.jpg,10.5,20",
        "EPSG:32632\n500000 5000000 1 2 3 a.jpg\fEPSG:4326\n9.0001 45.15 1 2 3 b.jpg",
        "A,0,0,0\na.jpg,A,1,2\fa,0,0,0,0.01\nB,1,1,1\nA.JPG,a,1,2",
    ]

    def read(data):
        found = combined([read_control(part, "control.txt") for part in data.split(b"\f", 2)])
        assert all(math.isfinite(value) for point in found.points for value in point.xyz[:2])
        assert all(0 < distance.metres < math.inf for distance in found.distances)
        return found

    return map(str.encode, seeds), read


def sheets(scratch):
    """A workbook is unpacked by a process whose every failure is a refusal. Text stands for it,
    with ^ in a cell that is merged with the one above."""
    from tests.workbooks import shell
    from trials.design.recognition import recognise, settled
    from trials.errors import InputError
    from trials.sheets import workbook
    from trials.sheets.layouts import layout_of
    from trials.sheets.observations import Columns, read_observations
    from trials.sheets.reading import read_sheet
    from trials.sheets.table import text_of
    from trials.sheets.telling import reading_json, reading_text

    binary = workbook.SIGNATURES[1]
    of_shell = {
        f"{sheet.name.replace(' ', '_')}.tsv": "\n".join("\t".join(c) for _, c in sheet.records)
        for sheet in workbook.read_sheets(shell(plots=[(1, 101), (2, 102), (3, 201)]))
    }
    trait = {"name": "Vigour", "format": "categorical", "categories": '[{"value": "low"}]'}
    seeds = [
        "plot,damage,notes\n101,1.5,hail\n102,NA,\nMean,1.5,",
        "sep=;\r\nNorth;;\r\nPlot No.;Block;Treatment;Row;Column;damage % 7 DAA 2026-05-08\r\n"
        "101;1;Untreated;1;1;1,5 %\r\n102;1;2,4-D;1;2;0\r\n"
        "201;2;2,4-D;2;1;3\r\n202;2;Untreated;2;2;4",
        "plot\ttrait\tvalue\tdate\tsubsample\trater\tunit\n101\tdamage\t1.5\t13/04/2026\t1\tA\t%\n"
        "102\tcount\t3\t8 May 2026 3:04 PM\t2\tB\t",
        '"plot_id","trait","value","timestamp","person","location","number"\n'
        '"a1","height","12","2026-05-08 10:11:12.123+02:00","A B","45.1;7.5","1"',
        "trial,rep,entry,rate,rate unit,control,plot,height 1,height 2\nA,1,1,2,l/ha,yes,1,3,4\n"
        "B,1,2,0,l/ha,no,1,5,6",
        "trait,format,defaultValue,minimum,maximum,details,categories,isVisible,realPosition\n"
        "Height,numeric,,0,100,cm,,true,1\nGrade,categorical,,,,,1/2/3,true,2\nSeen,date,,,,,,true,3",
        "plot,sample_id,treatment,site,crop,objective,height\n"
        'Alpha 1,s1,Alpha,N,rape,x,"3,2026-05-08 10:11:12"\nAlpha 1,s2,Alpha,N,rape,y,"1,234"\n'
        "2,2_subplot_1,Beta,N,maize,,<5",
        "plot;rep;treatment;row;column;factor a;factor b;damage\n"
        + "".join(
            f"{n};{n // 4 + 1};{n % 4 + 1};{n // 4};{n % 4};a{n % 4 // 2};b{n % 2};1.00{n}\n"
            for n in range(8)
        ),
        "plot,block,treatment,row,column,damage\n"
        + "".join(f"{n},{n // 3},{(n + n // 3) % 3 + 1},{n // 3},{n % 3},{n}\n" for n in range(9)),
        json.dumps({"traits": [trait, {"name": "N", "format": "percent", "attributes": {}}]}),
    ]
    seeds.append("# For analyse\ntreatment;block;damage\nA;1;1,5\nB;1;NA\nA;2;3\nb;2;4\nB;2;5")
    seeds = [*map(str.encode, seeds), binary + joined(of_shell)]
    seeds.append(binary + joined({"May.tsv": "plot\tdamage\n1\t0.5", "June.tsv": "plot\tn\n1\t2"}))
    seeds.append(binary + joined({"A.tsv": "plot\tblock\tn\n1\t1\t2\n2\t^\t3\n3\t2\t4"}))

    def unpacked(data):
        if not data.startswith(binary):
            raise InputError(workbook.DAMAGED)
        return json.dumps([sheet(name, text_of(text)) for name, text in parted(data).items()])

    def sheet(name, text):
        rows = [[cell.strip() for cell in line.split("\t")] for line in text.split("\n")]
        width = min(max(map(len, rows)), 50)
        filled = [(n, (row + [""] * width)[:width]) for n, row in enumerate(rows, 1)]
        records = [(line, cells) for line, cells in filled if any(cells)]
        ups = [(n - 1, row.index("^")) for n, row in records if "^" in row and n > 1]
        merged = [[(row - 1, column), (row, column)] for row, column in ups]
        return {"name": name[:-4].replace("_", " "), "records": records, "merged": merged}

    def read(data):
        if data.startswith(b"#"):
            return read_observations(
                io.BytesIO(data), Columns("damage", "treatment", block="block")
            )
        reading = read_sheet(data)
        json.dumps(told := reading_json(reading), allow_nan=False, default=str)
        layout = reading.units and layout_of(reading)
        if layout and not (reading.errors or layout.errors):
            recognise(
                settled(layout.units), {n: each.levels for n, each in layout.treatments.items()}
            )
        return told, list(reading_text(reading)), layout

    mock.patch.object(workbook, "_unpacked", unpacked).start()
    return seeds, read


def annotations(scratch):
    from models_ml.exchange.bundle import Bundle
    from models_ml.exchange.reading import read_export
    from tests.annotation_files import box, coco, cvat, label_studio, result, zipped

    shapes = box(damage=12.5, more='rotation="30"') + '<polygon label="w" points="1,2;30,4;5,60"/>'
    shapes += '<ellipse label="w" cx="9" cy="9" rx="3" ry="4"/>'
    shapes += '<mask label="w" left="1" top="2" width="3" height="4"/>'
    task = "<task><id>1</id><labels><label><name>w</name><attributes><attribute><name>damage</name>"
    task += "<default_value>0</default_value></attribute></attributes></label></labels>"
    task += "<original_size><width>120</width><height>80</height></original_size></task>"
    track = f'<track label="w" task_id="1">{box(more="frame=" + repr("3"))}</track>'
    drawn = {"x": 10, "y": 10, "width": 20, "height": 30, "rotation": 5}
    regions = (
        result("rectanglelabels", **drawn, rectanglelabels=["rape"]),
        result("number", name="damage", number=5),
        result("polygon", "p", points=[[1, 2], [30, 4], [5, 60]]),
        result("ellipse", "e", x=9, y=9, radiusX=3, radiusY=4),
    )
    outlined = {"segmentation": [[1, 2, 30, 4, 5, 60]], "iscrowd": 0}
    yolo = {
        "data.yaml": "names:\n  0: rape\n  1: weed\n",
        "train.txt": "./images/train/a.jpg\n",
        "labels/train/a.txt": "0 0.5 0.5 0.2 0.1\n1 0.1 0.1 0.4 0.1 0.3 0.5\n",
        "damage.csv": "image,x,y,width,height,damage\nimages/train/a.jpg,0.5,0.5,0.2,0.1,7\n",
    }
    seeds = [
        {"a.xml": cvat({"a.jpg": shapes})},
        {"a.xml": f"<annotations><meta>{task}</meta>{track}</annotations>"},
        {"instances_val.json": coco({"bbox": [1, 2, 3, 4], "attributes": {"damage": 5}}, outlined)},
        {"a.json": label_studio(*regions, image="/data/local-files/?d=day/a.jpg")},
        {"obj.names": "rape\n", "obj_train_data/a.txt": "0 0.5 0.5 0.2 0.1 0.9\n"},
        yolo,
        yolo | {"data.yaml": "names: [&a rape, *a]\nkpt_shape: [1, 2]"},
    ]

    def read(data):
        packed = data if data.startswith(b"PK") else zipped(parted(data), method=0)
        reading = read_export(Bundle.of_file("export.zip", io.BytesIO(packed)))
        for shape in (shape for image in reading.images for shape in image.shapes):
            x0, y0, x1, y1 = shape.box
            assert 0 <= x0 < x1 <= 1
            assert 0 <= y0 < y1 <= 1
            assert 0 <= (shape.damage or 0) <= 100
        return reading

    return [*map(joined, seeds), zipped(yolo)], read


def outlines(scratch):
    # The module that makes GeoTIFFs also has services.
    start_django()
    from rasterio.crs import CRS

    from imaging.vegetation.importing import read_outlines
    from imaging.vegetation.outlines import Outline, as_geojson
    from tests.annotation_files import zipped
    from tests.gardens import painted, write
    from tests.imaging.vegetation.test_outlines import shapefile_of
    from tests.surveys import geotiff

    (raster := scratch / "orthomosaic.tif").write_bytes(geotiff(size=(100, 100)))
    corners = [(0.1, 0.1), (0.3, 0.1), (0.3, 0.3), (0.1, 0.3)]
    pots = [
        Outline.of(name, [(500_000 + x + shift, 5e6 - y) for x, y in corners])
        for name, shift in (("101", 0), ("102", 0.5))
    ]
    shapes = shapefile_of(pots, CRS.from_epsg(32632)) | {"Pots.cpg": b"1252"}
    geojson = {"pots.geojson": json.dumps(as_geojson(pots, "EPSG:32632"))}
    ring = [[9 + x / 1e5, 45.153477 - y / 1e5] for x, y in corners]
    hole = [[9 + (x + 0.2) / 2e5, 45.153477 - (y + 0.2) / 2e5] for x, y in corners]
    parts = {
        "type": "MultiPolygon",
        "coordinates": [[ring, hole], [[[x + 1e-5, y] for x, y in ring]]],
    }
    urn = {"crs": {"properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}}}
    in_degrees = [{"a.json": json.dumps(parts)}, {"a.json": json.dumps(parts | urn | {"id": 1.0})}]
    local = write(scratch / "bench.tif", painted())

    def read(data):
        files = {"pots.zip": data} if data.startswith(b"PK") else parted(data)
        return read_outlines(files, local if b"bench." in data else raster)

    seeds = [geojson, shapes, *in_degrees, {"bench.json": json.dumps(as_geojson(pots, None))}]
    return [*map(joined, seeds), zipped(geojson)], read
