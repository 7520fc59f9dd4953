import pytest

from grounding_lc import GroundingCallbackHandler
from tests.langchain_adapter.kit import MODES, QUESTION


@pytest.fixture(params=MODES)
def run(request):
    """Runs a chain in each mode in turn, and gives its whole output."""
    return lambda chain, given=QUESTION, **config: MODES[request.param](chain, given, config)


@pytest.fixture
def observe(run):
    """Runs a chain under a new handler in each mode in turn, and gives its one report."""

    def observed(chain, given=QUESTION, **config):
        handler = GroundingCallbackHandler()
        run(chain, given, callbacks=[handler], **config)
        (report,) = handler.reports
        assert not handler._open
        return report

    return observed
