import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from rbmcli._system.errors import RbmError
from support.files import rows_of
from support.reading import levels, read


@pytest.fixture
def picture(rng):
    return np.r_[[0, 255], rng.integers(0, 256, 61)].astype(np.uint8).reshape(7, 9)


SAVED_AS = {
    "grey.png": lambda x: Image.fromarray(x),
    "colour.bmp": lambda x: Image.fromarray(x).convert("RGB"),
    "palette.gif": lambda x: Image.fromarray(x).convert("P"),
    "opaque.png": lambda x: Image.fromarray(x).convert("RGBA"),
    "sixteen.png": lambda x: Image.fromarray(x.astype(np.uint16) * 257),
    "sixteen.pgm": lambda x: Image.fromarray(x.astype(np.uint16) * 257),
    "sixteen.tif": lambda x: Image.fromarray(x.astype(np.uint16) * 257),
    "shares.tif": lambda x: Image.fromarray(x.astype(np.float32) / 255),
    "floats.tif": lambda x: Image.fromarray(x.astype(np.float32)),
    "ink.png": lambda x: Image.fromarray(np.dstack([0 * x, 255 - x])),  # black, with alpha
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_picture_has_the_same_levels_however_it_is_saved(picture, name):
    SAVED_AS[name](picture).save(name)
    assert_array_equal(levels(name), picture[None])


ARRAYS = {
    "bytes": lambda x: x,
    "words": lambda x: x.astype(">u2") * np.array(257, ">u2"),
    "integers": lambda x: x.astype(np.int64),
    "shares": lambda x: x / 255,
    "centred": lambda x: x / 127.5 - 1,
    "fortran": np.asfortranarray,
    "one channel": lambda x: x[..., None],
    "channels last": lambda x: np.stack([x] * 3, axis=3),
    "channels first": lambda x: np.stack([x] * 3, axis=1),
}


@pytest.mark.parametrize("form", ARRAYS)
def test_an_array_has_the_same_levels_in_any_form(picture, form):
    np.save("a.npy", ARRAYS[form](picture[None]))
    assert_array_equal(levels("a.npy"), picture[None])


def test_colour_becomes_luminance():
    Image.fromarray(np.uint8([[[255, 0, 0], [0, 255, 0], [0, 0, 255]]])).save("a.png")
    assert_allclose(levels("a.png")[0, 0], np.array([0.299, 0.587, 0.114]) * 255, atol=0.01)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_exif_rotation_is_applied(picture, name):
    exif = Image.Exif()
    exif[0x0112] = 6  # turn it clockwise to view it
    Image.fromarray(np.rot90(picture)).save(name, exif=exif)
    assert_array_equal(levels(name), picture[None])


def test_each_page_is_a_row(picture):
    pages = [picture, 255 - picture]
    Image.fromarray(pages[0]).save(
        "a.tif", save_all=True, append_images=[Image.fromarray(pages[1])]
    )
    assert_array_equal(levels("a.tif"), pages)
    assert read("a.tif")[0].names == ["a.tif:1", "a.tif:2"]


def test_the_format_is_told_from_the_content(picture):
    Image.fromarray(picture).save("a.npy", format="PNG")
    assert_array_equal(levels("a.npy"), picture[None])


def test_arrays_that_follow_each_other_are_all_read():
    with Path("a.npy").open("wb") as file:
        np.save(file, np.zeros((2, 3)))
        np.save(file, np.ones(3))
    assert [name for block in read("a.npy") for name in block.row_names()] == [
        "a.npy:1",
        "a.npy:2",
        "a.npy:3",
    ]


def test_folders_are_read_recursively_in_natural_order(picture):
    names = ["d/2.png", "d/10.png", "d/a/1.png", "d/B2/x.png", "d/b10/x.png", "d/c.png"]
    for name in reversed(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(name)
    Path("d/a/loop").symlink_to("..")
    assert [name for block in read("d") for name in block.names] == names


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([{"a": 1}]), "Python objects"),
        (np.array([["0", "1"]]), "real numbers"),
        (np.zeros((2, 2), complex), "real numbers"),
        (np.zeros((0, 4)), "is empty"),
        (np.zeros((2, 5, 5, 5)), "has shape"),
        (np.float32(1), "has shape"),
        (np.array([[0, 1], [1, np.nan]]), "row 2, column 2: found a missing cell"),
        (np.array([[[0, np.inf]]]), "image 1, row 1, column 2: found inf"),
    ],
)
def test_an_unusable_array_is_refused_with_the_reason(array, message):
    np.save("a.npy", array)
    with pytest.raises(RbmError, match=f"^a.npy.*{message}"):
        read("a.npy")


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.bmp", "a.tif", "a.gif", "a.webp", "a.npy"])
def test_a_file_cut_short_is_an_error_that_names_it(rng, name):
    picture = rng.integers(0, 256, (30, 30), dtype=np.uint8)
    Path("d").mkdir()
    path = Path("d", name)
    np.save(path, picture) if name == "a.npy" else Image.fromarray(picture).save(path)
    whole = path.read_bytes()
    for length in (0, 3, 20, len(whole) // 2):
        path.write_bytes(whole[:length])
        with pytest.raises(RbmError, match=f"^d/{name}: "):
            read("d")


def test_the_public_test_images_all_load(shared):
    assert sum(map(len, read(shared / "image-formats/pngsuite"))) == 161
    assert sum(map(len, read(shared / "image-formats/pillow"))) == 23


def test_the_eight_exif_orientations_come_out_upright(shared):
    images = levels(shared / "image-formats/exif")
    turned = np.abs(images[0] - images[0, :, ::-1]).mean()
    assert (np.abs(images - images[0]).mean(axis=(1, 2)) < turned / 10).all()


@pytest.mark.parametrize("name", ["a.pgm", "a.png", "a.tif"])
def test_a_dark_16_bit_picture_stays_dark(name):
    Image.fromarray(np.uint16([[0, 200]])).save(name)
    assert_allclose(levels(name), [[[0, 200 / 257]]])


TIFFS = {
    "doubles": (lambda x: x / 255, {}),
    "half floats": (lambda x: x.astype(np.float16), {}),
    "float colour": (lambda x: np.dstack([x / 255] * 3).astype(np.float32), {"photometric": "rgb"}),
    "planar colour": (
        lambda x: np.stack([x / 255] * 3),
        {"photometric": "rgb", "planarconfig": "separate"},
    ),
    "16-bit colour": (lambda x: np.dstack([x.astype(np.uint16) * 257] * 3), {"photometric": "rgb"}),
    "deflated": (lambda x: x / 255, {"compression": "zlib"}),
}


@pytest.mark.parametrize("form", TIFFS)
def test_a_tiff_that_pillow_cannot_read_has_the_same_levels(picture, form):
    make, options = TIFFS[form]
    tifffile.imwrite("a.tif", make(picture), **options)
    assert_array_equal(levels("a.tif"), picture[None])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_such_a_tiff_is_turned_as_pillow_turns_others(picture, orientation):
    tag = [(274, "H", 1, orientation, True)]
    tifffile.imwrite("bytes.tif", picture, extratags=tag)
    tifffile.imwrite("doubles.tif", picture / 255, extratags=tag)
    assert_array_equal(levels("doubles.tif"), levels("bytes.tif"))


def test_dicom(picture):
    """The least of a file in explicit little-endian form, after parts 5 and 10 of the standard."""

    def element(group, number, kind, value):
        size = struct.pack("<HI", 0, len(value)) if kind == b"OW" else struct.pack("<H", len(value))
        return struct.pack("<HH", group, number) + kind + size + value

    numbers = {0x2: 1, 0x10: 7, 0x11: 9, 0x100: 16, 0x101: 16, 0x103: 0}
    Path("a.dcm").write_bytes(
        bytes(128)
        + b"DICM"
        + element(0x2, 0x10, b"UI", b"1.2.840.10008.1.2.1\0")
        + b"".join(element(0x28, tag, b"US", struct.pack("<H", n)) for tag, n in numbers.items())
        + element(0x7FE0, 0x10, b"OW", (picture.astype("<u2") * 257).tobytes())
    )
    assert_array_equal(levels("a.dcm"), picture[None])


@pytest.mark.parametrize(
    "content",
    [b"P1\n# plain\n3 2\n1 0 0\n0 1 1\n", b"P2 3 2 9 0 9 9 9 0 0", b"P5 3 2 65 \1AAA\1\1"],
)
def test_netpbm_is_an_image_although_it_is_text(content):
    Path("a").write_bytes(content)
    assert_array_equal(levels("a") > 100, [[[0, 1, 1], [1, 0, 0]]])


def test_a_face_binarises_alike_at_any_depth(rbm, shared):
    with Image.open(min((shared / "faces/test").iterdir())) as image:
        face = np.asarray(image)
    Image.fromarray(face).save("8.png")
    Image.fromarray(face.astype(np.uint16) * 257).save("16.png")
    Image.fromarray(face.astype(np.uint16) * 16).save("12-in-16.png")
    Path("12.pgm").write_bytes(
        b"P5 64 64 4095\n" + np.rint(face / 255 * 4095).astype(">u2").tobytes()
    )
    Image.fromarray(face.astype(np.float32) / 255).save("float.tif")
    rows = rows_of(rbm("binarize", "8.png", "16.png", "float.tif", "12-in-16.png", "12.pgm"))
    assert (rows[:4] == rows[0]).all()
    # 4,095 is no multiple of 255, so rounding can move a pixel that is at its threshold.
    assert (rows[4] == rows[0]).mean() > 0.998
    assert "12 bits" in rbm("binarize", "12-in-16.png", "--threshold", 0.5).stderr
