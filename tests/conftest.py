import functools
import gc
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, and before numpy loads

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from referee.images.builder import BotBuilder
from referee.model.settings import Limits
from referee.sandbox.engine import Engine
from referee.util.errors import HostError
from tests.local_players import local_players
from tests.rust import build_starter, require_cargo

settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=False,
    deadline=None,
    database=None,
    print_blob=True,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("fuzz", settings.get_profile("quick"), max_examples=500)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--fuzz", type=float, default=0, metavar="SECONDS", help="Run each property test so long.")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    """Each commit tries other examples, and the same ones every time. Fuzzing has no seed."""
    if config.option.fuzz:
        settings.load_profile("fuzz")
    elif config.option.hypothesis_seed is None:
        config.option.hypothesis_seed = commit(config.rootpath) or "0"


def commit(folder):
    with suppress(OSError):  # there is no git
        return subprocess.run(["git", "rev-parse", "HEAD"], cwd=folder, capture_output=True, text=True).stdout[:12]


def pytest_terminal_summary(terminalreporter, config):
    if config.option.hypothesis_seed is not None:
        terminalreporter.line(f"To try the same examples again: --hypothesis-seed={config.option.hypothesis_seed}")


def pytest_runtest_call(item):
    end = time.monotonic() + item.config.option.fuzz
    while item.get_closest_marker("hypothesis") and time.monotonic() < end:
        item.runtest()


@functools.cache
def engine_problem():
    try:
        Engine().close()
    except HostError as error:
        return str(error)
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")
        if "shared" in item.fixturenames:
            item.add_marker("slow")


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk through every library that any test imports


def pytest_runtest_setup(item):
    if item.get_closest_marker("posix") and sys.platform == "win32":
        pytest.skip("this is about POSIX")
    if item.get_closest_marker("docker") and (problem := engine_problem()):
        if os.environ.get("CI", "").lower() == "true":
            pytest.fail(f"CI must run the container tests. {problem}")
        pytest.skip(problem)


@pytest.fixture(params=["process", pytest.param("docker", marks=pytest.mark.docker)])
def sandbox(request):
    return request.param


@pytest.fixture
def engine():
    with Engine() as engine:
        yield engine


@pytest.fixture
def no_bot_processes():
    with local_players():
        yield


@pytest.fixture(scope="session")
def shared(tmp_path_factory, worker_id):
    """Gives a folder that `fill` has filled, once for all of pytest's workers. Tests only read it."""
    root = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent

    def folder(name, fill):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                shutil.rmtree(root / name, ignore_errors=True)
                (root / name).mkdir()
                fill(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return folder


@pytest.fixture(scope="session")
def rust_build(shared):
    """The Rust starter as `elevators new` writes it, built."""
    require_cargo()
    return shared("rust", build_starter)


@pytest.fixture(scope="session")
def rust_image(rust_build):
    return (rust_build / "image.txt").read_text()


@pytest.fixture(scope="session")
def builder():
    with ExitStack() as stack:
        yield functools.cache(lambda kind: stack.enter_context(BotBuilder(kind, Limits())))


@pytest.fixture(scope="module")
def browser():
    """Not for the whole run, since Playwright occupies the thread's event loop while it lasts."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser")  # the first takes half the CPU time
    if not (chromium := next(filter(None, map(shutil.which, names)), None)):
        if os.environ.get("CI", "").lower() == "true":
            pytest.fail("CI must run the browser tests. Install chromium.")
        pytest.skip("there is no chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails on any console error, dialog, or request from outside `within`."""
    pages, problems = [], []

    def open_page(path, fragment="", *, within=None, width=1280, **options):
        address = path if isinstance(path, str) else path.as_uri()
        allowed = within or address.split("/report/")[0]
        page = browser.new_page(viewport={"width": width, "height": 800}, **{"reduced_motion": "reduce", **options})
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(allowed) or problems.append(request.url))
        page.goto(address + fragment)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []
