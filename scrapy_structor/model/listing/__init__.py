"""The model of product listings: cards, their fields, and the next page."""
