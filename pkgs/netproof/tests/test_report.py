import pytest
from hypothesis import given
from hypothesis import strategies as st

from netproof.report.plain import figure, ratio

samples = st.lists(st.floats(1e-3, 1e6), min_size=1)


def number(text):
    return float(text.rstrip("x").replace(",", ""))


@given(st.floats(1e-6, 1e9))
def test_a_figure_keeps_three_digits_without_an_exponent(value):
    assert "e" not in figure(value)
    assert number(figure(value)) == pytest.approx(value, rel=0.0051)


@given(samples, st.floats(0.01, 1000))
def test_the_ratio_is_the_factor_between_the_kernels(patched, factor):
    stock = [sample * factor for sample in reversed(patched)]
    assert number(ratio(stock, patched)) == pytest.approx(factor, rel=0.0051)


def test_an_outlier_does_not_move_the_ratio():
    assert ratio([10, 10, 9000], [1, 1, 1]) == "10x"


def test_zero_has_no_ratio():
    assert ratio([5], [0]) == ratio([0], [5]) == "-"
