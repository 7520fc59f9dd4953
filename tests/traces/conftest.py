from tests.audit.conftest import audit, command, out  # noqa: F401
