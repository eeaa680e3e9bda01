"""How the first lines of a table tell its delimiter, its header, its identifiers and its values."""
