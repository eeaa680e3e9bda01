import numpy as np
import pytest

from support import exact
from support.driving import chains_of, sampler, set_machine, trainer
from support.statistics import assert_follows, assert_rates

pytestmark = pytest.mark.usefixtures("every_instruction_set")

# A replica crosses these ladders in some tens of steps.
STEPS = 250


@pytest.mark.parametrize("temperature", [1, 0.5])
def test_it_samples_a_machine_of_one_mode(seed, temperature):
    machine = exact.random_machine(np.random.default_rng(0), 4, 3)
    chains = sampler([machine], "TEMPERING", np.zeros((4000, 4)), seed, temperature)
    chains.advance(STEPS // 4)
    found = exact.numbers(np.hstack(chains.top_states()))
    assert_follows(found, exact.joint(machine, temperature))


@pytest.mark.parametrize("weight", [6, 30, 300])
def test_it_gives_two_modes_their_shares_where_gibbs_stays_in_one(seed, weight):
    machine = exact.two_modes(weight=weight, tilt=1)
    chains = {
        kind: sampler([machine], kind, np.zeros((1500, 6)), seed) for kind in ("GIBBS", "TEMPERING")
    }
    for each in chains.values():
        each.advance(STEPS)
    assert chains["GIBBS"].states().mean() < 0.01
    assert_rates(
        chains["TEMPERING"].states(), exact.visible_marginal(machine) @ exact.all_states(6)
    )


def test_in_training_its_chains_find_both_modes(seed):
    machine, rows = exact.two_modes(tilt=1), np.uint8([[0] * 6, [1] * 6])
    run = trainer(rows, [6], "TEMPERING", seed, updates=100, k=3, chains=1000, lr=0)
    set_machine(run, machine)
    run.unsupervised_train(100)
    assert_rates(chains_of(run, 6), exact.visible_marginal(machine) @ exact.all_states(6))
