"""The command line: a module for each command, with its own flags."""

import sys

if sys.version_info < (3, 13):
    sys.exit("netproof needs Python 3.13 or later. Only netproof-udp-drops runs on an older one.")
