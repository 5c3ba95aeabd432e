"""What is read from a script's output, a trace, a profile and a Makefile."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netproof.errors import NetproofError
from netproof.harness import figures, profiling
from netproof.linux.selftests import EXIT_STATUS
from netproof.program import traces
from netproof.trial import cures
from netproof.trial.kbuild import Makefiles

names = st.from_regex(r"[a-z]([a-z0-9 =:,/é]*[a-z])?", fullmatch=True)


@given(names, st.lists(st.integers(0, 10**12), min_size=1), st.sampled_from(["\n", "\r\n"]))
def test_each_line_is_a_sample(name, values, ending):
    lines = [f"+ echo figure: x\nfigure: {name} = {value} drops" for value in values]
    (found,) = figures.parse(ending.join(lines))
    assert (found["name"], found["samples"], found["clock"]) == (name, values, "none")


@pytest.mark.parametrize(
    ("text", "sample", "unit", "resolution"),
    [
        ("1.50 s", 1500, "ms", 10),
        ("1500000us", 1500, "ms", 0.001),
        ("1.5e9 ns", 1500, "ms", 100),
        ("2 usec", 0.002, "ms", 0.001),
        ("2 seconds", 2000, "ms", 1000),
        (".5 Gbit/s", 0.5, "Gbit/s", 0.1),
        ("940 Mbits/sec", 940, "Mbits/s", 1),
        ("940 Mbps", 940, "Mb/s", 1),
        ("3 kpps", 3, "kp/s", 1),
        ("3 packets per second", 3, "packets/s", 1),
    ],
)
def test_times_and_rates_are_on_the_clock(text, sample, unit, resolution):
    (found,) = figures.parse(f" Figure : it={text} ")
    assert (found["samples"], found["unit"], found["clock"]) == ([sample], unit, "wall")
    assert found["resolution"] == pytest.approx(resolution)


@pytest.mark.parametrize(
    "text", ["= 1,5 ms", "= 1 000 ms", "= ms", "= 3", "= -1 ms", "3 ms", "= 1e5", "= 0m1.5s"]
)
def test_an_unclear_figure_is_refused(text):
    with pytest.raises(NetproofError, match="expected `figure: NAME = VALUE UNIT`"):
        figures.parse(f"figure: it {text}")


def test_a_figure_has_one_unit():
    with pytest.raises(NetproofError, match="it is in both ms and MB"):
        figures.parse("figure: it = 1 s\nfigure: it = 1 ms\nfigure: it = 1 MB")


TRACE = """\
[ 1.0] WARNING: CPU: 0 PID: 1 at net/a.c:1 one+0x10/0x40
[ 1.0] RIP: 0010:one+0x10/0x40 [veth]
[ 1.0]  ? stale+0x1/0x2
[ 1.0]  two.isra.0+0x10/0x20
[ 1.0]  unknown+0x1/0x2
"""


def test_a_trace_is_decoded_where_the_kernel_is_sure():
    assert traces.frames_in(TRACE) == ["one 16 64", "two.isra.0 15 32", "unknown 0 2"]
    table = (
        "one 16 64\tone\ta.c:2\ntwo.isra.0 15 32\tinner\tb.h:3\ttwo\tb.c:4\nunknown 0 2\t??\t??:0\n"
    )
    assert traces.annotate(TRACE, table) == TRACE.replace("[veth]", "[veth] at a.c:2").replace(
        "/0x20", "/0x20 at b.c:4, in inner at b.h:3"
    )


@given(st.text())
def test_text_without_a_table_stays_as_it_is(text):
    assert traces.annotate(text + TRACE, "") == text + TRACE


@given(st.lists(st.integers(1, 10**6), min_size=1))
def test_copies_of_a_function_add_up(counts):
    rows = (f"  1.00%  {count}  [k] walk.part.{n}" for n, count in enumerate(counts))
    assert profiling.parse("# 9% 9 [k] heading\n" + "\n".join(rows), 2) == {"walk": 2 * sum(counts)}


outcomes = st.fixed_dictionaries(
    {EXIT_STATUS: (ended := st.sampled_from(["passed", "failed", "skipped"]))},
    optional=dict.fromkeys("abc", ended),
)


@given(outcomes, outcomes)
def test_good_needs_a_cure_and_no_failure_or_loss(before, after):
    def passed(run):
        return {name for name in run if run[name] == "passed"}

    is_sound = "failed" not in after.values() and passed(before) <= passed(after)
    is_cure = bool((passed(after) - passed(before)) & before.keys())
    is_cure &= all(name in passed(after) for name in before if before[name] == "failed")
    verdict = cures.conclude("t", before, after, is_guard=False)["word"]
    assert (verdict == "good") == (is_sound and is_cure)
    assert (verdict == "bad") == (not is_sound)


def test_a_guard_forgives_only_subtests_that_fail_anyway():
    before = {"a": "failed", "b": "passed", EXIT_STATUS: "failed"}
    assert cures.conclude("t", before, before, is_guard=True)["word"] == "good"
    assert cures.conclude("t", before, before | {"c": "failed"}, is_guard=True)["word"] == "bad"


def test_one_failure_among_the_boots_counts():
    runs = [{"checks": {"a": "passed"}}, {"checks": {"a": "failed", "b": "passed"}}]
    assert cures.worst_of(runs) == {"a": "failed", "b": "passed"}


@pytest.mark.parametrize(
    ("enabled", "lacking"),
    [([], ["CONFIG_SCTP", "CONFIG_IPV6"]), (["CONFIG_SCTP"], ["CONFIG_IPV6"])],
)
def test_a_file_needs_its_own_symbol_and_those_above_it(tmp_path, enabled, lacking):
    (tmp_path / "net/sctp").mkdir(parents=True)
    (tmp_path / "net/Makefile").write_text("obj-$(CONFIG_SCTP)\t+= sctp/\n")
    (tmp_path / "net/sctp/Makefile").write_text(
        "obj-$(CONFIG_SCTP) += sctp.o\nsctp-y := a.o \\\n\tb.o\n"
        "sctp-$(subst m,y,$(CONFIG_IPV6)) += ipv6.o b.o # c.o\n"
    )
    makefiles = Makefiles([tmp_path], enabled)
    assert makefiles.lacking_for_file("net/sctp/ipv6.c") == lacking
    assert makefiles.lacking_for_file("net/sctp/b.c") == lacking[:-1]
    assert makefiles.lacking_for_module("net-pf-2-proto-132-type-1") == lacking[:-1]
    assert makefiles.lacking_for_module("netdev-eth9") == []
