"""A bystander that listens for links as an ordinary program would."""

import errno
import select
import socket
from multiprocessing.connection import Connection

from netproof.linux.netlink import MAX_MESSAGE
from netproof.linux.rtnetlink import RTMGRP_LINK


def count_link_messages(parent: Connection) -> int:
    """Listen with the default buffer, and return how many messages came through."""
    listener = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)
    listener.bind((0, RTMGRP_LINK))
    heard = 0
    parent.send(None)
    while listener.fileno() in select.select([listener.fileno(), parent.fileno()], [], [])[0]:
        try:
            listener.recv(MAX_MESSAGE)
            heard += 1
        except OSError as error:
            if error.errno != errno.ENOBUFS:
                raise
    return heard
