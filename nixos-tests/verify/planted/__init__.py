"""Sets off the bugs of patches/controls/planted-bugs.patch."""
