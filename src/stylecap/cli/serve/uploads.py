"""A private directory for the uploads of `stylecap serve`, deleted when the server stops."""

import os
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType

from filelock import FileLock

_DIRECTORY_VARIABLE = "GRADIO_TEMP_DIR"
_PREFIX, _LOCK_FILE = "stylecap-uploads-", ".server.lock"
_STOP_SIGNALS = ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")


@contextmanager
def use_temporary_upload_directory() -> Iterator[Path]:
    """Point Gradio at a new directory, and delete it on exit or on a termination signal.

    The directory is created under `GRADIO_TEMP_DIR`, or else the system's temporary directory.
    Directories left there by servers that received SIGKILL are deleted first. Enter this context
    in the main thread, before importing Gradio.

    Yields:
        The upload directory, which only the current user can read.
    """
    configured = os.environ.get(_DIRECTORY_VARIABLE)
    parent = Path(configured or tempfile.gettempdir()).absolute()
    parent.mkdir(parents=True, exist_ok=True)
    _delete_stale_directories(parent)
    with ExitStack() as stack:
        for name in _STOP_SIGNALS:
            # A signal that is ignored, as SIGHUP is under nohup, stays ignored.
            signal_number = getattr(signal, name, None)
            if signal_number and signal.getsignal(signal_number) == signal.SIG_DFL:
                stack.callback(
                    signal.signal, signal_number, signal.signal(signal_number, _handle_stop_signal)
                )
        directory = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        stack.callback(shutil.rmtree, directory, ignore_errors=True)
        stack.enter_context(FileLock(directory / _LOCK_FILE))
        os.environ[_DIRECTORY_VARIABLE] = str(directory)
        try:
            yield directory
        finally:
            del os.environ[_DIRECTORY_VARIABLE]
            if configured is not None:
                os.environ[_DIRECTORY_VARIABLE] = configured


def _handle_stop_signal(signal_number: int, _frame: FrameType | None) -> None:
    # A repeated signal must not interrupt the cleanup.
    signal.signal(signal_number, signal.SIG_IGN)
    raise SystemExit(128 + signal_number)


def _delete_stale_directories(parent: Path) -> None:
    for lock_path in list(parent.glob(f"{_PREFIX}*/{_LOCK_FILE}")):
        # filelock's Timeout is an OSError: that directory's server is still running.
        with suppress(OSError):
            with FileLock(lock_path, timeout=0):
                pass
            shutil.rmtree(lock_path.parent)
