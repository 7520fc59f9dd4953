"""Values: numbers, dates, times and identifiers."""
