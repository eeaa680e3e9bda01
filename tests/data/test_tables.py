import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rbmcli._data import limits
from rbmcli._data.columns import Columns
from rbmcli._data.reading import Reading
from rbmcli._data.tables import lines
from rbmcli._data.tables.names import read_name, write_name
from rbmcli._system.errors import RbmError
from support.reading import Listener, read, row_names, saved, values
from support.tables import write_table

BITS = [[0, 1, 1], [1, 0, 0], [1, 1, 0]]
NAN = np.nan


@pytest.mark.parametrize("batch", range(10))
def test_a_table_has_the_same_rows_however_it_is_saved(seed, batch):
    for case in range(150):
        rng = np.random.default_rng([seed, batch, case])
        shape = rng.choice([2, 3, 5, 30, 260]), rng.choice([2, 3, 4, 9, 40])
        bits = (rng.random(shape) < rng.choice([0.05, 0.5, 0.9])).astype(int)
        content, pair, names = write_table(bits, rng)
        off = -1 if pair[0].startswith("-") else 0
        assert_array_equal(values(saved(content)), np.where(bits, 1, off), repr(content[:300]))
        if names:
            assert row_names("t.csv") == names, content[:300]


@pytest.mark.parametrize("dtype", [int, bool, float])
@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("style", [{}, {"sep": "\t"}, {"sep": " "}, {"sep": ";", "decimal": ","}])
def test_what_pandas_writes_is_read(rng, dtype, index, header, style):
    bits = rng.integers(0, 2, (6, 5))
    pd.DataFrame(bits.astype(dtype)).to_csv("t.csv", index=index, header=header, **style)
    assert_array_equal(values("t.csv"), bits)
    numbers = rng.normal(size=(6, 5)) * 10.0 ** rng.integers(-30, 30, (6, 5))
    numbers[-1, -1] = 0.5
    pd.DataFrame(numbers).to_csv("t.csv", index=index, header=header, **style)
    assert_array_equal(values("t.csv", any_number=True), numbers)


@pytest.mark.parametrize(
    "text",
    [
        '"a" "b" "c"\n"1" 0 1 1\n"2" 1 0 0\n"3" 1 1 0\n',  # R's write.table
        '"";"a";"b";"c"\r\n"1";0;1;1\r\n"2";1;0;0\r\n"3";1;1;0\r\n',  # and write.csv2
        "sep=;\na;b;c\n0;1;1\n1;0;0\n1;1;0\n",
        ",,,,\n,Results,,,\n,a,b,c,\n,0,1,1,\n,1,0,0,\n,1,1,0,\n,,,,\n",  # a sheet with margins
        '"first\nquestion",b,c\n0,1,1\n1,0,0\n1,1,0\n',
        "a,b,c\n0,1,1\n\ufeffa,b,c\n1,0,0\n1,1,0\n",  # two files joined
        "2001,2002,2003\n0,1,1\n1,0,0\n1,1,0\n",
        "3 3\n0 1 1\n1 0 0\n1 1 0\n",
        "% from MATLAB\n   0   1   1\n   1   0   0 # doubtful\n\t1\t1   0\n\x1a",
        "P1 0 1 1\nP2 1 0 0\nP3 1 1 0\n",  # not a PBM image
        "P1 1 0 1 1\nP2 2 1 0 0\nP3 3 1 1 0\n",
        "#1,0,1,1\n#2,1,0,0\n#3,1,1,0\n",
        "Sample 1\t0\t1\t1\nSample 2\t1\t0\t0\nSample 3\t1\t1\t0\n",
        "Lee, A\t0 1 1\nKim, B\t1 0 0\nAli, C\t1 1 0\n",
        "id,sex,a,b,c\n7,F,0,1,1\n9,F,1,0,0\n12,M,1,1,0\n",
        "a|b|c\n0|1|1\n1|0|0\n1|1|0\n",
        "id,a,b,c\n,0,1,1\n,1,0,0\n,1,1,0\n",
        "has_id,b,c\n0,1,1\n1,0,0\n1,1,0\n",
        "id,a,b,c\n101,0,1,1\n,1,0,0\n103,1,1,0\n",
        ",,a,b,c\n0,0,0,1,1\n0,1,1,0,0\n1,0,1,1,0\n",  # pandas' index of two levels
        "FID IID PAT MAT SEX PHENOTYPE a b c\nf i 0 0 1 1 0 1 1\nf j 0 0 1 0 1 0 0\ng "
        "k 0 0 1 1 1 1 0",
        "0,1,1\r\r\n1,0,0\r\r\nNA,?,nan\r\r\n1,1\u00a0,0\r\r\n",
    ],
)
def test_odd_but_ordinary_tables(text):
    assert_array_equal(values(saved(text)), BITS)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("1", [[1]]),
        ("0\n1\n1\n", [[0], [1], [1]]),
        ("vote\nno\nyes", [[0], [1]]),
        ("0,1,1", BITS[:1]),
    ],
)
def test_one_column_and_one_row(text, rows):
    assert_array_equal(values(saved(text)), rows)


def test_numpys_commented_header_names_the_columns():
    np.savetxt("t.csv", BITS, delimiter=",", header="has a,b,c")
    assert read("t.csv")[0].columns.names == ["has a", "b", "c"]


def test_years_above_small_numbers_are_a_header():
    saved("2019,2020,2021\n1,5,3\n4,2,1\n")
    assert values("t.csv", any_number=True, columns="2020").tolist() == [[5], [2]]


def test_the_rows_do_not_depend_on_how_the_text_arrives(rng, monkeypatch):
    bits = rng.integers(0, 2, (400, 3))
    text = "".join(f'"é\r\n{n}",{a},{b},{c}\r\n' for n, (a, b, c) in enumerate(bits))
    for step in (1, 7, 1000):
        monkeypatch.setattr(lines, "_STEP_BYTES", step)
        for encoding in ("utf-8", "utf-16"):
            blocks = read(saved(text.encode(encoding)))
            assert_array_equal(np.concatenate([block.values for block in blocks]), bits)
            assert blocks[-1].numbers[-1] == 799
            assert blocks[-1].names[-1] == "é\r\n399"


def test_what_was_decided_and_skipped_is_one_note():
    listener = Listener()
    read(saved("Votes\n# 2024\nid;a;b\nx;0,0;1,0\n\n;;\ny;1,0;1,0\n"), report=listener)
    assert listener.notes == [
        "t.csv: semicolons, a header, 1 identifier column, decimal commas, 1 title line skipped, "
        "1 comment skipped, 1 blank line skipped, 1 empty row skipped"
    ]
    read(saved("0,1\n"), report=listener)
    assert len(listener.notes) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1,1\n1,0\n1,1,0\n", ", line 2: has 2 cells, but the table has 3"),
        ("0,1\n1,0,0\n1,1,0\n", ", line 1: has 2 cells"),
        ("x,0,1\ny,1,0,0\nz,1,1,0\n", ", line 1: has 3 cells"),
        ("a,b\n0,1\n1,0,1\n1,1\n", ", line 3: has 3 cells"),
        ("0,1\n" * 5000 + "0\n", ", line 5001: has 1 cell,"),
        ("011\n10\n110\n", ", line 2: has 2 cells"),
        ("0,x,1\n1,0,0\n", ", line 1, column 2: found 'x'"),
        ("0,1,1\nl,0,0\n1,1,0\n", ", line 2, column 1: found 'l'"),
        ("a,b\n\n0,1\n1,inf\n", ", line 4, column 2 (b): found 'inf'"),
        ("011\n1x0\n110\n", ", line 2, column 2: found 'x'"),
        ("0,1,cat\n1,0,dog\n", ", line 1, column 3: found 'cat', but the values are numbers. If"),
        ("yes,no\nno,1\n", ", line 2, column 2: found '1', but the other values are no and yes"),
        ("0,1\n1,\n", ", line 2, column 2: found a missing cell"),
        ("0,1,1\n#N/A,0,0\n", ", line 2, column 1: found a missing cell"),
        ("id,a,b\nw,.,.\nx,0,1\nz,1,1\n", ", line 2, column 2 (a): found '.'"),
        ("a,b\nnone,some\n0,1\n1,1\n", ", line 2, column 1 (a): found 'none'"),
        ("a,b,c\nY,0,1\nN,1,1\nY,1,0\n", ", line 2, column 1 (a): found 'Y', but the other"),
        ("0101110 1\n1100011 0\n", ", column 1: its runs of 0 and 1 may name the rows"),
        ("%%MatrixMarket matrix array\n2 1\n0\n1\n", ": is in Matrix Market form"),
        ("#DIV/0!,1,1\n1,0,0\n", ", line 1, column 1: found '#DIV/0!'"),
        ('0,1\n1,"0\n1,1\n', ", line 2, column 2: found '\"0'"),
        ("a,b\n", ": is not an image or an array, and has no row of numbers"),
        ("\n# nothing\n", ": has no rows"),
        ("0,1\n".encode("utf-16")[:-1], ": is damaged or cut short"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_faulty_table_is_refused_with_the_place(text, message):
    with pytest.raises(RbmError, match=f"^t.csv{re.escape(message)}"):
        read(saved(text))


RISING = "".join(f"{n * n + 3},5,{n % 2}\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "option", "settled", "first_row"),
    [
        ("1,234;5\n2,500;6\n", "--decimal-comma", {"decimal_comma": True}, [1.234, 5]),
        ("0,1,2\n5,3,4\n", "--header or --no-header", {"header": True}, [5, 3, 4]),
        ("0,1,2\n5,3,4\n", "--header or --no-header", {"header": False}, [0, 1, 2]),
        ("7,8,9\n1,5,3\n4,2,1\n", "--header or --no-header", {"header": True}, [1, 5, 3]),
        (RISING, "--id-columns 1 or --id-columns 0", {"id_columns": 1}, [5, 0]),
        (RISING, "--id-columns 1 or --id-columns 0", {"id_columns": 0}, [3, 5, 0]),
        ("x,0,1\n#y,1,1\nz,1,0\n", "--id-columns 1", {"id_columns": 1}, [0, 1]),
        ("0:1\n1:1\n", "no row of numbers", {"delimiter": ":"}, [0, 1]),
        ("0,1,cat\n1,0,dog\n", "--columns", {"columns": "-2"}, [0, 1]),
    ],
)
def test_an_ambiguous_table_names_the_option_that_settles_it(text, option, settled, first_row):
    with pytest.raises(RbmError, match=option):
        read(saved(text), any_number=True)
    assert values("t.csv", any_number=True, **settled)[0].tolist() == first_row


def test_a_header_that_is_asked_for_must_fit():
    with pytest.raises(RbmError, match=r"line 1: has 2 (names|cells), but the table has 5"):
        read(saved("0,1\n0,0,1,0,1\n1,0,1,0,1\n"), header=True)


def test_columns_are_chosen_by_name_or_number_and_keep_their_order():
    saved("id,a,b,c,d\nx,1,2,3,4\n")
    for selection, row in (("d,a", [1, 4]), ("3-", [2, 3, 4]), ("2, 4-5", [1, 3, 4])):
        assert values("t.csv", any_number=True, columns=selection).tolist() == [row]
    for selection, message in (("e", "names 'e', but its columns are id, a"), ("2-9", "are 1-5")):
        with pytest.raises(RbmError, match=message):
            read("t.csv", columns=selection)


def test_later_files_are_matched_to_the_first_by_name():
    first = saved("a,b,c\n0,1,1\n", "first.csv")
    assert_array_equal(values(first, saved("c,note,a,b\n0,x,1,0\n0,y,1,1\n")), BITS)
    with pytest.raises(RbmError, match=r"t.csv: has no column named 'c'.*--columns 1-3"):
        read(first, saved("a,b,d\n1,0,0\n"))
    with pytest.raises(RbmError, match="no column named 'a'"):
        read(first, saved("q1,q2,q3\n1,0,0\n"))
    assert_array_equal(values(first, saved("V1,V2,V3\n1,0,0\n1,1,0\n")), BITS)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("0,1,,\n1,1,,\n", [[0, 1, NAN, NAN], [1, 1, NAN, NAN]]),
        (",,0,1\n,,1,1\n", [[NAN, NAN, 0, 1], [NAN, NAN, 1, 1]]),
        ("x,?,NA,NaN,\ny,1,0,0,1\n", [[NAN] * 4, [1, 0, 0, 1]]),
        (",,,\n0,1,1,0\n,,,\n\n1,?,1,1\n,,,\n", [[0, 1, 1, 0], [NAN] * 4, [1, NAN, 1, 1]]),
        ("x,,,,\ny,1,0,0,1\n", [[NAN] * 4, [1, 0, 0, 1]]),
        ("01??\n????\n1?11\n", [[0, 1, NAN, NAN], [NAN] * 4, [1, NAN, 1, 1]]),
    ],
)
def test_missing_cells_are_passed_on_where_they_are_wanted(text, rows):
    reading = Reading(widths=(4,), any_number=False, missing_cells=True)
    assert_array_equal(values(saved(text), reading=reading), rows)


def test_a_file_without_a_header_is_read_as_the_models_was():
    reading = Reading(widths=(2,), columns=Columns(4, [1, 2], [0]), any_number=False)
    (block,) = read(saved("1,0,1,7\n"), reading=reading)
    assert (block.values.tolist(), list(block.names)) == ([[0, 1]], ["1"])


def test_the_limits_on_a_row(monkeypatch):
    monkeypatch.setattr(limits, "ROW_CELLS", 50)
    assert values(saved("0," * 49 + "1")).shape == (1, 50)
    for text in ("0," * 50 + "1", "01" * 26):
        with pytest.raises(RbmError, match="line 1: has over 50 cells"):
            read(saved(text))
    monkeypatch.setattr(limits, "LINE_BYTES", 1 << 20)
    with pytest.raises(RbmError, match="a line of over 1 MiB"):
        read(saved("0" * (1 << 21)))


def test_names_are_inert_text_and_come_back_unchanged(rng):
    parts = [*"=+-@'\"\\,;|#% \t\r\n\x1b\x00\x9b\u2028\ufeff\u00a0é\udcffn1", "x1b", "//", "\\t"]
    for _ in range(300):
        names = [
            "".join(parts[n] for n in rng.integers(len(parts), size=4)) + "z" for _ in range(5)
        ]
        names[4] += " "
        a, b, c, d, e = map(write_name, names)
        text = b"%b,%b,%b\n%b,0,1\n%b,1,1\n" % (a, b, c, d, e)
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", text.decode())
        cells = pd.read_csv(io.BytesIO(text), header=None, dtype=str).to_numpy().ravel()
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
        Path("t.csv").write_bytes(text)
        (block,) = read("t.csv")
        assert [*block.columns.header, *block.names] == names, text


@pytest.mark.parametrize("name", ["'tis", r"C:\new\x41", r"$\theta$", "'"])
def test_names_from_other_programs_are_not_unescaped(name):
    assert read_name(name.encode()) == name


@pytest.mark.parametrize("asked", [{}, {"decimal_comma": True}])
def test_a_point_among_decimal_commas_is_not_taken_for_a_fraction(asked):
    with pytest.raises(
        RbmError, match=r"line 3, column 2 .*'4\.878'.*point could divide thousands"
    ):
        read(saved("bmi;income\n26,4;512\n21,0;4.878\n"), any_number=True, **asked)


def test_points_that_could_all_divide_thousands_are_fractions_with_a_note():
    path, listener = saved("a;b\n3;512\n1;4.878\n"), Listener()
    assert values(path, any_number=True, report=listener)[1, 1] == 4.878
    assert "not as thousands" in listener.notes[0]
