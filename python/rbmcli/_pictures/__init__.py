"""Sheets, animations and text drawings."""
