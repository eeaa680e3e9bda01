import tomllib
from pathlib import Path


def test_all_has_every_extra_for_users_and_no_mpi_library():
    settings = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    extras = settings["project"]["optional-dependencies"]
    for_users = extras.keys() - {"all", "test", "fuzz", "lint"}
    assert set(extras["all"]) == {package for name in for_users for package in extras[name]}
    assert not any(package.startswith("mpich") for package in extras["all"])
