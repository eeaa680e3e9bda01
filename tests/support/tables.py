"""Writes a table of bits in a random one of the ways in which people and programs save them."""

import bz2
import csv
import gzip
import io
import lzma

PAIRS = [
    *[("0", "1")] * 4,
    ("-1", "1"),
    ("-1", "+1"),
    ("0.0", "1.0"),
    ("0,0", "1,0"),
    ("-1,00", "1,00"),
    ("0.000000000000000000e+00", "1.000000000000000000e+00"),
    ("FALSE", "TRUE"),
    ("False", "True"),
    ("no", "yes"),
    ("NO", "Yes"),
    ("F", "T"),
    ("n", "y"),
]
TITLES = [
    "Survey of households",
    "Données brutes",
    "Table 3: answers, wave 2",
    "Exported 2024-05-01",
]
PEOPLE = ["Zoë", "O'Neil", "de Vries, A.", "x;y", 'the "first"', "P", "BM", "Sample "]


def write_table(bits, rng):
    """The file's bytes, the pair for off and on, and the rows' names if they have any."""

    def pick(*options):
        return options[rng.integers(len(options))]

    count, width = bits.shape
    delimiter = pick(",", ",", ";", "\t", " ", *[""] * (width > 1))
    pair = pick(*PAIRS) if delimiter else PAIRS[0]
    if "," in pair[0] and (delimiter == "," or width == 1):
        pair = PAIRS[0]
    rows = [[pair[bit] for bit in row] for row in bits]
    if not delimiter:
        rows = [["".join(row)] for row in rows]

    style = pick(None, None, "named", "named", "pandas", "r", "r table") if delimiter else None
    kinds = {"pandas": ("index", "text"), "r": ("from 1", "text"), "r table": ("from 1", "text")}
    kind = pick(*kinds.get(style, (None, "text", "two", *["index", "serial"] * (count > 3))))
    if not delimiter and kind not in ("text", "two"):
        kind = None
    person = pick(*PEOPLE)
    leading = {
        None: lambda n: [],
        "index": lambda n: [str(n)],
        "from 1": lambda n: [str(n + 1)],
        "serial": lambda n: [str(1001 + 7 * n)],
        "text": lambda n: [f"{person}{n + 1}"],
        "two": lambda n: ["Real", f"HG{n:05}_A"],
    }[kind]
    names = [" ".join(leading(n)) for n in range(count)] if kind else None
    rows = [leading(n) + row for n, row in enumerate(rows)]

    header = []
    if style:
        numbered = style == "pandas" and pick(True, False) and (delimiter != " " or width > 2)
        columns = [
            str(n) if numbered else pick("V", "größe_", "BMI") + str(n) for n in range(width)
        ]
        corner = {"named": ["group", "id"][2 - len(leading(0)) :], "r table": []}.get(style, [""])
        header = [corner + columns]

    separator = delimiter or pick(" ", ",", "\t")
    quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    padding = pick("", "", " ") if quoting == csv.QUOTE_MINIMAL and separator != "\t" else ""
    ending = pick("", "", "", separator) if delimiter and not header else ""

    def line(cells):
        fields = []
        for cell in cells:
            text = io.StringIO()
            csv.writer(text, delimiter=separator, quoting=quoting).writerow([cell, ""])
            fields.append(text.getvalue().rpartition(separator)[0])
        return (separator + padding).join(fields) + ending

    lines = [line(row) for row in header + rows]
    empty = separator * (len(rows[0]) - 1)
    for _ in range(pick(0, 0, 3)):
        lines.insert(rng.integers(len(lines) + 1), pick("", "  ", empty, "# checked twice, by us"))
    if pick(False, False, True):
        title = pick(*TITLES)
        padded = line([title] + [""] * (len(rows[0]) - 1))
        lines = [pick(title, padded) if separator != " " else title, *pick([], [""]), *lines]
    newline = pick("\n", "\r\n", "\r")
    text = newline.join(lines) + pick("", newline, newline * 3)
    content = text.encode(pick("utf-8", "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"))
    pack = pick(
        bytes, bytes, bytes, gzip.compress, bz2.compress, lambda x: lzma.compress(x, preset=0)
    )
    return pack(content), pair, names
