"""Code that runs inside the guests. Imports are slow there: keep them few."""
