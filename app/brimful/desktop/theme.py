"""The look of every window and dialog, in light and dark.

A widget picks a style with its `role` property. Labels: title, heading, figure, muted, caption,
error. Buttons: primary, link, segment, chip, nav, menu. Frames: card, sidebar, banner, info, rule.
"""

from string import Template

from msgspec import Struct, structs
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from brimful import paths


class Colours(Struct, frozen=True):
    window: str
    sidebar: str
    card: str
    line: str
    border: str
    hover: str
    selected: str
    text: str
    muted: str
    accent: str  # for text and outlines
    solid: str  # the accent behind white text
    caution: str  # a banner's background
    danger: str


LIGHT = Colours(
    window="#F7F8FA",
    sidebar="#EEF0F4",
    card="#FFFFFF",
    line="#E4E7EC",
    border="#CDD2DB",
    hover="#E9ECF1",
    selected="#DCE7FB",
    text="#1A1F29",
    muted="#5F6877",
    accent="#2160CF",
    solid="#2563D4",
    caution="#FDF1D6",
    danger="#BE2338",
)
DARK = Colours(
    window="#15171C",
    sidebar="#101216",
    card="#1D2027",
    line="#2A2E37",
    border="#3C424E",
    hover="#272B34",
    selected="#23365A",
    text="#E7EAF0",
    muted="#9AA3B2",
    accent="#7FB0FF",
    solid="#2F6BDB",
    caution="#3D3217",
    danger="#FF8793",
)

_SHEET = Template("""
QToolTip { background: $card; color: $text; border: 1px solid $border; padding: 6px; }
QLabel[role=title] { font-size: ${title}pt; font-weight: 600; }
QLabel[role=figure] { font-size: ${figure}pt; font-weight: 600; }
QLabel[role=heading] { font-weight: 600; }
QLabel[role=muted] { color: $muted; }
QLabel[role=caption] { color: $muted; font-size: ${small}pt; }
QLabel[role=error] { color: $danger; }
QFrame[role=card] { background: $card; border: 1px solid $line; border-radius: 8px; }
QFrame[role=sidebar] { background: $sidebar; }
QFrame[role=banner] { background: $caution; }
QFrame[role=info] { background: $selected; }
QFrame[role=rule] { background: $line; min-height: 1px; max-height: 1px; }

QPushButton { background: $card; border: 1px solid $border; border-radius: 6px;
    padding: 5px 12px; outline: 0; }
QPushButton:hover, QPushButton:pressed { background: $hover; }
QPushButton:focus { border-color: $accent; }
QPushButton:disabled { color: $muted; background: transparent; border-color: $line; }
QPushButton[role=primary]:enabled, QPushButton:default:enabled { background: $solid; color: white;
    border-color: $solid; }
QPushButton[role=primary]:enabled:hover, QPushButton[role=primary]:enabled:focus,
QPushButton:default:enabled:focus { border-color: $text; }
QPushButton[role=link], QPushButton[role=segment], QPushButton[role=chip], QPushButton[role=nav] {
    background: transparent; border-color: transparent; border-radius: 5px; }
QPushButton[role=link] { color: $accent; padding: 1px 3px; }
QPushButton[role=link]:disabled { color: $muted; }
QPushButton[role=segment] { color: $muted; padding: 2px 7px; }
QPushButton[role=chip] { font-size: ${small}pt; padding: 1px 3px; }
QPushButton[role=nav] { text-align: left; padding: 7px 10px; }
QPushButton[role=segment]:checked, QPushButton[role=nav]:checked { background: $selected;
    color: $text; }
QPushButton[role=link]:hover, QPushButton[role=chip]:hover, QPushButton[role=nav]:hover:!checked,
QPushButton[role=segment]:hover:!checked { background: $hover; }
QPushButton[role=link]:focus, QPushButton[role=segment]:focus, QPushButton[role=chip]:focus,
QPushButton[role=nav]:focus { border-color: $accent; }
QPushButton[role=menu] { padding-right: 24px; }
QPushButton::menu-indicator { image: url("$down"); width: 11px; height: 11px;
    subcontrol-position: right center; right: 8px; }

QLineEdit, QComboBox, QAbstractSpinBox { background: $card; border: 1px solid $border;
    border-radius: 6px; padding: 4px 7px; }
QLineEdit:focus, QComboBox:focus, QAbstractSpinBox:focus { border-color: $accent; }
QLineEdit:disabled, QComboBox:disabled, QAbstractSpinBox:disabled { color: $muted;
    background: transparent; border-color: $line; }
QComboBox { padding: 5px 8px; combobox-popup: 0; }
QComboBox::drop-down, QDateEdit::drop-down { border: 0; width: 20px; }
QComboBox::down-arrow, QAbstractSpinBox::down-arrow { image: url("$down"); width: 11px;
    height: 11px; }
QAbstractSpinBox::up-arrow { image: url("$up"); width: 11px; height: 11px; }
QAbstractSpinBox::up-button, QAbstractSpinBox::down-button { border: 0; width: 20px; }
QComboBox QAbstractItemView { background: $card; border: 1px solid $border; outline: 0;
    selection-background-color: $selected; selection-color: $text; }
QCheckBox, QRadioButton { spacing: 8px; }
QCheckBox::indicator, QRadioButton::indicator, QListView::indicator { width: 14px; height: 14px;
    background: $card; border: 1px solid $muted; border-radius: 4px; }
QRadioButton::indicator { border-radius: 8px; }
QCheckBox::indicator:checked, QRadioButton::indicator:checked, QListView::indicator:checked {
    background: $solid; border-color: $solid; image: url("$tick"); }
QCheckBox::indicator:focus, QRadioButton::indicator:focus { border-color: $text; }
QCheckBox::indicator:disabled { background: $border; border-color: $border; }
QGroupBox { border: 0; margin-top: 22px; font-weight: 600; }
QGroupBox::title { subcontrol-origin: margin; top: 4px; }
QProgressBar { background: $line; border: 0; border-radius: 2px; max-height: 4px; }
QProgressBar::chunk { background: $solid; border-radius: 2px; }

QTabWidget::pane { border: 0; border-top: 1px solid $line; top: -1px; }
QTabBar { qproperty-drawBase: 0; outline: 0; }
QTabBar::tab { color: $muted; padding: 8px 10px; border-bottom: 2px solid transparent; }
QTabBar::tab:hover { color: $text; }
QTabBar::tab:selected { color: $text; border-bottom-color: $accent; }
QTabBar::tab:selected:focus { color: $accent; }

QTableView, QListView, QTreeView, QPlainTextEdit { background: $card; border: 1px solid $line;
    border-radius: 6px; gridline-color: $line; selection-background-color: $selected;
    selection-color: $text; outline: 0; }
QListView::item { padding: 5px 8px; border: 0; border-radius: 5px; }
QListView::item:selected { background: $selected; color: $text; }
QAbstractScrollArea[role=bare], QScrollArea, QScrollArea > QWidget > QWidget[role=bare] {
    background: transparent; border: 0; }
QGraphicsView[role=plot] { background: $card; border: 1px solid $card; border-radius: 4px; }
QGraphicsView[role=plot]:focus { border-color: $selected; }
QAbstractScrollArea::corner, QHeaderView { background: transparent; border: 0; }
QHeaderView::section { background: transparent; color: $muted; font-size: ${small}pt; border: 0;
    border-bottom: 1px solid $line; padding: 5px 8px; }
QHeaderView::down-arrow, QHeaderView::up-arrow { subcontrol-position: top center; width: 8px;
    height: 8px; image: url("$down"); }
QHeaderView::up-arrow { image: url("$up"); }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: $border; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 28px; }
QScrollBar::handle:horizontal { min-width: 28px; }
QScrollBar::handle:hover { background: $muted; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QSplitter::handle { background: transparent; }
QMenu { background: $card; border: 1px solid $border; padding: 4px; }
QMenu::item { padding: 6px 18px 6px 10px; border-radius: 4px; }
QMenu::item:selected { background: $selected; color: $text; }
QMenu::item:disabled { color: $muted; }
QMenu::separator { height: 1px; background: $line; margin: 4px; }
""")
_ROLES = {
    "Window": "window", "Base": "card", "AlternateBase": "window", "Button": "card",
    "ToolTipBase": "card", "WindowText": "text", "Text": "text", "ButtonText": "text",
    "ToolTipText": "text", "HighlightedText": "text", "PlaceholderText": "muted",
    "Highlight": "selected", "Accent": "solid", "Link": "accent", "Mid": "border",
}  # fmt: skip
_SCHEMES = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
_name: str | None = None
_colours: Colours | None = None


def colours() -> Colours:
    """Ask at paint time. A change of theme sends every widget a palette change."""
    return _colours or LIGHT


def apply(name: str) -> None:
    """Style the application: "system", "light" or "dark". Repeating a name costs nothing."""
    global _name
    if name == _name:
        return
    hints = QApplication.styleHints()
    if _name is None:
        QApplication.setStyle("Fusion")
        hints.colorSchemeChanged.connect(lambda _: _restyle())
    _name = name
    hints.setColorScheme(_SCHEMES.get(name, Qt.ColorScheme.Unknown))  # for the title bar
    _restyle()


def _restyle() -> None:
    global _colours
    scheme = _SCHEMES.get(_name or "", QApplication.styleHints().colorScheme())
    wanted = DARK if scheme is Qt.ColorScheme.Dark else LIGHT
    application = QApplication.instance()
    if wanted is _colours or not isinstance(application, QApplication):
        return
    _colours, named = wanted, structs.asdict(wanted)
    palette = QPalette(QColor(wanted.card), QColor(wanted.window))
    for role, colour in _ROLES.items():
        palette.setColor(QPalette.ColorRole[role], QColor(named[colour]))
        if colour == "text":
            palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], wanted.muted)
    application.setPalette(palette)
    size = application.font().pointSizeF()
    images = {name: paths.resource(f"{name}.svg").as_posix() for name in ("down", "up", "tick")}
    sizes = {"title": size * 1.45, "figure": size * 1.2, "small": size * 0.92}
    application.setStyleSheet(_SHEET.substitute(named | images | sizes))
