"""From a path to bytes: folders, pipes, compression and archives."""
