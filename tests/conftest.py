import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import mixexpl

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def start():
    """Start one of the installed commands, as a user would."""
    # A background shell ignores Ctrl-C, and a child would inherit that. A handler it doesn't.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def start(program, *arguments, cwd=None, env=None):
        return subprocess.Popen(
            [Path(sys.executable).with_name(program), *map(str, arguments)],
            cwd=cwd,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


@pytest.fixture(scope="session")
def run(start):
    def run(*arguments, **options):
        with start(*arguments, **options) as process:
            output, errors = process.communicate()
        assert "Traceback" not in errors, errors
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    return run


@pytest.fixture(scope="session")
def demo_corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "corpus"
    mixexpl.build(folder, demo=True, recipe="rules")
    return folder


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("MIXEXPL_DATA_DIR"):
        pytest.skip("MIXEXPL_DATA_DIR doesn't name the real corpora")
    return Path(os.environ["MIXEXPL_DATA_DIR"])
