"""Settings for many workers, which share their requests and what they learn.

Start each with SCRAPY_SETTINGS_MODULE=bookcrawl.workers.
"""

import os

from bookcrawl.settings import *  # noqa: F403

REDIS_URL = os.environ.get("REDIS_URL", "redis://127.0.0.1:6379/0")

# scrapy-redis shares the requests.
SCHEDULER = "scrapy_redis.scheduler.Scheduler"
DUPEFILTER_CLASS = "scrapy_redis.dupefilter.RFPDupeFilter"
# Otherwise the first worker to stop would empty the others' queue.
SCHEDULER_PERSIST = True

# scrapy-structor shares the sites' selectors, and the pages that wait for them.
STRUCTOR_STORE = REDIS_URL
