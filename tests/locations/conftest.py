import pytest


@pytest.fixture(autouse=True)
def away_from_home(home):
    """Every test here has an empty one."""
