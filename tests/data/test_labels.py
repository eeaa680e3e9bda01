"""Labels as people save them. These go through the library, since a command costs far more."""

import gzip
import struct
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from rbmcli._data.converting import to_rows
from rbmcli._data.deciding import decide_from_all
from rbmcli._data.labels import classes
from rbmcli._data.labels.labelling import Labelling
from rbmcli._data.reading import Reading
from rbmcli._data.request import LabelRequest, PreprocessingRequest, ReadingRequest
from rbmcli._data.sources import Sources
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter
from support.files import grey_images, save_images

DIGITS = np.array([7, 0, 7, 2, 0, 2, 7, 1, 1, 2])
WORDS = ["cat", "sea horse", "cat", "Größe", 'a, "b"', "=1+1", "cat", "猫", "#1", "sea horse"]
BITS = np.random.default_rng(0).integers(0, 2, (10, 5))


def read(*data, **given):
    """The labels, and the rows."""
    labelling, asked, report = (
        Labelling(LabelRequest(**given), data, Reporter()),
        PreprocessingRequest(),
        Reporter(),
    )
    reading = labelling.reading(Reading.without_model(ReadingRequest(), asked, None))
    preprocessing, blocks = decide_from_all(Sources(data, reading, report), asked, None, report)
    pieces = labelling.watch(to_rows(blocks, preprocessing, report, from_model=False))
    rows = np.concatenate([piece.units for piece in pieces])
    return labelling.labels(len(rows)), rows


def in_order(path):
    np.save("rows.npy", BITS)
    return read("rows.npy", labels=path)[0]


def as_hdf5(path):
    with h5py.File(path, "w") as file:
        file["x"], file["y"] = BITS, DIGITS


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("y.txt", lambda path: np.savetxt(path, DIGITS)),
        ("y.txt.gz", lambda path: np.savetxt(path, DIGITS, fmt="%d")),
        ("line.txt", lambda path: np.savetxt(path, DIGITS[None], fmt="%d")),
        ("hot.csv", lambda path: np.savetxt(path, np.eye(8)[DIGITS], delimiter=",")),
        ("y.npy", lambda path: np.save(path, DIGITS)),
        ("floats.npy", lambda path: np.save(path, np.float32(DIGITS)[:, None])),
        ("text.npy", lambda path: np.save(path, DIGITS.astype(bytes))),
        ("hot.npy", lambda path: np.save(path, np.eye(8)[DIGITS])),
        ("y.npz:y", lambda path: np.savez(path, x=BITS, y=DIGITS.astype(str))),
        ("y.mat:y", lambda path: savemat(path, {"x": BITS, "y": np.float64(DIGITS)})),
        ("y.h5:y", as_hdf5),
        ("indexed.csv", lambda path: pd.Series(DIGITS).to_csv(path)),
        ("titled.csv", lambda path: pd.Series(DIGITS, name="digit").to_csv(path, index=False)),
        (
            "idx1.gz",
            lambda path: Path(path).write_bytes(
                gzip.compress(struct.pack(">II", 0x801, 10) + bytes(DIGITS.tolist()))
            ),
        ),
    ],
)
def test_numbers_are_the_same_labels_in_every_format(name, save):
    save(name.partition(":")[0])
    assert in_order(name) == list(map(str, DIGITS))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("index", [False, True])
def test_any_text_is_a_label(encoding, ending, index):
    pd.Series(WORDS, name="label").to_csv(
        "y.csv", index=index, encoding=encoding, lineterminator=ending
    )
    assert in_order("y.csv") == WORDS


@pytest.mark.parametrize(
    "words", [WORDS, [f"Smith, J{n % 2}" for n in range(10)], [f"type {n % 3}" for n in range(10)]]
)
def test_unquoted_lines_are_whole_labels(words):
    Path("y.txt").write_text("\n".join(words) + "\n\n\n")
    assert in_order("y.txt") == words


def test_a_missing_cell_is_no_label_even_at_the_end():
    Path("y.txt").write_text('\n1.0\nNA\n?\nnan\n""\n2.0\n\n\n\n')
    assert in_order("y.txt") == ["", "1", "", "", "", "", "2", "", "", ""]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a\nb\n" * 4, "has 8 labels, but the data has 10 rows"),
        ("0\n1\n" * 5 + "1\n", "has 11 labels, but the data has 10 rows"),
        ("label\n" + "a\nb\nc\n" * 3, "has 9 labels"),
        ("".join(f"s{n},{n % 2}\n" for n in range(10)), "but the rows have no names"),
        ("", "is empty"),
    ],
)
def test_labels_that_do_not_fit_the_rows_are_refused(text, words):
    Path("y.txt").write_text(text)
    with pytest.raises(RbmError, match=words):
        in_order("y.txt")


@pytest.mark.parametrize(
    "name", ["{}.png", "{}", "./photos/{}.png", "/far/photos/{}.png", "photos\\{}.png"]
)
@pytest.mark.parametrize("line", ["{name},{label}", "{label}\t{name}", "{name} {label}"])
def test_a_file_with_names_matches_by_name_in_any_order(rng, name, line):
    save_images("photos", grey_images(rng, 10))
    words = ["cat", "sea horse", "dog"]
    lines = [line.format(name=name.format(n), label=words[n % 3]) for n in (8, 3, 1, 4, 0, 12)]
    Path("y.txt").write_text("\n".join([line.format(name="file", label="kind"), *lines]))
    expected = [words[n % 3] if n in (0, 1, 3, 4, 8) else "" for n in range(10)]
    assert read("photos", labels="y.txt")[0] == expected


def test_a_column_of_a_file_of_metadata_matches_the_identifiers():
    names = [f"HG{n}" for n in range(10)]
    pd.DataFrame(BITS, names, list("abcde")).to_csv("rows.csv")
    pd.DataFrame({"sex": "f", "sample": names, "group": WORDS})[::-1].to_csv(
        "meta.tsv", sep="\t", index=False
    )
    assert read("rows.csv", labels="meta.tsv", label_column="group")[0] == WORDS
    with pytest.raises(RbmError, match="Choose the labels with --label-column"):
        read("rows.csv", labels="meta.tsv")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0.png,a\n1.png,b\n", "could be photos/x/0.png or photos/y/0.png"),
        ("x/0.png,a\nx/0.png,b\n", "both 'a' and 'b'"),
    ],
)
def test_a_name_that_is_in_doubt_is_refused(rng, text, words):
    for folder in "xy":
        save_images(f"photos/{folder}", grey_images(rng, 2))
    Path("y.csv").write_text(text)
    with pytest.raises(RbmError, match=words):
        read("photos", labels="y.csv")


@pytest.mark.parametrize("labels", [WORDS, DIGITS, np.arange(10) // 4, np.arange(10) % 2])
@pytest.mark.parametrize("place", [0, 2, 5])
@pytest.mark.parametrize(("header", "index"), [(True, False), (False, False), (True, True)])
def test_a_label_column_may_be_anywhere(labels, place, header, index):
    table = pd.DataFrame(BITS, columns=list("abcde"))
    table.insert(place, "kind", labels)
    table.to_csv("rows.csv", header=header, index=index)
    found, rows = read("rows.csv", label_column="kind" if header else str(place + 1))
    assert found == list(map(str, labels))
    assert (rows == BITS).all()


def test_an_array_may_have_a_label_column():
    np.save("rows.npy", np.column_stack([BITS, np.where(DIGITS == 0, np.nan, DIGITS)]))
    found, rows = read("rows.npy", label_column="last")
    assert found == [str(digit or "") for digit in DIGITS]
    assert (rows == BITS).all()


def test_folders_name_the_classes_however_they_are_given(rng):
    for folder in ("set", "set/cats/2019", "set/cats/2020", "set/sea horse", "set/unlabelled"):
        save_images(folder, grey_images(rng, 1))
    expected = ["", "cats", "cats", "sea horse", ""]
    with tarfile.open("set.tar", "w") as archive:
        archive.add("set")
    for data in ("set", "./set/", "set.tar", str(Path("set").resolve())):
        assert read(data, label_folders=True)[0] == expected
    assert read("set/sea horse", "set/cats/2019", label_folders=True)[0] == ["sea horse", "2019"]


def test_classes_are_in_the_order_that_a_person_would_give():
    assert classes.in_order(["10", "9", "-1", "", "0.5"]) == ("-1", "0.5", "9", "10")
    assert classes.in_order(["b10", "B9", "a"]) == ("a", "B9", "b10")
    assert classes.from_cells(["1.0", "1.10"]) == ["1.0", "1.10"]
