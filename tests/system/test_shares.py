import numpy as np

from rbmcli._system.shares import Shares


def settled(speeds):
    shares = Shares(len(speeds))
    for _ in range(30):
        cuts = [shares.cut(6000, rank) for rank in range(len(speeds))]
        assert [chain for cut in cuts for chain in cut] == list(range(6000))
        assert max(map(len, cuts)) <= 2 * 6000 / len(speeds)
        shares.add_work([len(cut) / speed for cut, speed in zip(cuts, speeds, strict=True)])
        shares.follow_the_speeds()
    return [len(cut) for cut in cuts]


def test_shares_follow_the_speeds():
    np.testing.assert_allclose(settled([1.5, 2, 2.5]), [1500, 2000, 2500], atol=5)


def test_one_fast_rank_among_slow_ones_gets_under_twice_their_share():
    first, *others = settled([1000] + [1] * 19)
    assert 1.8 * max(others) < first < 2 * min(others)
