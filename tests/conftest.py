from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest


class Clock:
    """Moves only when it is told to."""

    def __init__(self):
        self.now = datetime(2026, 3, 1, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def location(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def memory(location, clock):
    from wellkept import Memory, Settings

    with Memory(location, clock=clock, settings=Settings(flush_on_close=False)) as opened:
        yield opened


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the public data sets are not beside the checkout")
    return folder
