"""Labels files, and locating a label on its page."""
