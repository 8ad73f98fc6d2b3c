"""The servers and crawls that several test modules share."""

import itertools
import shutil

import demo_shop
import pytest

pytest.register_assert_rewrite("tests.support.crawling")

from tests.support.crawling import (  # noqa: E402
    ROOT,
    TORCH_IMPORT_STATUS,
    get_default_store,
    run_scrapy,
)
from tests.support.redis_server import start_redis  # noqa: E402


@pytest.fixture(scope="session")
def shop():
    """The demo shop's URL."""
    with demo_shop.serve() as url:
        yield url


@pytest.fixture(scope="session")
def first_crawl(shop, tmp_path_factory):
    """The example project's crawl of the demo shop, with nothing known of it."""
    project = tmp_path_factory.mktemp("example")
    shutil.copy(ROOT / "example_project" / "scrapy.cfg", project)
    shutil.copytree(ROOT / "example_project" / "bookcrawl", project / "bookcrawl")
    return run_scrapy(
        project, "crawl", "books", "-a", f"url={shop}/", "-O", "items.jsonl"
    )


@pytest.fixture(scope="session")
def warm_store(first_crawl):
    """A store that knows the demo shop at 127.0.0.1, on any port. Use a copy."""
    return get_default_store(first_crawl.directory)


@pytest.fixture(scope="session")
def no_torch(tmp_path_factory):
    """Options for `scrapy`, under which importing torch or numpy ends the process."""
    directory = tmp_path_factory.mktemp("no_torch")
    for name in ("torch", "numpy"):
        (directory / f"{name}.py").write_text(
            f"import os; os._exit({TORCH_IMPORT_STATUS})"
        )
    return {"python_path": [directory]}


@pytest.fixture(scope="module")
def module_directory(tmp_path_factory):
    """An empty directory for the crawl that a module's tests share."""
    return tmp_path_factory.mktemp("crawl")


@pytest.fixture(scope="session")
def redis_databases(tmp_path_factory):
    with start_redis(tmp_path_factory.mktemp("redis")) as url:
        yield (f"{url}/{number}" for number in itertools.count())


@pytest.fixture
def redis_url(redis_databases):
    """The URL of an empty database, with a password."""
    return next(redis_databases)


@pytest.fixture(params=["sqlite", "redis"])
def store_setting(request, tmp_path):
    """STRUCTOR_STORE for an empty store of each backend."""
    if request.param == "sqlite":
        return str(tmp_path / "store")
    return request.getfixturevalue("redis_url")
