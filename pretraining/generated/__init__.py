"""Seeded synthetic sites with labels, to train on more templates than we have."""

from .page import GeneratedPage
from .site import GeneratedSite, generate_site
from .style import list_extra_fields
from .values import Values

__all__ = [
    "GeneratedPage",
    "GeneratedSite",
    "Values",
    "generate_site",
    "list_extra_fields",
]
