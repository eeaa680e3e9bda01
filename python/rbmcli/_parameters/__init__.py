"""The arrays of a model, and their file."""
