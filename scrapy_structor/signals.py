"""The signals that scrapy-structor sends. Connect to them as to Scrapy's own."""

# Sent once for each page that has been read, before its item enters the pipelines, with
# `response` and `item`, which is None if the page gave none. A handler may raise
# `DropItem` to discard the item.
page_extracted = object()

# Sent for each regression when a crawl closes, with `site`, `vertical`, `field` (None
# if the items fell), `metric`, `baseline_rate`, `rate`, `message` and `spider`. A
# handler may be a coroutine function.
site_regressed = object()
