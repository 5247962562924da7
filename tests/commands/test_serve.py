"""`stylecap serve`, in a real browser and in process, with tiny models."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from stylecap import load
from stylecap.cli.serve.generation import ResultGenerator
from stylecap.cli.serve.session import Result, Session
from stylecap.cli.serve.uploads import use_temporary_upload_directory
from stylecap.vision.images import configure_pillow
from tests.browser_helpers import BROWSER, BROWSER_FLAGS
from tests.serve_helpers import STORED, create_tiny_model

TIMEOUT_MS = 300_000
DROP_PDF = """element => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["%PDF-1.4"], "paper.pdf", {type: "application/pdf"}));
    const options = {dataTransfer, bubbles: true, cancelable: true};
    return element.dispatchEvent(new DragEvent("drop", options));
}"""


@pytest.fixture
def model_dir(tmp_path):
    return create_tiny_model(tmp_path / "tiny")


@contextmanager
def run_server(model_dir, temporary_directory, release_file):
    """Yield the server process and the address that it listens on."""
    environment = os.environ | dict.fromkeys(
        ["GRADIO_TEMP_DIR", "TMPDIR"], str(temporary_directory)
    )
    with socket.create_server(("127.0.0.1", 0)) as probe_socket:
        port = probe_socket.getsockname()[1]
    code = f"from tests.serve_helpers import run_command; run_command({str(release_file)!r})"
    command = [sys.executable, "-c", code, "serve", "--model", model_dir, "--port", str(port)]
    options = {"stdout": subprocess.DEVNULL, "env": environment, "cwd": STORED.parents[1]}
    with psutil.Popen(command, **options) as server:
        try:
            for _ in range(3000):
                assert server.poll() is None
                # A listening socket does not suffice: the server opens one to check the port.
                with suppress(OSError), closing(HTTPConnection("127.0.0.1", port)) as connection:
                    connection.request("GET", "/")
                    connection.getresponse().read()
                    break
                time.sleep(0.2)
            [address] = [item.laddr for item in server.net_connections() if item.status == "LISTEN"]
            yield server, address
        finally:
            if server.poll() is None:
                server.kill()


def expect_texts(page, title, texts):
    result = page.get_by_role("region", name=title)
    expect(result.locator(".alternative p")).to_have_text(texts, timeout=TIMEOUT_MS)


def check_streaming(page, factual, release_file):
    """The third style is blocked until `release_file` exists, and the earlier results are shown."""
    expect_texts(page, "Plain caption", [factual])
    expect_texts(page, "pirate", [f"{factual} pirate 0.7 #1"])
    expect_texts(page, "poet", [factual])
    expect(page.get_by_role("region", name="poet")).to_contain_text("Fell back to the plain text")
    expect(page.get_by_role("region", name="noir")).to_contain_text("Generating")
    release_file.touch()
    expect_texts(page, "noir", [f"{factual} noir 0.7 #1"])
    expect(page.get_by_role("region", name="nature documentary")).to_have_count(0)


def check_options(page, factual):
    page.get_by_role("checkbox", name="nature documentary").check()
    page.get_by_role("radio", name="2").check()
    page.get_by_role("slider").fill("1")
    page.get_by_label("A style in words").fill("a captain")
    page.get_by_label("A style in words").press("Enter")
    expect_texts(page, "nature doc", [f"{factual} nature_documentary 1.0 #{n}" for n in (1, 2)])
    expect_texts(page, "a captain", [f"{factual} a captain 1.0 #{n}" for n in (1, 2)])
    page.get_by_role("region", name="a captain").get_by_role("button", name="Copy").last.click()
    assert page.evaluate("navigator.clipboard.readText()") == f"{factual} a captain 1.0 #2"


def check_unreadable_files(page, factual):
    """Each gets one message, and the photo and its captions stay."""
    preview, alert = page.locator(".image-frame img"), page.get_by_role("alert")
    page.locator("input[type=file]").set_input_files(
        {"name": "notes.jpg", "mimeType": "image/jpeg", "buffer": b"text"}
    )
    expect(alert).to_contain_text("notes.jpg: cannot identify image file", timeout=TIMEOUT_MS)
    is_default_action_run = preview.evaluate(DROP_PDF)
    assert not is_default_action_run
    expect(alert).to_contain_text("paper.pdf: cannot identify image file", timeout=TIMEOUT_MS)
    expect(preview).to_be_visible()
    expect_texts(page, "Plain caption", [factual])


@pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")
def test_page_streams_results_offline_and_deletes_uploads_on_sigterm(model_dir, tmp_path, cat):
    upload_root, release_file = tmp_path / "temporary", tmp_path / "release"
    upload_root.mkdir()
    (upload_root / "other-app.txt").write_text("unrelated")
    configure_pillow()
    photo = tmp_path / "holiday.heic"
    Image.open(cat).resize((96, 64)).save(photo)
    factual, example_factual = load(model_dir).caption([photo, cat])
    with (
        run_server(model_dir, upload_root, release_file) as (server, address),
        sync_playwright() as playwright,
    ):
        assert address.ip == "127.0.0.1"
        base_url, requested_urls = f"http://127.0.0.1:{address.port}", []

        def block_external_requests(route):
            requested_urls.append(route.request.url)
            route.abort()

        page = playwright.chromium.launch(executable_path=BROWSER, args=BROWSER_FLAGS).new_page(
            viewport={"width": 390, "height": 800},
            permissions=["clipboard-read", "clipboard-write"],
        )
        page.set_default_timeout(TIMEOUT_MS)
        page.route(lambda url: not url.startswith(base_url), block_external_requests)
        page.goto(base_url)
        page.get_by_role("heading", name="stylecap").wait_for()
        page.locator("input[type=file]").set_input_files(photo)
        check_streaming(page, factual, release_file)
        preview = page.locator(".image-frame img")
        preview.scroll_into_view_if_needed()
        expect(preview).to_have_js_property("naturalWidth", 96, timeout=TIMEOUT_MS)
        check_options(page, factual)
        check_unreadable_files(page, factual)

        text = "A <b>dog</b> costs ${1 + 1} {{value}}."
        page.get_by_label("Or a text to restyle").fill(text)
        page.get_by_role("button", name="Restyle").click()
        expect_texts(page, "Plain text", [text])
        expect_texts(page, "pirate", [f"{text} pirate 1.0 #{n}" for n in (1, 2)])
        expect(page.get_by_role("alert")).to_have_count(0, timeout=TIMEOUT_MS)
        page.get_by_role("button", name="Cat").click()
        expect_texts(page, "Plain caption", [example_factual])

        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert requested_urls == []
        assert list(upload_root.rglob(photo.name))
        assert photo.stem not in json.dumps(page.context.storage_state(indexed_db=True))
        assert page.request.get(f"{base_url}/gradio_api/runs").status == 404
        server.terminate()
        assert server.wait(120) == 128 + signal.SIGTERM
    assert list(upload_root.glob("stylecap-uploads-*")) == []
    assert list(upload_root.rglob(photo.name)) == []
    assert (upload_root / "other-app.txt").exists()


def generate_results(generator, session):
    while generator.generate_next(session):
        pass
    return [result for _, result in session.list_results()]


def test_only_missing_results_of_the_current_selection_are_generated(model_dir):
    generator = ResultGenerator(load(model_dir), [])
    session = Session(["poet", "noir"], source="A star.", strength=0)
    assert generator.generate_next(session) and generator.generate_next(session)
    session.styles = ["poet", "pirate"]
    unchanged = Result(("A star.",), "Same as the plain text.")
    assert generate_results(generator, session) == [Result(("A star.",)), unchanged, unchanged]
    assert [request.style for request in session.results] == [None, "poet", "pirate"]
    session.set_source("A ring.")
    assert [result for _, result in session.list_results()] == [None, None, None]


def test_a_model_without_a_restyler_styles_photos_and_rejects_text(cat):
    pipeline = load(STORED / "models/styled_captioner")
    generator = ResultGenerator(pipeline, [])
    session = Session(generator.styles, source=cat)
    expected = [tuple(pipeline.caption(cat, style)) for style in (None, *generator.styles)]
    assert [result.texts for result in generate_results(generator, session)] == expected
    session.set_source("A star.")
    assert "requires a restyler stage" in generate_results(generator, session)[1].message


def test_the_shipped_styles_are_offered_without_loading_their_restyler(monkeypatch):
    pipeline = load(STORED / "models/show_attend_tell")
    monkeypatch.delattr("stylecap.inference.style_lookup.load_model")
    generator = ResultGenerator(pipeline, [])
    assert "romance" in generator.styles and generator.preselected_styles == generator.styles[:3]
    assert 0 < generator.default_strength <= 1


def test_an_expired_upload_gives_one_error(model_dir, tmp_path):
    generator = ResultGenerator(load(model_dir), [])
    session = Session(generator.styles, source=tmp_path / "chelsea.png")
    assert generate_results(generator, session) == [
        Result(message="The upload of chelsea.png has expired. Choose the photo again.")
    ]


def test_a_busy_port_is_reported_before_the_model_is_loaded(stylecap):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        error = stylecap("serve", "--model", "missing", "--port", port, ok=False).err
    assert f"Cannot listen on port {port}" in error and "--port" in error


@pytest.mark.skipif(os.name != "posix", reason="requires POSIX signals")
@pytest.mark.parametrize("signal_name", ["SIGHUP", "SIGKILL"])
def test_only_uploads_of_a_stopped_server_are_deleted(signal_name, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    code = (
        "import signal\n"
        "from stylecap.cli.serve.uploads import use_temporary_upload_directory\n"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
        "with use_temporary_upload_directory() as directory:\n"
        "    print(directory, flush=True)\n"
        "    input()\n"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], text=True, **pipes) as server:
        directory = Path(server.stdout.readline().strip())
        with use_temporary_upload_directory():
            assert directory.parent == tmp_path and directory.exists()
        server.send_signal(getattr(signal, signal_name))
        server.wait(30)
    assert directory.exists() == (signal_name == "SIGKILL")
    with use_temporary_upload_directory():
        assert not directory.exists()
