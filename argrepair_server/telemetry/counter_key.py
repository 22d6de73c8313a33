"""What calls are counted by."""

Key = tuple[str, str, str, str]
"""Model, tool, status and shape."""

OTHER = "*"


def overflow(key: Key) -> Key:
    """Where a key is counted once there is no room for more, so that each status's total stays right."""
    return (OTHER, OTHER, key[2], OTHER)
