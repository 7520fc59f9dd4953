"""Audits a file of logged answers."""
