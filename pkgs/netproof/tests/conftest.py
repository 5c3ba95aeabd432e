import mock_platform
import pytest
import tiny_source
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture
def platform(tmp_path, monkeypatch):
    monkeypatch.delenv("NETPROOF_ACCELERATOR", raising=False)
    mock_platform.install(tmp_path, monkeypatch)


@pytest.fixture
def source(platform):
    tiny_source.install()
