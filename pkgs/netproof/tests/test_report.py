import pytest
from hypothesis import given
from hypothesis import strategies as st

from netproof.report.plain import figure


def number(text):
    return float(text.replace(",", ""))


@given(st.floats(1e-6, 1e9))
def test_a_figure_keeps_three_digits_without_an_exponent(value):
    assert "e" not in figure(value)
    assert number(figure(value)) == pytest.approx(value, rel=0.0051)
