"""The commands behind docs/figures.md. They are not part of the installed package."""
