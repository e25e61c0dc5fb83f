"""Tells the sentences that a user wrote from the logs and code that they pasted."""

import re
from collections.abc import Iterable, Iterator

_LONGEST_TEXT = 30_000  # characters. Of a longer prompt, only the start and the end are read.
_LONGEST_SENTENCE = 700
_BLOCKS = r"(?ms)^[ \t]*(```|~~~).*?(?:\1|\Z)|^[ \t]*<([A-Za-z][\w-]*)(?: [^<>\n]*)?>.*?</\2>"
# A review bot's comment: its title, its severity and all that follows.
_REVIEW = r"(?m)^(?:.*[^.:!?\s][ \t]*\n\s*)?^(?:High|Medium|Low) Severity$(?s:.*)"
_BULLET = r"\s*(?:[-*•]|[0-9]{1,2}[.)])\s+(?:\[[ x]\]\s+)?"
_MACHINE_LINE = r"""(?x)
    ^\s*(?: [>$#%{}\[\]|+@│┃├└╭╰⎿●⏺✓✔✗✘×⨯⚠❯=<] | //|/\*|---
      | [0-9]{1,4}[-:/][0-9]{1,2}[-:/][0-9] | [0-9]+\s*[|:→] | [A-Z][a-z]{2}\ +[0-9]+\ [0-9]+:
      | at\ \S+.*[:(] | File\ " | Traceback | Caused\ by | Uncaught | E\ {2}
      | (?i:(?:npm|yarn|pnpm)\ (?:warn|err|notice))
      | (?i:error|warn(?:ing)?|info|debug|trace|fatal|panic|hint|help|remote|stderr|stdout)
        (?:\[[^\]]*\])?:
      | (?:ERROR|WARN(?:ING)?|INFO|DEBUG|TRACE|FATAL|FAIL(?:ED)?|PASS(?:ED)?|DEPRECATION)\b
      | [\w.]+(?:Error|Exception|Warning): | \S+\.\w+:[0-9]+[:\s] | \S+@\S+.{0,60}[$%\#]\s
      | "[^"]*":\s | \?\?\ \S+$ | [A-Z]:\\\S+\.exe\b | Learn\ more\ at\ http )
    | \ @\ \S+\.\w+:[0-9] | \ \w+=\S+\ \w+=\S+\ \w+=
    | [{};]\s*$ | \S\ {4,}\S | \S\t\S
"""
_ANNOUNCES_PASTE = (
    r"(?i)\b(?:logs?|output|errors?|trace(?:back)?|says?|said|wrote|prints?|printed|got|getting"
    r"|shows?|fails? with|failed with|e-?mail|message|readme)\b[^.:!?]{0,30}:\s*$"
)
_PERSONAL = r"\b(?:I|[Ww]e|[Pp]lease|[Aa]lso|[Cc]an you|[Ff]ix|[Ww]hy|[Ww]hat)\b"
_ORDERS = r"(?i)\b(?:never|always|do not|don['’]t|must|use|keep)\b"
# Where a paste begins on a line that the user started.
_SPLICE = r"(?i)(?<=[.!?])(?: {2,}| (?=\[\w+\] ))|(?:(?<=console:)|(?<=output:)) "
_COMMENTS_ON_QUOTE = (
    r"(?i)(?:i think )?this is (?:an? )?(?:good|valid|fair) (?:point|feedback|comment|suggestion)"
)
_OWN_VOICE = r"(?im)\b(?:i|we|please)\b|(?:^|[.!] )(?:never|always|do not|don['’]t|use|keep)\b"
_SENTENCE_END = r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!etc\.)(?<!vs\.)(?<!\b\w\.)\s+|(?<=[。！？])"


def _is_pasted(line: str) -> bool:
    bullet = re.match(_BULLET, line)
    text = line[bullet.end() :] if bullet else line
    if re.match(r"#{1,4} \w|\[Image|@[\w./]|/[\w:-]+ ", text):  # a heading, a mention or a command
        return False
    if re.search(_MACHINE_LINE, text[:300]) or (not bullet and line.startswith(("    ", "\t"))):
        return True
    bare = re.sub(r"`[^`]*`|https?://\S+|\S*/\S+", "", text[:400])
    return len(re.findall(r"[\W\d_]", bare.replace(" ", ""))) > 0.4 * len(bare) > 4


def _sounds_typed(text: str) -> bool:
    return bool(re.search(_PERSONAL, text) or re.search(_ORDERS, text))


def _paragraphs(text: str) -> list[str]:
    """Without code, tags, and a comment of someone else's that the user then gives a view on."""
    text = text.replace("\\\n", "\n")  # a backslash is how a new line is typed in a terminal
    if " Severity" in text:
        text = re.sub(_REVIEW, "", text)
    found = re.split(r"\n\s*\n", re.sub(_BLOCKS, "\n\n```\n\n", text).strip("\n"))
    if re.match(_COMMENTS_ON_QUOTE, found[-1]):
        return [*(each for each in found[:-1] if re.search(_OWN_VOICE, each)), found[-1]]
    return found


def _typed_lines(text: str) -> Iterator[str]:
    """Within a paragraph that is largely a paste, even lines that read well belong to it."""
    announced = in_paste = False
    for paragraph in _paragraphs(text):
        lines = [line for line in paragraph.split("\n") if line.strip()]
        if not lines:
            continue
        pasted = [line == "```" or _is_pasted(line) for line in lines]
        goes_on = in_paste and pasted[-1] and not _sounds_typed(paragraph)
        if goes_on or (announced and not re.search(_PERSONAL, lines[0])):
            pasted = [True] * len(lines)
        starts = next(
            (n for n, line in enumerate(lines) if re.search(_ANNOUNCES_PASTE, line[-80:])), None
        )
        if starts is None and 3 * sum(pasted) >= len(lines):
            starts = pasted.index(True)
            splice = re.search(_SPLICE, lines[0])
            if splice and not _sounds_typed(lines[0][splice.end() :]):
                lines[0], starts = lines[0][: splice.start()], 0
        for number, line in enumerate(lines):
            inside = starts is not None and number > starts
            closes = number == len(lines) - 1 and re.search(_PERSONAL, line)
            if not pasted[number] and (closes or not inside):
                yield line
        announced = starts == len(lines) - 1 and not pasted[-1]
        in_paste = pasted[-1] and len(lines) > 1


def _unwrapped(lines: Iterator[str]) -> list[str]:
    """Joins the lines of text that was wrapped by hand or by an editor."""
    joined: list[str] = []
    for line in lines:
        runs_on = joined and len(joined[-1]) > 50 and joined[-1][-1] not in ".!?:"
        if runs_on and line.lstrip()[0].islower():
            joined[-1] += " " + line.strip()
        else:
            joined.append(line.rstrip())
    return joined


def _split(lines: list[str]) -> Iterator[tuple[str, bool]]:
    for line in lines:
        bullet = re.match(_BULLET, line)
        for sentence in re.split(_SENTENCE_END, line[bullet.end() :] if bullet else line):
            sentence = " ".join(sentence.split())
            while len(sentence) > _LONGEST_SENTENCE:  # dictated text may have no full stops
                end = sentence.rfind(" ", 1, _LONGEST_SENTENCE) + 1 or _LONGEST_SENTENCE
                yield sentence[:end].rstrip(), bool(bullet)
                sentence = sentence[end:]
            if sentence:
                yield sentence, bool(bullet)


def joined(sentences: Iterable[str]) -> str:
    """On one line. A slash stands where only a line break ended a sentence."""
    marked = (each if each[-1] in ".!?:,;。！？" else f"{each} /" for each in sentences)
    return " ".join(marked).removesuffix(" /")


def sentences(text: str) -> list[tuple[str, bool]]:
    """The typed sentences of a redacted prompt, and whether each is in a list."""
    if len(text) > _LONGEST_TEXT:
        text = text[: _LONGEST_TEXT // 2] + "\n" + text[-_LONGEST_TEXT // 2 :].partition("\n")[2]
    return list(_split(_unwrapped(_typed_lines(text))))


def plan_sentences(text: str) -> list[tuple[str, bool]]:
    """The same for a plan, which is Markdown with nothing pasted in it but code."""
    lines = re.sub(_BLOCKS, "", text[:_LONGEST_TEXT]).split("\n")
    return list(_split(_unwrapped(line for line in lines if re.search(r"\w", line))))
