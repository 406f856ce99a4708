import pytest


@pytest.fixture(params=["bookworm", "trixie"], ids=["22.05", "24.11"])
def suite(request):
    return request.param
