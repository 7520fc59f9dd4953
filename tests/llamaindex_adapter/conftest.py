import pytest

from grounding_li import GroundingCallbackHandler


@pytest.fixture
def handler():
    with GroundingCallbackHandler() as attached:
        yield attached
