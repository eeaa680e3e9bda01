"""Errors, messages, files and threads: what every other part needs from its surroundings."""
