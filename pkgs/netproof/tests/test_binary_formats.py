import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from images import bzimage, note, pad

from netproof.errors import NetproofError
from netproof.linux import build_id, netlink, rtnetlink

other_notes = st.lists(
    st.builds(note, st.sampled_from([b"Linux\0", b"Xen\0"]), st.integers(0, 4), st.binary())
).map(b"".join)


@given(other_notes, st.binary(min_size=1), other_notes)
def test_the_build_id_is_the_same_in_image_and_guest(before, identity, after):
    notes = before + note(b"GNU\0", 3, identity) + after
    assert build_id.from_notes(notes) == build_id.from_image(bzimage(notes)) == identity.hex()


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (b"text", "not a bzImage"),
        (bzimage(b"", compress=bytes), "CONFIG_KERNEL_GZIP"),
        (bzimage(note(b"Linux\0", 3, b"1234")), "no build ID"),
    ],
    ids=["text", "uncompressed", "no id"],
)
def test_an_unusable_image_is_named(image, message):
    with pytest.raises(NetproofError, match=message):
        build_id.from_image(image)


def link_message(family, ifindex, flags, attributes):
    body = struct.pack("=BxHiII", family, 1, ifindex, flags, 0) + attributes
    return pad(struct.pack("=IHHII", 16 + len(body), 16, 0, 0, 0) + body)


links = st.tuples(
    st.sampled_from([0, 7]), st.integers(1, 2**31 - 1), st.integers(0, 2**32 - 1), st.binary()
)


@given(st.lists(links))
def test_link_events_are_read_in_order_without_the_bridges_copies(messages):
    events = rtnetlink.parse_events(b"".join(link_message(*each) for each in messages), 0)
    assert [(event.ifindex, event.up, event.running) for event in events] == [
        (ifindex, bool(flags & 1), bool(flags & 64))
        for family, ifindex, flags, _ in messages
        if family == 0
    ]


@pytest.mark.parametrize("data", [bytes(16), link_message(0, 1, 0, b"")[:-4]])
def test_a_broken_message_is_an_error(data):
    with pytest.raises(ValueError, match="netlink message"):
        list(rtnetlink.parse_events(data, 0))


attribute_sets = st.dictionaries(st.integers(0, 0x3FFF), st.binary())


@given(st.lists(attribute_sets))
def test_attributes_come_back_from_their_own_message(sets):
    bodies = [b"".join(netlink.attribute(*each) for each in one.items()) for one in sets]
    data = b"".join(netlink.message(16, body) for body in bodies)
    payloads = [netlink.payload(data, offset) for _, offset in netlink.split_messages(data)]
    assert [netlink.parse_attributes(payload) for payload in payloads] == sets


@given(st.lists(attribute_sets, min_size=1))
def test_a_batch_keeps_its_order_and_asks_for_one_answer(sets):
    bodies = [b"".join(netlink.attribute(*each) for each in one.items()) for one in sets]
    data = netlink.batch(16, iter(bodies), netlink.NLM_F_CREATE)
    offsets = [offset for _, offset in netlink.split_messages(data)]
    assert [netlink.payload(data, offset) for offset in offsets] == bodies
    flags = [netlink.HEADER.unpack_from(data, at - netlink.HEADER.size)[2] for at in offsets]
    assert flags == [0x401] * (len(sets) - 1) + [0x405]


def test_a_nested_attribute_is_found_by_its_plain_type():
    inner = netlink.text(1, "veth")
    assert netlink.parse_attributes(netlink.nested(18, inner)) == {18: inner}


@pytest.mark.parametrize("data", [bytes(4), netlink.attribute(1, b"1234")[:-1]])
def test_a_broken_attribute_is_an_error(data):
    with pytest.raises(ValueError, match="netlink attribute"):
        netlink.parse_attributes(data)
