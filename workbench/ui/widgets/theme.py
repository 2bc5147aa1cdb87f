"""Colors derived from the current theme. The accents are color-blind-safe hues (Okabe and Ito)."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QBrush, QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QToolTip

_MUTED_OPACITY = 0.68
"""The lowest opacity at which text keeps a contrast of 4.5:1 in both themes."""


class ThemeColors(NamedTuple):
    background: QColor
    foreground: QColor
    muted: QColor
    grid_line: QColor
    """The low-contrast color of grid lines and frames."""
    blue: QColor
    orange: QColor
    green: QColor


class _Scheme(NamedTuple):
    window: str
    base: str
    button: str
    text: str
    highlight: str


_LIGHT = _Scheme("#f3f4f6", "#ffffff", "#fbfbfc", "#1b1f24", "#0b67a3")
_DARK = _Scheme("#25282d", "#191b1f", "#363a41", "#e8eaed", "#2a6a9c")
_CHECK_BOX_COLOR = "#a4a8ae"
THEMES = ("System", "Light", "Dark")


def apply_theme(name: str) -> None:
    """Set the application's palette to the theme called `name`, which is one of `THEMES`."""
    is_system_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    scheme = _DARK if name == "Dark" or (name == "System" and is_system_dark) else _LIGHT
    window, base, button, text, highlight = map(QColor, scheme)
    palette, roles = QPalette(button, window), QPalette.ColorRole
    for role, color in {
        roles.Base: base,
        roles.AlternateBase: blend_colors(text, base, 0.035),
        roles.PlaceholderText: blend_colors(text, base, _MUTED_OPACITY),
        roles.Highlight: highlight,
        roles.Accent: highlight,
        roles.HighlightedText: QColor("white"),
        roles.ToolTipBase: base,
        roles.ToolTipText: text,
        roles.Link: _derive_colors(base.rgb(), text.rgb()).blue,
    }.items():
        palette.setColor(role, color)
    for role in roles.Text, roles.WindowText, roles.ButtonText:
        palette.setColor(role, text)
        palette.setColor(QPalette.ColorGroup.Disabled, role, blend_colors(text, window, 0.4))
    # Fusion derives a check box's outline from the window color, which leaves it too faint.
    check_box_palette = QPalette(palette)
    check_box_palette.setColor(roles.Window, QColor(_CHECK_BOX_COLOR))
    QApplication.setPalette(palette)
    QToolTip.setPalette(palette)
    for class_name in "QCheckBox", "QListView":
        QApplication.setPalette(check_box_palette, class_name)  # type: ignore[arg-type]


def get_theme_colors() -> ThemeColors:
    return _get_palette_colors(QApplication.palette().cacheKey())


@lru_cache(1)
def _get_palette_colors(_cache_key: int) -> ThemeColors:
    palette = QApplication.palette()
    return _derive_colors(palette.base().color().rgb(), palette.text().color().rgb())


def _derive_colors(background_rgb: int, foreground_rgb: int) -> ThemeColors:
    background, foreground = QColor(background_rgb), QColor(foreground_rgb)
    is_dark = background.lightness() < 128
    accents = ("#56B4E9", "#E69F00", "#2FC29A") if is_dark else ("#006BA8", "#B84E00", "#00785A")
    blue, orange, green = map(QColor, accents)
    return ThemeColors(
        background,
        foreground,
        blend_colors(foreground, background, _MUTED_OPACITY),
        blend_colors(foreground, background, 0.15),
        blue,
        orange,
        green,
    )


def get_tile_colors() -> list[QColor]:
    """Return the colors for rule tiles. They exclude orange, which marks the selection."""
    palette = get_theme_colors()
    return [palette.blue, palette.green, *map(QColor, ("#CC79A7", "#C9B200", "#A67C52", "#8C6BD6"))]


def blend_colors(color: QColor, background: QColor, opacity: float) -> QColor:
    """Return the opaque result of drawing `color` with `opacity` over `background`."""
    return QColor(*_blend_channels(color.rgb(), background.rgb(), opacity))


@lru_cache(256)
def _blend_channels(rgb: int, background_rgb: int, opacity: float) -> tuple[int, int, int]:
    _, red, green, blue = (
        round(opacity * value + (1 - opacity) * background_value)
        for value, background_value in zip(rgb.to_bytes(4), background_rgb.to_bytes(4), strict=True)
    )
    return red, green, blue


def make_translucent(color: QColor, opacity: float) -> QColor:
    color = QColor(color)
    color.setAlphaF(opacity)
    return color


def create_gap_brush() -> QBrush:
    """Return the hatched brush with which every view draws a gap."""
    return QBrush(make_translucent(get_theme_colors().orange, 0.55), Qt.BrushStyle.BDiagPattern)


def derive_font(font: QFont, *, bold: bool = False, scale: float = 1) -> QFont:
    """Return a copy of `font` with `bold` set and its size multiplied by `scale`."""
    font = QFont(font)
    font.setBold(bold)
    font.setPointSizeF(font.pointSizeF() * scale)
    return font


@cache
def _load_icon_font() -> Any:
    """Load only the Material Design font. `qtawesome.icon` would load twelve at start-up."""
    import qtawesome

    directory = Path(qtawesome.__file__).with_name("fonts")
    [font], [charmap] = (directory.glob(f"materialdesignicons6-*.{end}") for end in ("ttf", "json"))
    return qtawesome.IconicFont(("mdi6", font.name, charmap.name))


def create_icon(name: str) -> QIcon:
    """Return the Material Design icon called `name`, in the theme's foreground color."""
    palette = get_theme_colors()
    return _load_icon_font().icon(
        f"mdi6.{name}",
        color=palette.foreground.name(),
        color_disabled=blend_colors(palette.foreground, palette.background, 0.3).name(),
    )
