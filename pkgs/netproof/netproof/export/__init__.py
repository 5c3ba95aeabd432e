"""Writes one area of our patches as a series of mails."""
