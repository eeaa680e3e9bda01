from faces_quality import measure


def test_the_stack_learns_the_faces_in_20_epochs(shared, tmp_path, seed):
    """`make quality` holds the longer default run to the same bounds."""
    quality = measure(shared / "faces", tmp_path, seed, "--epochs", "20")
    assert quality.is_enough, quality
