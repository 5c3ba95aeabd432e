"""Judges results, stores them and renders them."""
