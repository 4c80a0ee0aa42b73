"""Small files that ask for gigabytes, and a cap on memory under which to hand them in."""

import io
import os
import re
import resource
import struct
import zipfile
import zlib
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np
import psutil

from tests.annotation_files import unzipped, zipped
from tests.pictures import png_of, saved_as
from tests.workbooks import ods, workbook

CAP_BYTES = 200 * 2**20
PIECE = 2**22
GREY = np.full((64, 64, 3), 128, np.uint8)


@contextmanager
def capped(what=""):
    """A request for more than `CAP_BYTES` over today's use fails. Only Linux keeps the cap.

    It prints the CPU time, children's included, and how far this process grew.
    """
    before, used = resource.getrlimit(resource.RLIMIT_DATA), psutil.Process().memory_info()
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    began = sum(os.times()[:4])
    resource.setrlimit(resource.RLIMIT_DATA, (used.data + CAP_BYTES, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
    peak_kb = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    print(
        f"{sum(os.times()[:4]) - began:.2f} s, {max(peak_kb * 1024 - used.rss, 0) >> 20} MB", what
    )


def deflated_zeros(size):
    """At least `size` of them. After a full flush the stream starts afresh, so a piece repeats."""
    packer = zlib.compressobj(wbits=-15)
    piece = packer.compress(bytes(PIECE)) + packer.flush(zlib.Z_FULL_FLUSH)
    return piece * -(-size // PIECE) + packer.flush()


def tiff(tags, data):
    """Its data starts at byte 8."""
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in sorted(tags))
    data += bytes(len(data) % 2)
    head = b"II*\0" + struct.pack("<I", 8 + len(data))
    return head + data + struct.pack("<H", len(tags)) + entries + bytes(4)


def grey_tiff(side, *, tile=None):
    data = b"\x78\x9c" + deflated_zeros((tile or side) ** 2)
    tags = {256: side, 257: side, 258: 8, 259: 8, 262: 1}
    strip = {273: 8, 278: side, 279: len(data)}
    tags |= {322: tile, 323: tile, 324: 8, 325: len(data)} if tile else strip
    return tiff(tags.items(), data)


def _resized(data, after, skip, size):
    at = data.index(after) + len(after) + skip
    return data[:at] + size + data[at + len(size) :]


@cache
def images():
    side = 20_000
    progressive = saved_as(GREY, "JPEG", progressive=True)
    last_scan = progressive[progressive.rindex(b"\xff\xda") : -2]
    return {
        "a.png": png_of(side, side, b"\x78\x9c" + deflated_zeros(3 * side**2)),
        "just over.png": png_of(11_000, 11_000, b"\x78\x9c" + deflated_zeros(3 * 11_001**2)),
        "strip.tif": grey_tiff(side),
        "tile.tif": grey_tiff(64, tile=2**15),
        "a.heic": _resized(saved_as(GREY, "HEIF"), b"ispe", 4, struct.pack(">II", side, side)),
        "cropped.heic": _resized(
            saved_as(GREY[:16, :16], "HEIF"), b"ispe", 4, struct.pack(">II", side, side)
        ),
        "a.jpg": _resized(saved_as(GREY, "JPEG"), b"\xff\xc0", 3, struct.pack(">HH", side, side)),
        "a.webp": _resized(saved_as(GREY, "WEBP"), b"\x9d\x01\x2a", 0, b"\xff\x3f" * 2),
        "tall.png": png_of(1, 10**8, b"\x78\x9c" + deflated_zeros(4 * 10**8)),
        "scans.jpg": progressive[:-2] + last_scan * 5000 + progressive[-2:],
    }


def rasters():
    """Tiled TIFFs with no pixels, each with what its refusal says."""

    def claiming(side, tile):
        tags = {256: side, 257: side, 258: 8, 259: 8, 262: 1, 322: tile, 323: tile, 324: 8, 325: 2}
        return tiff(tags.items(), bytes(2))

    return [(claiming(10**6, 512), "too large"), (claiming(64, 2**15), "pieces")]


def jsons(size=19_000_000):
    """Deep, and wide."""
    return [b"[" * 50_000, b"[" + b"[]," * (size // 3) + b"[]]"]


def xmls():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    return [
        (f'<!DOCTYPE a [<!ENTITY e0 "x">{entities}]><annotations>&e9;</annotations>', "DOCTYPE"),
        ("<a>" * 500_000, "limit"),
        (f"<annotations>{'<a/>' * 4_000_000}</annotations>", "limit"),
    ]


def yamls():
    """Aliases, merged aliases, depth, and length."""

    def doubled(first, form):
        lines = (f"a{n + 1}: &a{n + 1} {form.format(f'*a{n}, *a{n}')}\n" for n in range(40))
        return f"a0: &a0 {first}\n{''.join(lines)}names: *a40"

    deep, long = "names:\n" + "- " * 30_000, "names:\n" + "- a\n" * 400_000
    return [doubled("[x]", "[{}]"), doubled("{0: x}", "{{<<: [{}]}}"), deep, long]


def zip_with(files, name, size, *, stated=None):
    """With one more member, of `size` zeros, whose size may be `stated` falsely."""
    data = bytearray(zipped(files | {name: deflated_zeros(size)}, zipfile.ZIP_STORED))
    entry = data.rindex(b"PK\x01\x02")
    struct.pack_into("<H", data, entry + 10, zipfile.ZIP_DEFLATED)
    struct.pack_into("<I", data, entry + 24, stated or size)
    return bytes(data)


def crowded_zip(count):
    one = zipped({"a": ""})
    start, end = one.index(b"PK\x01\x02"), one.index(b"PK\x05\x06")
    directory = one[start:end] * count
    closing = struct.pack("<HHHHIIH", 0, 0, 1, 1, len(directory), start, 0)
    return one[:start] + directory + b"PK\x05\x06" + closing


def bzipped(name):
    """Said to be bzip2, which `zipfile` would unpack whole before it looked at the size."""
    data = bytearray(zipped({name: "small"}))
    struct.pack_into("<H", data, data.rindex(b"PK\x01\x02") + 10, zipfile.ZIP_BZIP2)
    return bytes(data)


def archives(files, name):
    """Each with what its refusal says."""
    return [
        (zip_with(files, name, 2**31), "limit"),
        (zip_with(files, name, 2**31, stated=100), "damaged|cannot be read"),
        (crowded_zip(800_000), "limit"),
        (bzipped(name), "unusual compression"),
    ]


def sheets():
    def far_corner(book):
        book["Data"]["XFD1048576"] = 1

    parts = unzipped(workbook(Data=[["plot"]]))
    cell = '<table:table-cell table:number-columns-repeated="16000" office:value-type="float" '
    cell += 'office:value="1"/>'
    repeated = f'<table:table-row table:number-rows-repeated="1000000">{cell}</table:table-row>'
    return [
        (workbook(far_corner, Data=[["plot"]]), "limit"),
        (ods(repeated), "limit"),
        (zip_with(unzipped(ods("")), "styles.xml", 2**31), "limit"),
        *archives(parts, "xl/sharedStrings.xml"),
        *((b'{"traits":' + data, "limit|not a Field Book") for data in jsons()),
        (b"plot" + b",x" * 9_000_000 + b"\n1", "limit"),
        (b"plot,damage\n" + b"1,1\n" * 1_000_000, "limit"),
    ]


def shapefile_claiming(points):
    """One polygon whose corners are not there."""
    header = struct.pack(">i20xi", 9994, 76) + struct.pack("<ii64x", 1000, 5)
    return header + struct.pack(">ii", 1, 22) + struct.pack("<i32xii", 5, points, points)


def onnx_that(steps):
    """`steps` lead from the picture's brightest value, `top`, to `out`."""
    from onnx.parser import parse_model

    heading = '<ir_version: 8, opset_import: ["" : 17]> g (uint8[N, H, W, 3] x) => (float out)'
    start = "f = Cast<to=1>(x) top = ReduceMax<keepdims=0>(f)"
    return parse_model(f"{heading} {{ {start} {steps} }}").SerializeToString()


def greedy_onnx():
    """It asks for 16 GB."""
    return onnx_that(
        "shape = Constant<value=int64[2] {65536, 65536}>() wide = Expand(top, shape) "
        "out = ReduceSum<keepdims=0>(wide)"
    )


def endless_onnx():
    return onnx_that(
        "most = Constant<value=int64 {2000000000}>() on = Constant<value=bool {1}>() "
        "out = Loop<body=b (int64 n, bool c, float v) => (bool d, float w) "
        "{ d = Identity(c) w = Cos(v) }>(most, on, top)"
    )


def as_file(name, data):
    file = io.BytesIO(data)
    file.name = name
    return file
