"""Starting and stopping the server."""

import os
import socket
import warnings
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from stylecap.cli.serve.uploads import use_temporary_upload_directory
from stylecap.cli.startup import load_pipeline
from stylecap.errors import StylecapError

_HOST = "127.0.0.1"


def serve_page(model_dir: Path | None, added_styles: Sequence[str], port: int) -> None:
    """Serve the page until the process is stopped, then delete every upload.

    Args:
        model_dir: The model to load. By default the shipped one.
        added_styles: Style names or directories to offer besides the model's own styles.
        port: The TCP port on the loopback interface.
    """
    if find_spec("gradio") is None:
        raise StylecapError("stylecap serve needs Gradio. Install the [serve] extra.")
    _check_port(port)
    pipeline = load_pipeline(model_dir, "captioning")
    from stylecap.cli.serve.generation import ResultGenerator

    generator = ResultGenerator(pipeline, added_styles)
    # Gradio calls deprecated FastAPI options, which a user cannot change.
    warnings.filterwarnings("ignore", message=".* is deprecated", module=r"gradio\.")
    with use_temporary_upload_directory():
        from stylecap.cli.serve.page import PAGE_OPTIONS, build_page

        page = build_page(generator)
        # Another process may have bound the port while the model was loading.
        _check_port(port)
        try:
            page.launch(
                server_name=_HOST,
                server_port=port,
                share=False,
                max_file_size="100mb",
                # By default Gradio records each call's inputs and outputs in the browser.
                run_history=False,
                quiet=True,
                prevent_thread_lock=True,
                **PAGE_OPTIONS,
            )
            print(f"Open http://{_HOST}:{port} in a browser. Ctrl+C stops the server.", flush=True)
            page.block_thread()
        finally:
            # Stop accepting uploads before their directory is deleted.
            page.close(verbose=False)


def _check_port(port: int) -> None:
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise StylecapError(
            f"Cannot listen on port {port}: {reason}. Choose another with --port."
        ) from error
