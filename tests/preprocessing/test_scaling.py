import numpy as np
import pytest

from gpfc.compiled.elementary import log1p
from gpfc.preprocessing.scaling import SCALINGS, Scaler


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("none", [0, 2.9, 3, 3.1]),
        ("standard", [-1, 0.45, 0.5, 0.55]),
        ("robust", [-0.8, 0.36, 0.4, 0.44]),
        ("ternary", [-1, 0, 0, 1]),
        ("rank", [-2 / 3, 1 / 3, 1 / 3, 1 / 3]),
        ("log", (np.log([1, 3.9, 4, 4.1]) - np.log(15) / 3) / np.log([1, 3, 5]).std(ddof=1)),
    ],
)
def test_scalings_learn_from_training_values_and_keep_missing_values_missing(kind, expected):
    scaler = Scaler.fit(kind, np.array([[4, np.nan, 0, 2]]))
    scaled = scaler(np.array([[0, 2.9, 3, 3.1, np.nan]]))
    np.testing.assert_allclose(scaled[0], [*expected, np.nan])


@pytest.mark.parametrize(("n_known", "limit"), [(40, 1.5), (2000, np.log(2001) / 3)])
def test_clipping_widens_with_the_samples_and_leaves_an_outlier_out(n_known, limit):
    usual = np.arange(n_known - 1.0)
    scaler = Scaler.fit("clipped", np.array([[1e9, np.nan, *usual]]))
    new = usual.mean() + usual.std(ddof=1) * np.array([[-9, 1, 9, np.nan]])
    np.testing.assert_allclose(scaler(new)[0], [-limit, 1, limit, np.nan])


def test_clipping_keeps_a_feature_whose_only_change_is_an_outlier():
    rare = np.eye(1, 50)
    assert Scaler.fit("clipped", rare)(rare)[0, :2] == pytest.approx([1.5, -(50**-0.5)])


@pytest.mark.parametrize("kind", [kind for kind in SCALINGS if kind != "none"])
def test_a_constant_feature_scales_to_zero(kind):
    constant = np.full((1, 7), 0.1)
    assert not Scaler.fit(kind, constant)(constant).any()


def test_the_portable_logarithm_matches_log1p():
    values = np.concatenate([np.logspace(-300, 308, 500), np.linspace(-0.999999, 3, 500), [0]])
    np.testing.assert_allclose(log1p(values), np.log1p(values), rtol=2e-15)


def test_robust_scaling_makes_a_feature_with_two_values_0_and_1():
    column = np.array([[3, 7, 7, np.nan, 7]])
    np.testing.assert_array_equal(Scaler.fit("robust", column)(column), [[0, 1, 1, np.nan, 1]])
