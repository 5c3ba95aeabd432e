import pytest
from hypothesis import given
from hypothesis import strategies as st

from netproof.linux.selftests import EXIT_STATUS, parse, passes, regressions

outcomes = st.dictionaries(st.text(), st.sampled_from(["pass", "fail", "skip"]))


@pytest.mark.parametrize(
    ("line", "name", "outcome"),
    [
        ("TEST: ping                 [ OK ]", "TEST: ping", "pass"),
        ("    TEST: IPv4 fibmatch    [FAIL]", "TEST: IPv4 fibmatch", "fail"),
        ("TEST: MAB                  [SKIP]", "TEST: MAB", "skip"),
        ("PASS: entry found in ns0-a1B2c3", "entry found in ns0", "pass"),
        ("ERROR: no entry", "no entry", "fail"),
        ("ok 3 tap.valid", "tap.valid", "pass"),
        ("ok 4 tap.other # SKIP no tap", "tap.other", "skip"),
        ("not ok 5 tap.crash", "tap.crash", "fail"),
        ("default - gro flag           ok ", "default - gro flag", "pass"),
        ("  - aggregation              fail - got 1", "- aggregation", "fail"),
        ("Test passed OK", "", "pass"),
        ("UDP/IPv4 with MSG_PEEK_OFF works correctly", "UDP/IPv4 with MSG_PEEK_OFF", "pass"),
    ],
)
def test_formats(line, name, outcome):
    assert parse(f"noise\n{line}\n", 0) == {f"{name} #1": outcome, EXIT_STATUS: "pass"}


@given(st.lists(st.sampled_from([" OK ", "FAIL", "SKIP"])))
def test_a_recurring_name_hides_nothing(words):
    parsed = parse("".join(f"TEST: same [{word}]\n" for word in words), 0)
    assert (len(parsed), passes(parsed)) == (len(words) + 1, words.count(" OK "))


@given(outcomes)
def test_a_run_is_no_worse_than_itself(run):
    assert not regressions(run, run)
    assert not regressions(run, dict.fromkeys(run, "pass"))


@given(outcomes, st.sampled_from([{"new": "fail"}, {"new": "skip"}, {}]))
def test_a_lost_pass_is_found(run, change):
    run.pop("new", None)
    assert len(regressions(run | {"new": "pass"}, run | change)) == 1


def test_a_failure_or_skip_that_stock_lacks_is_found():
    assert len(regressions({}, {"a": "fail", "b": "skip", "c": "pass"})) == 2
    assert regressions(parse("", 0), parse("", 4)) == ["the exit status: pass became skip"]
