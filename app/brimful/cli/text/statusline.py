"""Draws the status line: segments, the composition bar, its legend and a row of advice."""

import time
from collections.abc import Iterator, Sequence

from brimful import formats, palette
from brimful.model.item import Category
from brimful.model.status import Level, Status
from brimful.services.embedded.statusline import Line
from brimful.settings import Segment

Span = tuple[str, str]  # text, and its colour: "#rrggbb", DIM or none
Row = list[Span]
DIM = "dim"  # not for words: the client greys the whole line already
_GAP = " · "
_LEGEND_ROWS = 2
_LONGEST_CACHE = 86_400  # seconds; a later expiry is a broken clock
_FILLED, _FREE = "█", "░"
# Without colour, neighbouring categories still differ.
_SHADES = "█▓▒"
_HABITS = {"green": Level.OK, "yellow": Level.NOTICE, "red": Level.CRITICAL}
_BRIEFLY = {
    Level.NOTICE: "Plan a /compact.",
    Level.WARNING: "/compact soon.",
    Level.CRITICAL: "/compact now.",
}


def cells(text: str) -> int:
    if all(character < "\u0300" or "–" <= character <= "◿" for character in text):
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


def _cut(text: str, width: int) -> str:
    if cells(text) <= width:
        return text
    text = text[:width]
    while text and cells(text) >= width:
        text = text[:-1]
    return text + "…"


def _context(line: Line) -> tuple[str, ...]:
    status = line.status
    if status.context.tokens is None:
        return ("Reading the session…",) if line.behind else (status.headline, "No tokens yet")
    if status.fill is None:
        return status.headline, f"{status.context} tokens"
    return status.headline, f"{status.context}/{status.limit} {status.fill_text}"


def _skills(status: Status) -> tuple[str, ...]:
    active, inactive = status.active_skills, len(status.inactive_skills)
    if not (active or inactive):
        return ()
    named = ", ".join(_cut(name, 20) for name in active[:3])
    named += f" +{len(active) - 3}" if len(active) > 3 else ""
    long = f"skills {named or '0'} active" + (f", {inactive} inactive" if inactive else "")
    return long, f"skills {len(active)}/{len(active) + inactive}"


def _wordings(segment: Segment, line: Line, now: float) -> tuple[Sequence[str], str]:
    """A segment's texts, longest first, and its colour. One with nothing to say has none."""
    status, level = line.status, palette.LEVEL[line.status.level]
    match segment:
        case "pie":
            return [formats.pie(status.fill)], level
        case "context":
            return _context(line), level if status.level.rank > Level.OK.rank else ""
        case "runway" if status.runway and status.runway_text:
            return [status.runway_text, f"~{status.runway.requests:,} req"], ""
        case "habits" if status.habits:
            return [f"habits {status.habits.score}"], palette.LEVEL[_HABITS[status.habits.colour]]
        case "cost" if line.usd is not None:
            return [formats.dollars(line.usd)], ""
        case "cache" if line.cache_expires and line.cache_expires < now + _LONGEST_CACHE:
            if line.cache_expires <= now:
                return ["cache expired"], ""
            # The time stays true where the client does not redraw an idle session's line.
            left = f"cache {formats.duration(line.cache_expires - now)}"
            return [
                f"{left}, to {time.strftime('%H:%M', time.localtime(line.cache_expires))}",
                left,
            ], ""
        case "skills":
            return _skills(status), ""
        case "branch" if status.branch:
            return [_cut(status.branch, 40), _cut(status.branch, 16)], ""
        case "folder" if line.folder:
            name = formats.basename(line.folder)
            return [_cut(name, 40), _cut(name, 16)], ""
    return [], ""


def _wrapped(pieces: Sequence[Row], width: int, gap: str) -> list[Row]:
    """Each piece is a text, perhaps after a one-cell sign. None is split between rows."""
    rows: list[Row] = []
    used = 0
    for *sign, (text, colour) in pieces:
        signs = sign if width > 3 else []
        piece = [*signs, (_cut(text, width - 2 * len(signs)), colour)]
        size = sum(cells(text) for text, _ in piece)
        if rows and used + len(gap) + size <= width:
            rows[-1] += [(gap, DIM), *piece]
            used += len(gap) + size
        else:
            rows.append(piece)
            used = size
    return rows


def _segments(line: Line, width: int, now: float) -> list[Row]:
    """On as few rows as shortening allows, and shortened from the last segment back."""
    chosen = dict.fromkeys(line.settings.statusline.segments)
    said = [(name, *wording) for name in chosen if (wording := _wordings(name, line, now))[0]]

    def rows(full: int) -> list[Row]:
        pieces: list[Row] = []
        for place, (_, texts, colour) in enumerate(said):
            span = texts[0 if place < full and cells(texts[0]) + 2 <= width else -1], colour
            if place and said[place - 1][0] == "pie":
                pieces[-1] = [(pieces[-1][0][0] + " ", pieces[-1][0][1]), span]
            else:
                pieces.append([span])
        return _wrapped(pieces, width, _GAP)

    return min(map(rows, range(len(said), -1, -1)), key=len)


def apportion(amounts: Sequence[int], width: int) -> list[int]:
    """Cells in proportion, at least one each. The largest takes up the rounding.

    With more amounts than cells, the smallest go without.
    """
    total = sum(amounts)
    ranked = sorted(range(len(amounts)), key=lambda index: -amounts[index])[:width]
    counts = [0] * len(amounts)
    for index in ranked:
        counts[index] = max(1, round(amounts[index] * width / total))
    for index in ranked:
        counts[index] = max(1, counts[index] + width - sum(counts))
    return counts


def _bar(line: Line, width: int, coloured: bool) -> Iterator[Row]:
    status = line.status
    if not (context := status.context.tokens):
        return
    parts: list[tuple[int, str, str, str]] = [
        (tokens, category.label, _SHADES[0 if coloured else n % 3], palette.CATEGORY[category])
        for n, (category, tokens) in enumerate(line.composition.items())
    ] or [(context, "Used", _FILLED, palette.LEVEL[status.level])]
    legend = sorted(parts, key=lambda part: -part[0])
    if (free := (status.limit.tokens or 0) - context) > 0:
        parts.append((free, "Free", _FREE, DIM))
        legend.append(parts[-1])
    counts = apportion([part[0] for part in parts], width)
    yield [(cell * n, colour) for (_, _, cell, colour), n in zip(parts, counts, strict=True) if n]
    # Shares of a step are estimates, even where their sum is the API's own count.
    entries = [
        [(f"{'■' if coloured else cell} ", colour), (f"{label} {formats.tokens(tokens, True)}", "")]
        for tokens, label, cell, colour in legend
    ]
    yield from _wrapped(entries, width, "  ")[:_LEGEND_ROWS]


def _advice(line: Line, width: int) -> Iterator[Row]:
    status = line.status
    if (status.fill or 0) * 100 + 1e-9 < line.settings.levels.notice:
        return
    texts = [status.advice or "", _BRIEFLY[status.level]]
    known = {c: n for c, n in line.composition.items() if c is not Category.UNRECORDED}
    if known and status.context.tokens:
        top = max(known, key=known.__getitem__)
        if (share := known[top] / status.context.tokens) >= 0.25:
            texts.insert(0, f"{texts[0]} {top.label}: {formats.percent(share)} of the context.")
    text = next((text for text in texts if len(text) <= width), texts[-1])
    yield [(_cut(text, width), palette.LEVEL[status.level])]


def _painted(text: str, colour: str) -> str:
    if not colour:
        return text
    code = "2" if colour == DIM else "38;2;{};{};{}".format(*bytes.fromhex(colour[1:]))
    return f"\x1b[{code}m{text}\x1b[0m"


def draw(line: Line, width: int, now: float, coloured: bool) -> str:
    rows = _segments(line, width, now)
    if line.settings.statusline.bar:
        rows += [*_bar(line, width, coloured), *_advice(line, width)]
    if line.settings_broken:
        rows.append([(_cut("Brimful's settings are broken: see `brimful doctor`", width), "")])
    return "".join(
        "".join(_painted(*span) if coloured else span[0] for span in row) + "\n" for row in rows
    )
