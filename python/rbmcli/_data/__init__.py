"""From the user's files to rows of units, and from rows to files."""
