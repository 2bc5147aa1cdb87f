"""The version check that every stored format shares."""


def get_version_error(
    version: int, current_version: int, format_name: str | None = None, *, reads_older: bool = True
) -> str | None:
    """Return why a file of `version` cannot be read, or None if it can.

    `current_version` is the version that this release writes. `format_name` names the format in
    the message, for files that have no `format` key.

    >>> get_version_error(2, 1)
    'the file has format 2, and this Espalier reads up to 1; upgrade Espalier'
    """
    if version == current_version or (reads_older and version < current_version):
        return None
    actual = f"version {version} of the {format_name}" if format_name else f"format {version}"
    supported = f"up to {current_version}" if reads_older else current_version
    return f"the file has {actual}, and this Espalier reads {supported}; upgrade Espalier"
