from rbmcli._library.defaults import Size, settle
from rbmcli._library.requests import RecipeRequest
from rbmcli._parameters.groups import UnitGroups


def size(rows, width):
    return Size(rows, UnitGroups(width), rows)


def test_mean_field_has_the_articles_settings():
    recipe = settle(RecipeRequest(hidden=(529, 361), method="mean-field"), size(4250, 4096))
    assert (recipe.k, recipe.batch_size) == (13, 125)
    assert (recipe.epochs, recipe.updates) == ((20, 20), (680, 680))
    assert (recipe.lr, recipe.weight_decay) == ((0.02, 0.02), (1e-4, 1e-4))


def test_auto_is_at_least_20_epochs_and_more_for_a_small_set():
    assert settle(RecipeRequest(), size(10**6, 10)).epochs == (20,)
    assert settle(RecipeRequest(), size(100, 10)).epochs[0] > 100


def test_each_machine_may_have_its_own_value():
    request = RecipeRequest(hidden=(5, 4), epochs=(2, 3), lr=(0.5, None), weight_decay=(0,))
    recipe = settle(request, size(126, 6))
    assert recipe.updates == (4, 6)
    assert recipe.lr == (0.5, 0.02)
    assert recipe.weight_decay == (0, 0)
