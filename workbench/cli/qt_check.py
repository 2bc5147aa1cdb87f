"""Checks that Qt can start. Qt itself aborts, and names no package to install.

`python -m workbench.cli.qt_check` checks for what Qt needs even with no display, as in the tests.
"""

import ctypes
import os
import shutil
import sys

from engine.core.errors import EspalierError

# Each library, with its package for apt, dnf and pacman.
_COMMON_LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
}
_X11_LIBRARIES = {
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
}
_INSTALL_COMMANDS = ("apt-get install", "dnf install", "pacman -S")


def require_qt(platform: str | None = None) -> None:
    """Raise `EspalierError`, with the install line, if Qt lacks a library or a display."""
    if sys.platform != "linux":
        return
    platform = platform or os.environ.get("QT_QPA_PLATFORM") or _detect_platform()
    required = _COMMON_LIBRARIES | (_X11_LIBRARIES if platform.startswith("xcb") else {})
    if missing := [library for library in required if not _can_load(library)]:
        installer_index = next(
            (
                index
                for index, command in enumerate(_INSTALL_COMMANDS)
                if shutil.which(command.split()[0])
            ),
            0,
        )
        packages = dict.fromkeys(required[library][installer_index] for library in missing)
        raise EspalierError(
            f"the window needs {', '.join(missing)}. Install with:\n"
            f"    sudo {_INSTALL_COMMANDS[installer_index]} {' '.join(packages)}"
        )


def _detect_platform() -> str:
    if os.environ.get("WAYLAND_DISPLAY"):
        return "wayland"
    if os.environ.get("DISPLAY"):
        return "xcb"
    raise EspalierError(
        "there is no display for the window; `espalier --help` lists what works without one"
    )


def _can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


if __name__ == "__main__":
    try:
        require_qt("offscreen")
    except EspalierError as error:
        sys.exit(f"espalier: {error}")
