"""`Extractor` and its parts: the page queue, batch processing, overrides and stats."""
