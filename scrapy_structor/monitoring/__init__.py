"""The history of each site's crawls, and the regressions that it shows."""
