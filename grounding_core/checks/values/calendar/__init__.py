"""Dates, times of day and weekly hours."""
