"""The part of the NixOS test driver that netproof uses, for the portable guests."""
