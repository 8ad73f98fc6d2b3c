"""Workers on scrapy-redis, with the example project's settings."""

from benchmarks import workers


def test_a_killed_workers_pages_get_their_items_from_another(tmp_path, redis_url):
    outcome = workers.run(redis_url, 2, 20, 0, tmp_path)
    assert outcome.held
    assert outcome.held <= {item["url"] for feed in outcome.feeds[1:] for item in feed}
    assert outcome.stats["structor/pages/taken_over"] >= len(outcome.held)
