"""Names that an earlier release accepted in settings. They are still accepted, and do nothing."""

RETIRED_CHECKS: tuple[str, ...] = ("abbreviation",)
RETIRED_CODES: tuple[str, ...] = (
    "abbreviation_replaced",
    "denial_ignored",
    "denial_unsupported",
    "field_of_other_key",
)
