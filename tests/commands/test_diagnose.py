import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy import stats

from support import exact
from support.files import report_of, save_model
from support.statistics import FALSE_ALARM

Q = np.array([4, 1, 1, 2, 3, 1, 2])


def sweeps_of_joint_states(machine, temperature):
    """Entry by entry: draw h' given v, then v' given h'."""
    states = exact.all_states(7)
    visible, hidden = states[:, :4], states[:, 4:]
    up = exact.state_probabilities(exact.up(machine, visible, temperature))
    down = exact.state_probabilities(exact.down(machine, hidden, temperature))
    return up[:, exact.numbers(hidden)] * down[np.arange(128), exact.numbers(visible)]


@pytest.mark.parametrize("sampler", ["gibbs", "random-scan"])
def test_a_tiny_machine_gets_its_exact_figures(rbm, seed, sampler):
    machine, temperature = exact.random_machine(np.random.default_rng(0), 4, 3, 2), 0.8
    save_model([machine])
    options = ["--sampler", sampler, "--temperature", temperature, "--seed", seed, "--json"]
    matrix = step = sweeps_of_joint_states(machine, temperature)
    if sampler == "random-scan":
        np.savetxt("q.txt", Q)
        options += ["--site-weights", "q.txt"]
        matrix = exact.single_site_matrix(machine, Q / Q.sum(), temperature)
        step = np.linalg.matrix_power(matrix, 7)
    result = rbm(
        "diagnose", *options, "--chains", 256, "--steps", 8000, "--transition-matrix", "p.csv"
    )
    report, pi, states = report_of(result), exact.joint(machine, temperature), exact.all_states(7)

    assert_allclose(np.loadtxt("p.csv", delimiter=","), matrix, atol=1e-6)
    second = np.sort(abs(np.linalg.eigvals(matrix)))[-2]
    assert report["spectral_gap"] == pytest.approx(1 - second, abs=1e-6)
    flows = pi[:, None] * matrix
    assert report["detailed_balance_error"] == pytest.approx(abs(flows - flows.T).max(), abs=1e-7)
    assert (report["detailed_balance_error"] < 1e-12) == (sampler == "random-scan")

    # The estimate's relative variance is 2 (2 M + 1) / N for a window of M (Madras and Sokal 1988).
    time = exact.autocorrelation_time(step, pi, exact.energy(machine, states[:, :4], states[:, 4:]))
    window = np.log(1e-3) / np.log(np.sort(abs(np.linalg.eigvals(step)))[-2])
    bound = stats.norm.isf(FALSE_ALARM / 2) * np.sqrt(2 * (2 * window + 1) / (256 * 4000))
    assert abs(report["autocorrelation_time"] / time - 1) < bound < 0.15
    assert report["mixed"]
    assert "warning" not in result.stderr


@pytest.mark.parametrize("tilt", [0, 1], ids=["of one energy", "of two"])
def test_gibbs_is_stuck_between_two_modes_and_tempering_is_not(rbm, seed, tilt):
    save_model([exact.two_modes(units=5, weight=9, tilt=tilt)])
    stuck = rbm("diagnose", "--json", "--seed", seed, "--steps", 2000)
    assert report_of(stuck)["r_hat"] > 2
    assert report_of(stuck)["spectral_gap"] < 1e-6
    assert "--sampler tempering" in stuck.stderr
    free = report_of(rbm("diagnose", "--json", "--seed", seed, "--sampler", "tempering"))
    assert free["r_hat"] < 1.05
    assert "spectral_gap" not in free


@pytest.mark.parametrize("sampler", ["gibbs", "random-scan", "tempering", "mean-field"])
def test_any_sampler_gets_a_plot_and_the_same_report_on_any_threads(rbm, rng, seed, sampler):
    save_model([exact.random_machine(rng, *shape, 0.3) for shape in ((5, 20), (20, 9))])
    options = ("diagnose", "--sampler", sampler, "--steps", 100, "--seed", seed)
    result = rbm(*options, "--plot", "a.png", "--threads", 3)
    assert b"R-hat" in result.stdout
    assert result.stdout == rbm(*options, "--threads", 1).stdout
    assert ("does not sample" in result.stderr) == (sampler == "mean-field")
    with Image.open("a.png") as picture:
        assert picture.width > picture.height > 400


def test_an_energy_that_never_varies_has_no_autocorrelation_time(rbm):
    save_model([(np.zeros((2, 2), np.float32), np.zeros(2, np.float32), np.zeros(2, np.float32))])
    report = report_of(rbm("diagnose", "--json", "--transition-matrix", "p.npy", "--plot", "a.pdf"))
    assert report["autocorrelation_time"] is None
    assert report["spectral_gap"] == pytest.approx(1)
    assert_allclose(np.load("p.npy"), np.full((16, 16), 1 / 16))
