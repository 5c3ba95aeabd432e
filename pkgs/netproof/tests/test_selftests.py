import pytest
from hypothesis import given
from hypothesis import strategies as st

from netproof.linux.selftests import EXIT_STATUS, parse, passes, regressions

outcomes = st.dictionaries(st.text(), st.sampled_from(["passed", "failed", "skipped"]))


@pytest.mark.parametrize(
    ("line", "name", "outcome"),
    [
        ("TEST: ping                 [ OK ]", "TEST: ping", "passed"),
        ("    TEST: IPv4 fibmatch    [FAIL]", "TEST: IPv4 fibmatch", "failed"),
        ("TEST: MAB                  [SKIP]", "TEST: MAB", "skipped"),
        ("PASS: entry found in ns0-a1B2c3", "entry found in ns0", "passed"),
        ("ERROR: no entry", "no entry", "failed"),
        ("ok 3 tap.valid", "tap.valid", "passed"),
        ("ok 4 tap.other # SKIP no tap", "tap.other", "skipped"),
        ("ok 1 - mptcp: ping # time=12ms", "- mptcp: ping", "passed"),
        ("01 ns1 MPTCP -> ns1 (duration   61ms) [ OK ]", "01 ns1 MPTCP -> ns1", "passed"),
        ("not ok 5 tap.crash", "tap.crash", "failed"),
        ("default - gro flag           ok ", "default - gro flag", "passed"),
        ("  - aggregation              fail - got 1", "- aggregation", "failed"),
        ("Test passed OK", "", "passed"),
        ("UDP/IPv4 with MSG_PEEK_OFF works correctly", "UDP/IPv4 with MSG_PEEK_OFF", "passed"),
    ],
)
def test_formats(line, name, outcome):
    assert parse(f"noise\n{line}\n", 0) == {f"{name} #1": outcome, EXIT_STATUS: "passed"}


@given(st.lists(st.sampled_from([" OK ", "FAIL", "SKIP"])))
def test_a_recurring_name_hides_nothing(words):
    parsed = parse("".join(f"TEST: same [{word}]\n" for word in words), 0)
    assert (len(parsed), passes(parsed)) == (len(words) + 1, words.count(" OK "))


@given(outcomes)
def test_a_run_is_no_worse_than_itself(run):
    assert not regressions(run, run)
    assert not regressions(run, dict.fromkeys(run, "passed"))


@given(outcomes, st.sampled_from([{"new": "failed"}, {"new": "skipped"}, {}]))
def test_a_lost_pass_is_found(run, change):
    run.pop("new", None)
    assert len(regressions(run | {"new": "passed"}, run | change)) == 1


def test_a_failure_or_skip_that_stock_lacks_is_found():
    assert len(regressions({}, {"a": "failed", "b": "skipped", "c": "passed"})) == 2
    assert regressions(parse("", 0), parse("", 4)) == ["the exit status: passed became skipped"]
