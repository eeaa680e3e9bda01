import pytest

from faces_quality import measure


@pytest.mark.parametrize("options", [(), ("--epochs", "20")], ids=["default", "20 epochs"])
def test_the_stack_learns_the_faces(shared, tmp_path, seed, options):
    quality = measure(shared / "faces", tmp_path, seed, *options)
    assert quality.wrong_pixels <= 0.13
    assert quality.variance_ratio >= 0.9
    assert quality.covariance_r >= 0.65
