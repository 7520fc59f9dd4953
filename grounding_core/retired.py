"""Names that an earlier release accepted in settings. They are still accepted, and do nothing."""

RETIRED_CHECKS: tuple[str, ...] = ()
RETIRED_CODES: tuple[str, ...] = ()
