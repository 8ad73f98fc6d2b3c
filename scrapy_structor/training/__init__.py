"""Training on labelled pages, and scoring against them."""
