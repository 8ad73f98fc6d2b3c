"""The retry policy of our Redis client, and of scrapy-redis's."""

import logging
from collections.abc import Callable
from time import monotonic
from typing import Any, Self

import redis
from redis.backoff import ExponentialWithJitterBackoff
from redis.exceptions import AuthorizationError
from redis.retry import Retry

logger = logging.getLogger(__name__)

RETRY_TIMEOUT = 60  # seconds

_BACKOFF = ExponentialWithJitterBackoff(base=0.05, cap=2)
_UNLIMITED = -1
_CONNECTION_ERRORS = (redis.ConnectionError, redis.TimeoutError, TimeoutError)


class OutageRetry(Retry):
    """Retries a command for `RETRY_TIMEOUT`, if the server has answered the last one.

    So a wrong address fails at once, and a long outage is waited for only once.
    """

    def __init__(self) -> None:
        super().__init__(_BACKOFF, _UNLIMITED)
        self._is_available = False
        self._warned_at = -float("inf")

    def __deepcopy__(self, memo: object) -> Self:
        """redis-py copies the policy for each connection. They must share the state."""
        return self

    def call_with_retry[T](
        self,
        do: Callable[[], T],
        fail: Callable[..., Any],
        is_retryable: Callable[[Exception], bool] | None = None,
        with_failure_count: bool = False,
    ) -> T:
        deadline = monotonic() + RETRY_TIMEOUT * self._is_available

        def should_retry(error: Exception) -> bool:
            if isinstance(error, redis.AuthenticationError | AuthorizationError):
                return False
            if monotonic() >= deadline:
                self._is_available = False
                return False
            if monotonic() - self._warned_at > RETRY_TIMEOUT:
                self._warned_at = monotonic()
                logger.warning("Retrying Redis for %s s: %s", RETRY_TIMEOUT, error)
            return True

        retry = Retry(_BACKOFF, _UNLIMITED, _CONNECTION_ERRORS, should_retry)
        result = retry.call_with_retry(do, fail, is_retryable, with_failure_count)
        self._is_available = True
        return result
