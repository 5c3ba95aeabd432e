from hypothesis import given
from hypothesis import strategies as st

from netproof.udp_drops.advice import Sysctls, advise, agree
from netproof.udp_drops.history import History
from netproof.udp_drops.sockets import Sample
from netproof.udp_drops.sources import Event

LIMIT, TRUESIZE, ROUND = 212_992, 2304, 0.02
DEFAULTS = Sysctls(rmem_default=LIMIT, rmem_max=LIMIT)


def watch(arrivals, reads, *, limit=LIMIT, set_by_application=False):
    """Model a queue: in each round some datagrams arrive, and then some are read."""
    history, queued = History(1, "0.0.0.0:1"), 0
    for number, arriving in enumerate(arrivals):
        for _ in range(arriving):
            if queued > limit:
                drop = Event(1, 1, "", "buffer_full", queued, limit, TRUESIZE, set_by_application)
                history.add_event(drop)
            else:
                queued += TRUESIZE
        queued = max(0, queued - reads * TRUESIZE)
        history.end_round(number * ROUND, is_empty=not queued)
    return history


def advice_for(arrivals, reads, now=DEFAULTS, **socket):
    return advise(watch(arrivals, reads, **socket), None, now)


@given(st.lists(st.integers(100, 900), min_size=1, max_size=5), st.integers(10, 200))
def test_the_advised_buffer_holds_the_bursts_and_is_not_far_larger(bursts, reads):
    arrivals = [each for burst in bursts for each in [burst, *[0] * 100]]
    advised = advice_for(arrivals, reads)["buffer_bytes"]
    assert watch(arrivals, reads, limit=advised).drops == 0
    assert advised < 1.3 * max(bursts) * TRUESIZE + (64 << 10)


@given(st.integers(1, 20), st.integers(2, 20))
def test_a_reader_that_never_catches_up_is_too_slow(reads, excess):
    assert advice_for([reads + excess] * 500, reads)["verdict"] == "reader_too_slow"


sizes = st.integers(4096, 1 << 24)


@given(sizes, sizes, st.booleans())
def test_the_settings_give_a_new_socket_the_advised_buffer(default, most, set_by_application):
    now = Sysctls(default, most)
    advice = advice_for([500, 0, 0], 500, now, set_by_application=set_by_application)
    default = advice["sysctls"].get("net.core.rmem_default", default)
    most = advice["sysctls"].get("net.core.rmem_max", most)
    granted = 2 * min(advice["so_rcvbuf"], most) if set_by_application else default
    assert granted >= advice["buffer_bytes"]
    assert default >= now.rmem_default and most >= now.rmem_max


@given(st.integers(0, 2**32 - 1), st.integers(0, 10**6))
def test_only_drops_during_the_watch_count_even_if_the_counter_wraps(first, more):
    history = History(1, "")
    for drops in (first, (first + more) % 2**32):
        history.add_sample(Sample(1, 1, "", 0, LIMIT, drops), is_new=False)
    assert history.drops == more


@given(st.integers(100, 900))
def test_bursts_in_quick_succession_do_not_add_up(burst):
    assert advice_for([burst] * 50, 1000) == advice_for([burst], 1000)


def test_an_overload_that_began_late_is_not_taken_for_a_burst():
    assert advice_for([0] * 2000 + [20] * 150, 10)["verdict"] == "reader_too_slow"
    assert advice_for([0] * 2000 + [20] * 50, 10)["doubts"] == ["unfinished_burst"]


@given(st.floats(0, 60))
def test_the_verdict_does_not_depend_on_how_long_the_other_sockets_take(seconds):
    history = watch([20] * 500, 10)
    history.gather(500 * ROUND + seconds)
    assert advise(history, None, DEFAULTS)["verdict"] == "reader_too_slow"


def test_a_long_burst_that_has_ended_is_no_overload():
    advice = advice_for([20] * 500 + [0] * 60, 1)
    assert (advice["verdict"], advice["doubts"]) == ("raise_buffer", [])


@given(st.lists(st.integers(200, 900), min_size=2, max_size=4))
def test_all_sockets_are_told_the_same_sysctl(bursts):
    all_advice = [advice_for([burst], 1000) for burst in bursts]
    agree(all_advice)
    largest = max(advice["buffer_bytes"] for advice in all_advice)
    assert all(advice["sysctls"] == {"net.core.rmem_default": largest} for advice in all_advice)


def drop_events(history, count):
    for _ in range(count):
        history.add_event(Event(1, 1, "", "buffer_full", LIMIT, LIMIT, TRUESIZE, False))


@given(st.lists(st.integers(0, 2000), min_size=1, max_size=5))
def test_a_closed_sockets_burst_is_whole_however_its_events_arrive(parts):
    history = History(1, "")
    for part in parts:
        drop_events(history, part)
        history.end_round_unseen(0, has_unread_events=not part)
    assert history.largest_burst == sum(parts)


def test_a_burst_is_whole_if_the_socket_was_found_in_the_middle_of_it():
    early, history = History(1, ""), History(1, "")
    drop_events(early, 300)
    history.add_sample(Sample(1, 1, "", LIMIT, LIMIT, 300), is_new=True)
    history.end_round(0, is_empty=False)
    drop_events(history, 500)
    history.end_round_unseen(0, has_unread_events=False)
    history.absorb(early)
    assert (history.drops, history.largest_burst) == (800, 800)


def test_a_few_looks_do_not_show_a_reader_to_be_too_slow():
    history = History(1, "")
    for second in range(5):
        drop_events(history, 100)
        history.end_round(second, is_empty=False)
    advice = advise(history, None, DEFAULTS)
    assert (advice["verdict"], advice["doubts"]) == ("raise_buffer", ["unfinished_burst"])
