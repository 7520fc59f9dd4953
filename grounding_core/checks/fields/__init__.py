"""The yes-or-no, blank and text fields of records."""
