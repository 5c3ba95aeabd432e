import pytest
from hypothesis import given
from hypothesis import strategies as st

from netproof.report.plain import figure
from netproof.report.series import most_changed


def number(text):
    return float(text.replace(",", ""))


@given(st.floats(1e-6, 1e9))
def test_a_figure_keeps_three_digits_without_an_exponent(value):
    assert "e" not in figure(value)
    assert number(figure(value)) == pytest.approx(value, rel=0.0051)


def test_large_gains_do_not_hide_the_functions_that_grew():
    before = {f"gain{number}": 100.0 + number for number in range(10)}
    after = {f"loss{number}": 1.0 + number for number in range(5)}
    assert [name for name, _, _ in most_changed(before, after)] == [
        *(f"gain{number}" for number in (9, 8, 7, 6, 5)),
        *(f"loss{number}" for number in (4, 3, 2)),
    ]
