import pytest

from lab.image import discovery_documents
from lab.lab import Lab, is_isolated


@pytest.fixture
def suite():
    """The Debian release of the lab's containers; tests override it to run on both."""
    return "bookworm"


@pytest.fixture
def lab(suite):
    if not is_isolated():
        pytest.skip("needs root and the lab's own namespaces: use ./run test")
    made = Lab(suite)
    made.cloud.is_strict = discovery_documents() is not None
    yield made
    made.close()
    assert made.cloud.violations == []


@pytest.fixture
def admin(lab):
    return lab.admin


@pytest.fixture
def cloud(lab):
    return lab.cloud


@pytest.fixture
def node(lab):
    return lab.sandbox()
