"""The failures that a user can cause. Each message says what was found, where, and what to do."""


class RbmError(Exception):
    """Bad data or a failed run."""

    status = 1


class UsageError(RbmError):
    """Options that make no sense together, or for this model."""

    status = 2


class FileError(RbmError):
    """The system refused to read or write."""


def file_error(name: str, action: str, error: OSError) -> FileError:
    return FileError(f"{name}: cannot {action}: {error.strerror or error}.")
