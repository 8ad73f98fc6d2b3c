"""The package as users get it: in a fresh environment, with no extra.

Its dependencies are resolved again on each run, so these tests need a package index.
"""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import pytest

from scrapy_structor.storage.checkpoint import MODEL_FILES
from tests.support.crawling import (
    BOOKS,
    PAGES,
    PATHS,
    ROOT,
    get_book_fields,
    get_expected_fields,
    get_url_path,
    read_json_lines,
)

PACKAGING = ("pyproject.toml", "README.md", "LICENSE", ".gitignore")
COMMANDS = {
    f"structor-{name}"
    for name in ("crawl", "extract", "train", "eval", "label", "sites")
}
EXTRA_MODULES = {"redis", "scrapy_redis", "zyte_common_items"}
UV = (sys.executable, "-m", "uv")
TIMEOUT = 900  # seconds, enough to download torch if uv's cache lacks it
EXTRACT_SCRIPT = """
import json, sys, scrapy_structor
[book] = scrapy_structor.Extractor("book").extract([sys.argv[1:]])
print(json.dumps([scrapy_structor.__file__, book.title]))
"""
FIND_MISSING_MODULES_SCRIPT = """
import importlib.util, sys
print(*(name for name in sys.argv[1:] if not importlib.util.find_spec(name)))
"""


def run_command(directory, *command, **variables):
    """Returns its stdout. It inherits no variable that configures Python or Scrapy."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PYTHON", "SCRAPY_", "VIRTUAL_ENV"))
    }
    return subprocess.run(
        command,
        cwd=directory,
        env=inherited | variables,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
        timeout=TIMEOUT,
    ).stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A git repository with the working tree's package."""
    directory = tmp_path_factory.mktemp("checkout")
    for name in ("scrapy_structor", "models"):
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, directory / name, ignore=caches)
    for name in PACKAGING:
        shutil.copy(ROOT / name, directory)
    settings = ("user.name=Test", "user.email=test@example.com", "commit.gpgsign=false")
    git = ("git", *(part for setting in settings for part in ("-c", setting)))
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Release"]):
        run_command(directory, *git, *arguments)
    return directory


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    """Built from the source distribution."""
    directory = tmp_path_factory.mktemp("dist")
    run_command(checkout, *UV, "build", "--python", sys.executable, "-o", directory)
    [path] = directory.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def python(wheel):
    """The interpreter of a new virtual environment that has the wheel."""
    # Hard links to uv's cache work only within its file system.
    cache_directory = Path(run_command(ROOT, *UV, "cache", "dir").strip())
    with TemporaryDirectory(dir=cache_directory.parent) as directory:
        run_command(directory, sys.executable, "-m", "venv", "--without-pip", ".")
        path = Path(directory, "bin", "python")
        # Resolved apart, because `install --refresh` may download the wheels again.
        Path(directory, "requirements.in").write_text(wheel.as_uri())
        for arguments in (
            ("compile", "--refresh", "requirements.in", "-o", "requirements.txt"),
            ("install", "-r", "requirements.txt"),
        ):
            run_command(directory, *UV, "pip", *arguments, "--python", path)
        yield path


def check_demo_crawl(python, directory, shop):
    """Runs the example project from `directory`, and compares with the catalogue."""
    shutil.copy(ROOT / "example_project" / "scrapy.cfg", directory)
    shutil.copytree(ROOT / "example_project" / "bookcrawl", directory / "bookcrawl")
    arguments = "crawl", "books", "-a", f"url={shop}/", "-O", "items.jsonl"
    run_command(directory, python.with_name("scrapy"), *arguments)
    items = read_json_lines(directory / "items.jsonl")
    assert len(items) == len(BOOKS)
    assert {
        get_url_path(item["url"]): get_book_fields(item) for item in items
    } == get_expected_fields(PATHS)


def find_imported_modules(package_directory):
    """Top-level names, of lazy imports too."""
    names = set()
    for path in package_directory.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                names.add(node.module)
    return {name.partition(".")[0] for name in names}


def test_the_wheel_holds_the_model_in_at_most_15_mb(wheel):
    with ZipFile(wheel) as archive:
        sizes = {
            Path(entry.filename).name: entry.file_size
            for entry in archive.infolist()
            if entry.filename.startswith("scrapy_structor/weights/")
        }
    assert sizes.keys() >= {
        *MODEL_FILES,
        *(p.name for p in (ROOT / "models").iterdir()),
    }
    assert sum(sizes.values()) <= 15_000_000


def test_the_wheel_holds_every_file_of_the_package(wheel, checkout):
    paths = (checkout / "scrapy_structor").rglob("*")
    names = {
        path.relative_to(checkout).as_posix()
        for path in paths
        if path.is_file() and path.suffix != ".pyc"
    }
    with ZipFile(wheel) as archive:
        assert names <= set(archive.namelist())


def test_every_import_is_installed_and_no_extra_is(python, checkout, tmp_path):
    extra_modules = {*EXTRA_MODULES, "pytest"}
    modules = find_imported_modules(checkout / "scrapy_structor") | extra_modules
    output = run_command(tmp_path, python, "-c", FIND_MISSING_MODULES_SCRIPT, *modules)
    assert set(output.split()) == extra_modules


def test_the_commands_are_listed_without_torch_or_numpy(python, tmp_path, no_torch):
    [stubs] = no_torch["python_path"]
    output = run_command(tmp_path, python.with_name("scrapy"), PYTHONPATH=str(stubs))
    assert set(output.split()) >= COMMANDS


def test_the_wheel_crawls_the_demo_shop_and_reports_on_it(python, tmp_path, shop):
    check_demo_crawl(python, tmp_path, shop)
    arguments = "structor-sites", "--check", "--html", "report.html"
    run_command(tmp_path, python.with_name("scrapy"), *arguments)
    assert f"{len(BOOKS)} items" in (tmp_path / "report.html").read_text("utf-8")


def test_the_wheel_extracts_saved_pages(python, tmp_path, shop):
    (tmp_path / "book.html").write_text(PAGES[PATHS[0]], "utf-8")
    arguments = "book.html", "-s", "STRUCTOR_VERTICAL=book", "-O", "items.jsonl"
    run_command(tmp_path, python.with_name("scrapy"), "structor-extract", *arguments)
    [item] = read_json_lines(tmp_path / "items.jsonl")
    assert item["title"] == BOOKS[PATHS[0]].title


def test_the_library_works_in_the_checkout_directory(python, checkout, shop):
    """There, the source tree shadows the installed package."""
    page = shop + PATHS[0], PAGES[PATHS[0]]
    file, title = json.loads(run_command(checkout, python, "-c", EXTRACT_SCRIPT, *page))
    assert Path(file).is_relative_to(checkout)
    assert title == BOOKS[PATHS[0]].title


def test_pip_installs_from_a_git_url(python, checkout, tmp_path, shop):
    """It replaces the wheel, whose dependencies it reuses."""
    run_command(
        tmp_path, *UV, "pip", "uninstall", "--python", python, "scrapy-structor"
    )
    pip = sys.executable, "-m", "pip", "--python", python
    run_command(tmp_path, *pip, "install", f"git+{checkout.as_uri()}")
    check_demo_crawl(python, tmp_path, shop)
