"""A store in Redis, which many workers share. Each group is a hash."""

import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Any
from urllib.parse import urlsplit

from scrapy_structor.errors import SettingError
from scrapy_structor.storage.store import LOCK_TIMEOUT, Address, Store

try:
    import redis
    from redis.connection import parse_url

    from scrapy_structor.storage.retry import OutageRetry
except ImportError:
    raise SettingError(
        "STRUCTOR_STORE is a URL, which takes the package redis. Install the extra "
        "scrapy-structor[redis]."
    ) from None

_GROUP, _LOCK = "structor:group:", "structor:lock:"
LOCK_EXPIRY = 6  # unless it is renewed
_TIMEOUTS = {"socket_timeout": 30, "socket_connect_timeout": 10}


class RedisStore(Store):
    _errors = (redis.RedisError,)

    def __init__(self, url: str) -> None:
        self._redis: Any
        try:
            scheme, host, *rest = urlsplit(url)
            if "@" in "".join(rest):  # a part of the password passed for the host
                raise ValueError
            options = _TIMEOUTS | parse_url(url)  # type: ignore[no-untyped-call]
            # The URL may be shared with other clients. Our values are compressed bytes.
            options |= {"decode_responses": False, "encoding": "utf-8"}
            pool = redis.ConnectionPool(retry=OutageRetry(), **options)
            pool.connection_class(**pool.connection_kwargs)  # rejects unknown options
            self._redis = redis.Redis.from_pool(pool)
        except TypeError, ValueError:  # whose message may quote the password
            raise SettingError(
                "STRUCTOR_STORE takes a directory, or a URL such as "
                "redis://user:password@host:6379/0. Percent-encode any / ? # or @ in "
                "the password, and give only options that redis-py accepts."
            ) from None
        super().__init__(
            f"{scheme}://{host.rpartition('@')[2]}{rest[0]}",
            "Check that STRUCTOR_STORE names a running Redis with free memory, and "
            "has its password.",
        )
        self._check_format()

    def close(self) -> None:
        self._redis.close()

    def _get(self, group: str, key: str) -> bytes | None:
        encoded: bytes | None = self._redis.hget(_GROUP + group, key)
        return encoded

    def _get_entries(self, group: str) -> dict[str, bytes]:
        return {k.decode(): v for k, v in self._redis.hgetall(_GROUP + group).items()}

    def _list_groups(self) -> list[str]:
        names = set(self._redis.scan_iter(f"{_GROUP}*", 1000))
        return [name.decode().removeprefix(_GROUP) for name in names]

    def _write(self, changes: Mapping[Address, bytes | None]) -> None:
        with self._redis.pipeline() as transaction:
            for (group, key), value in changes.items():
                if value is None:
                    transaction.hdel(_GROUP + group, key)
                else:
                    transaction.hset(_GROUP + group, key, value)
            try:
                transaction.execute()
            except redis.ResponseError as error:  # its message quotes the whole value
                raise redis.RedisError(str(error).rpartition("error: ")[2]) from None

    def _acquire(self, name: str) -> AbstractContextManager[object]:
        lock = self._redis.lock(_LOCK + name, LOCK_EXPIRY, 0.05, thread_local=False)
        if not lock.acquire(blocking_timeout=LOCK_TIMEOUT):
            raise TimeoutError(f"another worker does not release {name!r}")
        done = threading.Event()

        def renew_lock() -> None:
            # If Redis is away, the lock expires, and the holder's next call says why.
            with suppress(redis.RedisError):
                while not done.wait(LOCK_EXPIRY / 6):
                    lock.reacquire()
                lock.release()

        (holder := threading.Thread(target=renew_lock, daemon=True)).start()
        held = ExitStack()
        held.callback(holder.join)
        held.callback(done.set)
        return held
