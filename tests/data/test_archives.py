import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rbmcli._data import limits
from rbmcli._system.errors import RbmError
from support.files import grey_images, save_images
from support.reading import Listener, read, row_names, saved, values

KINDS = ["tar", "tar.gz", "tar.bz2", "tar.xz", "zip"]


def pack(kind, files):
    """An archive of these names and bytes, in this order."""
    name = f"a.{kind}"
    if kind == "zip":
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, content in files.items():
                archive.writestr(path, content)
        return name
    with tarfile.open(name, f"w:{kind[4:]}") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return name


@pytest.fixture
def images(rng):
    images = grey_images(rng, 3)
    save_images("faces", images)
    return images


def picture(number):
    return Path(f"faces/{number}.png").read_bytes()


STRAYS = {
    "faces/README": b"3 faces\n",
    "faces/labels.csv": b"0.png,1\n1.png,0\n",
    "faces/.DS_Store": b"\0\0\0\1Bud1",
    "faces/Thumbs.db": b"\xd0\xcf\x11\xe0" + bytes(600),
    "faces/backup.gz": b"\x1f\x8b broken",
    "faces/empty": b"",
}


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_is_read_in_stored_order_and_strays_get_one_note(images, kind):
    resource_fork = {"__MACOSX/faces/._2.png": b"\0\5\26\7"}
    name = pack(kind, STRAYS | resource_fork | {f"faces/é{n}.png": picture(n) for n in (2, 0, 1)})
    listener = Listener()
    assert_array_equal(values(name, report=listener), images[[2, 0, 1]])
    assert row_names(name)[0] == "faces/é2.png"
    (note,) = listener.notes
    assert note.startswith(f"passed over 7 hidden or other files: {name}:faces/README")


def test_beside_pictures_in_a_folder_other_files_are_strays(images):
    for path, content in STRAYS.items():
        saved(content, path)
    shutil.make_archive("faces/copy", "zip", "faces", "0.png")
    saved(gzip.compress(picture(2)), "faces/2.png.gz")
    Path("faces/2.png").unlink()
    listener = Listener()
    assert_array_equal(values("faces", report=listener), images)
    assert len(listener.notes) == 1


@pytest.mark.parametrize("kind", [*KINDS, "folder"])
def test_tables_are_read_from_folders_and_archives(kind):
    files = {
        "d/2.csv": b"a,b\n0,1\n",
        "d/10.txt.gz": gzip.compress(b"b a\n0 1\n"),
        "d/notes.txt": b"Collected in 2020\nby the second team\n",
        "d/README": b"1 1\n",
    }
    Path("d").mkdir()
    for path, content in files.items():
        saved(content, path)
    assert values("d" if kind == "folder" else pack(kind, files)).tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("kind", ["tar", "zip"])
def test_a_member_or_a_folder_of_an_archive_can_be_chosen(images, kind):
    name = pack(kind, {"train/0.png": picture(0), "test/1.png": picture(1), "y.csv": b"0,1"})
    assert_array_equal(values(f"{name}:test"), images[1:2])
    assert values(f"{name}:y.csv").tolist() == [[0, 1]]
    with pytest.raises(RbmError, match=f"{name}:valid: holds no file"):
        read(f"{name}:valid")


def test_archives_may_be_nested_or_joined(images):
    first = Path(pack("tar", {"0.png": picture(0)})).read_bytes()
    second = Path(pack("tar", {"1.png": picture(1)})).read_bytes()
    assert_array_equal(values(pack("zip", {"both.tar": first + second})), images[:2])


def test_a_zip_of_npy_files_is_not_taken_for_npz():
    np.save("a.npy", np.eye(2))
    content = Path("a.npy").read_bytes()
    assert len(values(pack("zip", {"1.npy": content, "2.npy": content}))) == 4


@pytest.mark.usefixtures("images")
@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_cut_anywhere_is_an_error_that_names_it(kind):
    name = pack(kind, {f"{n}.png": picture(n) for n in range(3)})
    whole = Path(name).read_bytes()
    # A tar is whole once the first of its closing blocks of zeros is there.
    end = 3 * 1024 + 512 if kind == "tar" else len(whole)
    for length in {*range(6, end, 61), *range(512, end, 512), end - 1}:
        with pytest.raises(RbmError, match=f"^{name}"):
            read(saved(whole[:length], name))


@pytest.mark.parametrize("kind", ["tar", "zip"])
def test_a_damaged_member_is_named(images, kind):
    name = pack(kind, {"0.png": picture(0), "1.png": picture(1)[:90]})
    with pytest.raises(RbmError, match=f"^{name}:1.png: cannot read the image"):
        read(name)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_that_is_cut_or_damaged_never_gives_fewer_rows(compress):
    whole = compress(b"0,1\n1,1\n" * 2000)
    assert len(values(saved(whole + whole))) == 8000
    middle = len(whole) // 2
    for content in (whole[:-1], whole[:middle], whole[:middle] + b"\xff\0" + whole[middle + 2 :]):
        with pytest.raises(RbmError, match=r"^t\.csv"):
            read(saved(content))


def test_a_link_in_a_tar_is_not_silently_lost(images):
    Path("faces/3.png").hardlink_to("faces/0.png")
    with pytest.raises(RbmError, match=r"3\.png: is a link.*--hard-dereference"):
        read(shutil.make_archive("a", "tar", ".", "faces"))


def test_the_limits_on_unpacking(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1 << 16)
    monkeypatch.setattr(limits, "EXPANSION", 100)
    rows = b"0,0,0,1\n" * (1 << 16)
    for name in (*(pack(kind, {"t.csv": rows}) for kind in KINDS[1:]), saved(bz2.compress(rows))):
        with pytest.raises(RbmError, match=f"^{name}: unpacks to over .* 100 times its size"):
            read(name)
    assert len(values(pack("tar", {"t.csv": rows}))) == 1 << 16
    for _ in range(limits.NESTING + 1):
        rows = gzip.compress(rows)
    with pytest.raises(RbmError, match="is packed over 6 times"):
        read(saved(rows))


def test_a_workbook_is_told_to_become_csv():
    with pytest.raises(RbmError, match="Save its table as CSV"):
        read(pack("zip", {"[Content_Types].xml": b"<workbook/>"}))
