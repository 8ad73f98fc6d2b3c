"""The recipe for the shipped model. It is not part of the installed package."""
