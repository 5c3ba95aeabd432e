"""Whatever the stock kernel delivers, the patched one delivers."""
