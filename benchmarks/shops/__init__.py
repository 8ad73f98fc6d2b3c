"""Seeded shops with crawler traps and no sitemap, for `benchmarks.discovery`."""
