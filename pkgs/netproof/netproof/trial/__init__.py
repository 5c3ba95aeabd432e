"""Takes in a user's change, and judges the kernel that it makes."""
