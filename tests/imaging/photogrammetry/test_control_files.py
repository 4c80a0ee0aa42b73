import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio.crs import CRS

from imaging.photogrammetry.control import Control, ControlPoint, Distance, Mark
from imaging.photogrammetry.control_files import read_control
from imaging.photogrammetry.control_merging import combined
from trials.errors import InputError

POINTS = (ControlPoint("point 1", (1.234, 20.5, 0)), ControlPoint("point 2", (-3, 4.125, 0.35)))


def read(text, **options):
    return read_control(text.encode(), "gcp.txt", **options)


@pytest.mark.parametrize(
    "text",
    [
        "label,x,y,z\npoint 1,1.234,20.5,0\npoint 2,-3,4.125,0.35\nTotal,-1.766,24.625,0.35",
        "point 1,1.234,20.5,0,,\n\n,,,\npoint 2, -3, 4.125, 0.35,,\n",
        "point 1 1.234 20.5 0\r\r\npoint 2  -3 4.125 0.35 \r\r\n",
        "point 1 1,234 20,5 0\npoint 2 -3 4,125 0,35",
        "point 1\t1.234\t20.5\t0\npoint 2\t−3\t4.125\t0.35",
        "\ufeffBench 3, May 2024\r\nName;X (m);Y (m);Z (m)\r\npoint 1;1,234;20,5;0\r\n"
        "point 2;-3;4,125;0,35",
        "Point name x y z\npoint 1 1.234 20.5 0\npoint 2 -3 4.125 0.35",
        'id,Northing,Easting,Elevation,name\n7,"20,5","1,234",0,point 1\n'
        '8,"4,125",-3,"0,35",point 2',
        "local\ntag,x_mm,y_mm,z_cm\npoint 1,1234,20500,0\n# moved\npoint 2,-3000,4125,35",
    ],
)
def test_the_same_points_however_they_are_saved(text):
    control = read(text)
    assert [point.label for point in control.points] == ["point 1", "point 2"]
    assert [point.xyz for point in control.points] == [pytest.approx(p.xyz) for p in POINTS]
    assert control.crs is None
    assert not any(point.accuracy_m or point.check for point in control.points)


def test_labels_stay_text_and_a_missing_height_is_not_zero():
    control = read("label,x,y,z\n001,0,0,0\n1E5,1,0,\nNA,0,1,NA\n=A1,2,2,0")
    assert [point.label for point in control.points] == ["001", "1E5", "NA", "=A1"]
    assert [math.isnan(point.xyz[2]) for point in control.points] == [False, True, True, False]


@pytest.mark.parametrize(
    "text",
    [
        "label,x,y,z,sd_xy_mm,sd_z_mm,role\nA,0,0,0,10,20,Check point\nB,1,1,1,,,GCP",
        "label,x,y,z,horizontal accuracy,vertical accuracy,check\nA,0,0,0,.01,.02,yes\nB,1,1,1",
        "A,0,0,0,0.01,0.02,check\nB,1,1,1",
        '# CoordinateSystem: LOCAL_CS["Local Coordinates (m)",UNIT["metre",1]]\n'
        "#Label,Enable,X,Y,Z,Accuracy_(m),Error_(m),X_est\nA,0.0,0,0,0,0.01/0.02,0.3,0.1\n"
        "B,1,1,1,1,,0.2,1.1\nC,1,,,,,,5\n#Total error,,,,,,0.25,",
    ],
)
def test_accuracies_and_check_points(text):
    expected = ControlPoint("A", (0, 0, 0), (0.01, 0.02), True), ControlPoint("B", (1, 1, 1))
    assert read(text).points == expected


def test_marks_keep_their_line_and_unlabelled_ones_go_by_coordinates():
    control = read(
        "WGS84 UTM 33S\n500000 7000000 10 1.5 2 a.JPG\n\n500001 7000000 10 3 4 my photo.jpg\n"
        "500000\t7000000 10\t5 6 images/b.jpg\n500002 7000000 10 7 8 b.jpg north post\n"
        "500002 7000000 10 9 9 a.JPG"
    )
    assert control.crs == "EPSG:32733"
    assert control.marks == (
        Mark("unnamed 1", "a.JPG", 1.5, 2, 2),
        Mark("unnamed 2", "my photo.jpg", 3, 4, 4),
        Mark("unnamed 1", "b.jpg", 5, 6, 5),
        Mark("north post", "b.jpg", 7, 8, 6),
        Mark("north post", "a.JPG", 9, 9, 7),
    )
    assert len(control.points) == 3


@pytest.mark.parametrize("text", ["a.jpg,T1,10.5,20,1.0", "label,image,x,y\nT1,a.jpg,10.5,20"])
def test_marks_may_come_without_coordinates(text):
    control = read(text)
    assert [(m.label, m.image, m.x, m.y) for m in control.marks] == [("T1", "a.jpg", 10.5, 20)]
    assert not control.points


@pytest.mark.parametrize(
    "text",
    [
        "from,to,distance,accuracy\ntarget 1,target 2,1.5,0.001",
        "From\tTo\tLength (mm)\tAccuracy\ntarget 1\ttarget 2\t1500\t1",
        "#Label,Distance_(m),Accuracy_(m),Error_(m)\ntarget 1_target 2,1.5,0.001,0.0002",
        "target 1;0;0;0\n\nKnown distances\nfrom;to;distance;accuracy\nTARGET 1;target 2;1,5;0,001",
        "from,to,distance,accuracy\ntarget 1,target 2,1.5,0.001\nlabel,x,y,z\ntarget 1,0,0,0",
    ],
)
def test_distances_alone_or_beside_points(text):
    assert read(text).distances == (Distance("target 1", "target 2", 1.5, 0.001),)


@pytest.mark.parametrize(
    ("text", "crs"),
    [
        ("label,lat,lon,h\nA,45,9,7\nB,45.00000001,9,7", None),
        ("label,lat,lon,h\nA,45,9,7\nB,45.00000001,9,7", "EPSG:32632"),
        ("A,9,45,7\nB,9,45.00000001,7", "4326"),
        ("EPSG:4326,,,\nA,9,45,7\nB,9,45.00000001,7", "EPSG:2056"),
        ("EPSG:3857\nA 1001875.417139 5621521.486192 7\nB 1001875.417139 5621521.487766 7", None),
    ],
)
def test_degrees_and_stretched_maps_become_utm_without_loss(text, crs):
    control = read(text, crs=crs)
    first, second = (point.xyz for point in control.points)
    assert control.crs == "EPSG:32632"
    # On the central meridian: 0.9996 of the 4,984,944.378 m from the equator to 45° N.
    assert first == pytest.approx((500_000, 4_982_950.400, 7), abs=0.001)
    assert math.dist(first, second) == pytest.approx(0.001111, abs=5e-6)


def test_feet_become_metres():
    control = read("EPSG:2263\nA,990000,200000,100,0.1\nB,991000,200000,100,0.1")
    first, second = control.points
    assert control.crs == "EPSG:32618"
    assert math.dist(first.xyz, second.xyz) == pytest.approx(304.8, rel=4e-4)
    assert (first.xyz[2], *first.accuracy_m) == pytest.approx((30.48, 0.03048, 0.03048), rel=1e-5)
    assert read("EPSG:2263+5703\nA,990000,200000,100").points[0].xyz[2] == 100


def test_wkt_survives_a_spreadsheets_quotes():
    wkt = CRS.from_epsg(25832).to_wkt().replace('"', '""')
    assert read(f'"# CoordinateSystem: {wkt}";;;\nA;500000;5000000;1').crs == "EPSG:25832"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no control points"),
        ("A,B,1.5", "need the header from,to,distance"),
        ("label,x,y,z\nA,1,two,3", "Line 2, column 'y': 'two' is not a number"),
        ("A,1,two,3\nB,1,2,3", "Line 1 cannot be read"),
        ("label,x,y,z\nA,1,,3", "Line 2 has no y"),
        ("label,x,y,z\n,1,2,3", "Line 2 has no label"),
        ("label,x,y,z\nA,1,5,2,5,3,5", "Line 2 has 7 cells"),
        ("label,x,y,alto\nA,1,2,3", "call it z"),
        ("A;1.5;2.5;3\nB;1,234;2.5;3", "Line 2, column 'x'"),
        ("A 1.5 2.5 3.5\nB 1.5 2.5", "Line 2 has fewer numbers"),
        ("north 1 1.5 2.5 0.3", "could be x or part of the label"),
        ('"\u2028" 5 1 2 3 a', "Line 1"),
        ("1.5 2.5 3.5\n0.5 2.5 3.5", "Line 1 does not start with a label"),
        ("A,1,2,3\na,1,2,4", "Lines 1 and 2 put 'a' at different"),
        ("1 2 3 4 5 a.jpg A\n1 2 3 4 6 A.JPG A", "two places in A.JPG, on lines 1 and 2"),
        ("1 2 3 4 a.jpg A", "4 values before its image"),
        ('"A\nB",1,2,3', "opens a quote"),
        ("A,1,2,3,0", "accuracy must be above 0"),
        ("label,x,y,z,role\nA,1,2,3,chek", "neither control nor check"),
        ("from,to,distance\nA,a,1", "two different targets"),
        ("from,to,distance\nA,B,0", "above 0"),
        ("A,9.00001,45.00001,1\nB,9.00002,45.00003,1", "look like degrees"),
        ("EPSG:4326\nA,500000,5000000,1", "not degrees"),
        ("EPSG:99999\nA,1,2,3", "not a known map projection"),
        ("EPSG:4978\nA,1,2,3", "not a known map projection"),
        ("crs: gcp.prj\nA,1,2,3", "not a known map projection"),
        ("A,1,2,3\n" * 20_001, "20,000 lines"),
        ("PK\3\4\0\0", "CSV UTF-8"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_read_for_certain_is_named(text, message):
    with pytest.raises(InputError, match=rf"^gcp\.txt: .*{message}"):
        read(text)


WORDS = 'A|b 1|1|2.5|1,5|-3|1e999||x|y|z|lat|lon|from|to|distance|image|px|py|a.jpg|#|"|EPSG:4326'


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(WORDS.split("|")), max_size=8), max_size=4),
    st.sampled_from(",; \t"),
)
def test_any_table_gives_control_or_one_line(rows, separator):
    try:
        control = read("\n".join(map(separator.join, rows)))
    except InputError as error:
        problem = str(error)
    else:
        problem = ""
        assert control.points or control.marks or control.distances
        assert all(math.isfinite(sum(point.xyz[:2])) for point in control.points)
    assert "\n" not in problem


def test_files_combine_in_the_first_ones_projection():
    control = combined(
        [
            read("from,to,distance\nPost,far,2"),
            read("EPSG:32632\n734000 4990000 1 5 5 a.jpg\n734001 4990000 1 6 6 a.jpg post"),
            read("EPSG:32632\n734002 4990000 1 7 7 b.jpg\n734000 4990000 1 8 8 b.jpg"),
            read("name,lon,lat,z\nfar,12.01,45.02,1"),
            Control(marks=(Mark("FAR", "b.jpg", 1, 1),), target_side_m=0.1),
        ]
    )
    assert (control.crs, control.target_side_m) == ("EPSG:32632", 0.1)
    assert [point.label for point in control.points] == ["unnamed 1", "Post", "unnamed 2", "far"]
    assert [m.label for m in control.marks] == [
        "unnamed 1",
        "Post",
        "unnamed 2",
        "unnamed 1",
        "far",
    ]
    assert math.dist(control.points[0].xyz, control.points[3].xyz) < 4000
    assert combined([]) == Control()


def test_files_that_disagree_do_not_combine():
    with pytest.raises(InputError, match="different coordinates for 'A'"):
        combined([read("A,1,2,3"), read("a,1,2,4")])
    with pytest.raises(InputError, match="name no coordinate system"):
        combined([read("A,1,2,3"), read("EPSG:32632\nB,500000,2,4")])


@pytest.mark.parametrize(
    ("name", "crs", "points", "marks", "first"),
    [
        ("gnss_id_e_n_h.txt", None, 10, 0, (650544.828, 237514.298, 104.215)),
        ("gps_lat_lon_no_height.txt", 32611, 10, 0, (235277.61, 3811190.36, math.nan)),
        ("metashape_easting_northing.txt", 2056, 8, 0, (2507653.779, 1139211.546, 422.501)),
        ("metashape_lon_lat.csv", 32759, 3, 0, (627312.68, 5180067.68, 24.13)),
        ("odm_epsg2251_feet.txt", 32616, 1, 1, (609925.818, 4950688.772, 171.663)),
        ("odm_epsg4326_points_only.txt", 32611, 10, 0, (235277.61, 3811190.36, 0)),
        ("odm_proj_tabs_labels.txt", 32611, 10, 27, (235269.88, 3811198.11, 0)),
        ("odm_utm16n_labels_crlf.txt", 32616, 1, 3, (609924.818, 4950688.772, 171.663)),
        ("odm_utm17n.txt", 32617, 4, 4, (441024.157, 4564001.875, 345.169)),
        ("odm_utm32n.txt", 32632, 5, 7, (481367, 5782936, 100)),
        ("pix4d_layout.csv", None, 10, 0, (650544.828, 237514.298, 104.215)),
        ("../markers/aruco_4x4_room_xyz.txt", None, 6, 0, (4.482, 4.201, 0.37)),
    ],
)
def test_other_programs_files(shared, name, crs, points, marks, first):
    control = read_control((shared / "photogrammetry/gcp-files" / name).read_bytes(), name)
    assert control.crs == (crs and f"EPSG:{crs}")
    assert (len(control.points), len(control.marks)) == (points, marks)
    assert control.points[0].xyz == pytest.approx(first, abs=0.005, rel=0, nan_ok=True)


def test_a_real_list_agrees_with_its_own_degrees_and_counts_its_header(shared):
    folder = shared / "photogrammetry"
    marked = read_control((folder / "copr/gcp_list.txt").read_bytes(), "a")
    degrees = read_control((folder / "gcp-files/odm_epsg4326_points_only.txt").read_bytes(), "b")
    assert Mark("gcp04", "IMG_0031.jpg", 1742.5, 364.31, 6) in marked.marks
    for point in marked.points:
        assert min(math.dist(point.xyz, other.xyz) for other in degrees.points) < 0.01
