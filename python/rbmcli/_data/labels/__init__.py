"""Each row's label, from a file, a column or a folder's name. An empty text is no label."""
