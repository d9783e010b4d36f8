"""Makes a sanitiser's report fail the test, whatever the test makes of an exit status."""
import contextlib
import functools
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock


@functools.cache
def is_sanitised():
    return b"__asan_init" in Path(os.environ["SERENEBOT"]).read_bytes()


def unless_sanitised(reason):
    """Skips a test if the program was built with the sanitisers."""
    return unittest.skipIf(is_sanitised(), reason)


@contextlib.contextmanager
def no_reports():
    """Fails at its end if a process that was started within it has made a report."""
    with tempfile.TemporaryDirectory() as folder:
        # Beside ASan, UBSan may write only to standard error. So it aborts, which ASan reports.
        wanted = {"ASAN_OPTIONS": "handle_abort=1", "UBSAN_OPTIONS": "abort_on_error=1"}
        options = {name: f"{os.environ.get(name, '')}:{option}:log_path={folder}/report"
                   for name, option in wanted.items()}
        with mock.patch.dict(os.environ, options):
            yield
        if reports := [file.read_text(errors="replace") for file in Path(folder).iterdir()]:
            raise AssertionError("a sanitiser reported:\n" + "\n".join(reports))
