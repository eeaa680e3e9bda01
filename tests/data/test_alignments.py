import gzip

import numpy as np
import pytest

import rbmcli
from rbmcli import RbmError
from support.reading import Listener, read, row_names, saved

NAMES, LETTERS = ["one", "two/3-9", "three"], ["ACDE-GHK", "AC-EFGHW", "-CDEFGYK"]
CLEAN = "".join(f">{name}\n{row}\n" for name, row in zip(NAMES, LETTERS, strict=True))
STOCKHOLM = """# STOCKHOLM 1.0
#=GF ID tiny
#=GS one AC P1
one     AC..DE
two/3-9 ACkl-E
#=GR two/3-9 SS HH..CC
three   -C.mDE

one     -GHK
two/3-9 FGHW
three   FGYK
//
"""
FORMS = {
    "wrapped": ">one\nACD\nE-GHK\n>two/3-9\nAC-EFG\n\nHW\n>three\n-CDE FGYK",
    "described": "; made by hand\n" + CLEAN.replace("one", "one a kinase, human; > 2 copies"),
    "windows": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "lower case": CLEAN.lower(),
    "dots for gaps": ">one\nACDE.GHK\n>two/3-9\nAC.EFGHW\n>three\n.CDEFGYK\n",
    "a2m": ">one\nAC..DE-GHK\n>two/3-9\nACkl-EFGHW\n>three\n-C.mDEFGYK\n",
    "a3m": "#A3M#\n>ss_pred\nCCHHHHCC\n>one\nACDE-GHK\n>two/3-9\nACkl-EFGHW\n>three\n-CmDEFGYKaa\n",
    "stockholm": STOCKHOLM,
    "stockholm with a reference": STOCKHOLM.replace("kl", "KL")
    .replace("C.m", "C-M")
    .replace("//", "#=GC RF xx..xxxxxx\n//"),
}


def letters(*paths, **options):
    rows = np.concatenate([block.values for block in read(*paths, **options)])
    return [bytes(row).decode() for row in rows]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_sequences_whatever_its_name(form):
    path = saved(FORMS[form], "family.txt")
    assert letters(path) == LETTERS
    assert row_names(path) == NAMES


def test_inserts_are_counted():
    read(saved(FORMS["a3m"]), report=(report := Listener()))
    assert "5 inserts" in " ".join(report.notes)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + ">four\nACD\n", "line 7: 'four' has 3 sites, but others have 8"),
        (CLEAN + ">four\n", "line 7: 'four' has no letters"),
        (CLEAN + ">four\nACDE1GHK\n", "'1' at place 5"),
        (STOCKHOLM.replace("//", ""), "is cut short"),
        ("CLUSTAL W (1.83) multiple sequence alignment\n\none ACD\n", "Save it as FASTA"),
        (" 2 10\none   ACDEFGHIKL\ntwo   ACDEFGHIKL\n", "Save it as FASTA"),
        ("# STOCKHOLM 1.0\n//\n", "holds no sequence"),
    ],
)
def test_a_damaged_alignment_is_refused_with_its_cause(content, cause):
    with pytest.raises(RbmError, match=cause):
        read(saved(content))


@pytest.mark.parametrize(
    ("sequences", "alphabet"),
    [
        (["ACGT-", "ACGTT"], "-ACGT"),
        (["ACGU", "UUGA"], "-ACGU"),
        (LETTERS, "-ACDEFGHIKLMNPQRSTVWY"),
    ],
)
def test_the_alphabet_is_found_and_is_whole(sequences, alphabet):
    model = rbmcli.train(sequences, hidden=2, updates=1)
    assert model.tensors["layers.0.categories"].tolist() == [len(alphabet)] * len(sequences[0])
    assert set(model.sample(300, temperature=100, steps=1, seed=0).ravel()) == set(alphabet)


def test_an_unknown_letter_is_a_gap():
    model = rbmcli.train(LETTERS, hidden=2, updates=5)
    with pytest.warns(UserWarning, match="read as gaps: X"):
        unknown = model.score(["ACDEXGHK"])
    assert unknown == model.score(["ACDE-GHK"]) != model.score(["ACDEFGHK"])


def test_dna_under_a_model_of_proteins_is_warned_of():
    with pytest.warns(UserWarning, match="look like DNA"):
        rbmcli.train(LETTERS, hidden=2, updates=1).score(["ACGTACGT"] * 3)
