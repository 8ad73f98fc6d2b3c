"""`scrapy structor-train` with bad input, and stopped midway."""

import shutil
import signal
import socket
import threading

import pytest

from scrapy_structor.errors import SettingError
from scrapy_structor.model.files import WEIGHTS_FILE
from scrapy_structor.storage.checkpoint import CONFIG_FILE, Checkpoint
from scrapy_structor.storage.model_directory import check_replaceable, replace_directory
from tests.support.crawling import (
    BOOKS,
    PAGES,
    PATHS,
    PROCESS_TIMEOUT,
    TORCH_IMPORT_STATUS,
    MockResponse,
    make_project,
    run_scrapy,
    serve_pages,
    start_scrapy,
)
from tests.support.labelling import read_files, save_page, write_labels

TRAIN = ("structor-train", "labels.csv", "-o", "out/model")
TITLE = BOOKS[PATHS[0]].title


def create_old_model(directory):
    (directory / "notes").mkdir(parents=True)
    for name in (CONFIG_FILE, WEIGHTS_FILE, "gate.txt", "notes/gate.txt"):
        (directory / name).write_text("old")
    return directory


@pytest.mark.parametrize("in_project", [False, True], ids=["alone", "in a project"])
def test_all_problems_are_listed_in_order_before_the_model_loads(
    tmp_path, no_torch, in_project
):
    if in_project:
        make_project(
            tmp_path, HTTPERROR_ALLOWED_CODES=[404], TWISTED_REACTOR_ENABLED=False
        )
    pages = PAGES | {"/cover": MockResponse("PNG\x1a", media_type="image/png")}
    with serve_pages(pages) as site, socket.socket() as closed_port:
        closed_port.bind(
            ("127.0.0.1", 0)
        )  # it never listens, so connections are refused
        refused_url = f"http://127.0.0.1:{closed_port.getsockname()[1]}/"
        rows = [
            {"url": site + PATHS[0], "title": f"{TITLE} II", "autor": "Ann Roe"},
            {"file": save_page(tmp_path, PATHS[1]), "isbn_13": "9.78E+12"},
            {"file": "missing.html"},
            {"url": "http://127.0.0.1:port/"},
            {"url": f"{site}/gone"},
            {"url": refused_url},
            {"url": f"{site}/cover"},
            {"url": "the shop"},
        ]
        write_labels(tmp_path / "labels.csv", rows)
        run = run_scrapy(
            tmp_path, *TRAIN, status=1, STRUCTOR_VERTICAL="book", **no_torch
        )
    listed = run.log.partition("Cannot use labels.csv:\n")[2].splitlines()
    problems = [
        ("'autor'", "Did you mean 'author'?"),
        ("row 2, title", repr(TITLE)),
        ("row 3, isbn_13", "9.78E+12"),
        ("row 4", "missing.html"),
        ("row 5", "port"),
        ("row 6", "the server answered 404"),
        ("row 7", f"cannot fetch {refused_url}"),
        ("row 8", "not a web page"),
        ("row 9", "not an http(s):// URL"),
    ]
    for line, (origin, cause) in zip(listed, problems, strict=True):
        assert origin in line
        assert cause in line
    assert "Traceback" not in run.log
    assert not (tmp_path / "out").exists()
    assert not list(tmp_path.glob(".scrapy/*"))


def test_every_invalid_source_is_listed(tmp_path, no_torch):
    arguments = ["structor-train", "a.csv", "b.csv", "-o", "model"]
    run = run_scrapy(
        tmp_path, *arguments, status=1, STRUCTOR_VERTICAL="book", **no_torch
    )
    assert run.find_log_lines("a.csv: No such file")
    assert run.find_log_lines("b.csv: No such file")


def test_non_model_directory_is_refused_early(tmp_path, no_torch):
    make_project(tmp_path)
    write_labels(tmp_path / "labels.csv", [{"file": save_page(tmp_path, PATHS[0])}])
    before = read_files(tmp_path / "pages")
    run = run_scrapy(tmp_path, *TRAIN[:-1], "pages", status=1, **no_torch)
    assert run.find_log_lines("pages exists and is not a model directory")
    assert read_files(tmp_path / "pages") == before


def test_replacing_a_model_gives_a_notice(tmp_path, no_torch):
    make_project(tmp_path)
    create_old_model(tmp_path / "out" / "model")
    row = {"file": save_page(tmp_path, PATHS[0]), "title": TITLE}
    write_labels(tmp_path / "labels.csv", [row])
    run = run_scrapy(tmp_path, *TRAIN, status=TORCH_IMPORT_STATUS, **no_torch)
    assert run.find_log_lines("To add to it instead, set STRUCTOR_MODEL")


@pytest.mark.parametrize(
    ("number", "has_model"),
    [(signal.SIGINT, False), (signal.SIGTERM, True)],
    ids=["Ctrl-C, no model yet", "SIGTERM, an earlier model"],
)
def test_signal_during_training_changes_nothing(tmp_path, shop, number, has_model):
    make_project(tmp_path)
    out = tmp_path / "out"
    if has_model:
        shutil.copytree(Checkpoint.find().directory, out / "model")
    before = read_files(out)
    rows = [{"url": shop + path, "title": BOOKS[path].title} for path in PATHS[:4]]
    write_labels(tmp_path / "labels.csv", rows)
    with start_scrapy(tmp_path, *TRAIN) as process:
        log = ""
        while "Learning templates" not in log and (character := process.stderr.read(1)):
            log += character
        process.send_signal(number)
        log += process.stderr.read()
        assert process.wait(PROCESS_TIMEOUT) == 128 + number, log
    assert "Traceback" not in log
    assert (out.exists(), read_files(out)) == (has_model, before)
    assert not list(tmp_path.rglob(".model*"))


def test_sigint_during_a_fetch_ends_the_command(tmp_path):
    requested, released = threading.Event(), threading.Event()

    def render_slowly():
        requested.set()
        released.wait(PROCESS_TIMEOUT)
        return PAGES[PATHS[0]]

    make_project(tmp_path)
    with serve_pages({"/slow": render_slowly}) as site:
        write_labels(tmp_path / "labels.csv", [{"url": f"{site}/slow", "title": TITLE}])
        with start_scrapy(tmp_path, *TRAIN) as process:
            assert requested.wait(PROCESS_TIMEOUT)
            process.send_signal(signal.SIGINT)
            released.set()
            assert "Traceback" not in process.stderr.read()
            assert process.wait(PROCESS_TIMEOUT) == -signal.SIGINT
    assert not (tmp_path / "out").exists()


def fail_while_writing(directory):
    with replace_directory(directory) as new:
        (new / WEIGHTS_FILE).write_text("half")
        raise OSError("No space left on device")


def test_write_failure_leaves_no_directory(tmp_path):
    with pytest.raises(SettingError, match=r"Cannot write the model to .*No space"):
        fail_while_writing(tmp_path / "models" / "shop")
    assert list(tmp_path.iterdir()) == []


def test_write_failure_keeps_the_old_model(tmp_path):
    model = create_old_model(tmp_path / "model")
    before = read_files(model)
    with pytest.raises(SettingError):
        fail_while_writing(model)
    assert (list(tmp_path.iterdir()), read_files(model)) == ([model], before)


def test_replacing_removes_only_the_old_model_files(tmp_path):
    model = create_old_model(tmp_path / "model")
    with replace_directory(model) as new:
        (new / WEIGHTS_FILE).write_text("new")
    assert read_files(model) == {WEIGHTS_FILE: b"new", "notes/gate.txt": b"old"}


def test_directory_created_during_training_is_kept(tmp_path):
    directory = tmp_path / "model"
    directory.mkdir()
    with (
        pytest.raises(SettingError, match="not a model directory"),
        replace_directory(directory),
    ):
        (directory / "thesis.txt").write_text("mine")
    assert read_files(tmp_path) == {"model/thesis.txt": b"mine"}


@pytest.mark.parametrize(
    ("output", "message"),
    [("file", "not a model directory"), ("file/a/model", "not a writable directory")],
)
def test_blocking_file_is_detected_before_training(tmp_path, output, message):
    (tmp_path / "file").touch()
    with pytest.raises(SettingError, match=message):
        check_replaceable(tmp_path / output)


@pytest.mark.parametrize(
    ("vertical", "message"),
    [
        ("product,article", "-s STRUCTOR_VERTICAL=product or -s STRUCTOR_VERTICAL=art"),
        ("product_list", "product_list has its own model"),
        ("product,product_list", "labels.csv: No such file"),
    ],
)
def test_vertical_that_takes_no_labels_is_explained(tmp_path, vertical, message):
    run = run_scrapy(tmp_path, *TRAIN, status=1, STRUCTOR_VERTICAL=vertical)
    assert run.find_log_lines(message)
