"""Weighs sentences by their wording. The cues are mostly English: other text is a remark."""

import re

from brimful.analysis.handoff import prose
from brimful.model.handoff import Weight

# Where an order can start.
_OPENS = r"(?:^|[,;:—] |\b(?:and|but|so|also|please|just|ok|okay|no|yes|actually|now|then|btw),? )"
_FORBIDS = (
    _OPENS + r"(?:do not|don['’]?t|never)(?! (?:know|see|think|understand|get|have|seem|mind|worry"
    r"|care|really|remember|like|work|look|match|show|appear|exist|be|\w+ed|\w+[^s]s)\b)"
)
_RULES = (
    _OPENS
    + r"(?:always|avoid|only|use|keep|prefer|stick (?:to|with)|remember|leave|stop \w+ing)\b",
    _OPENS
    + r"(?:no (?:more|need|new)|whenever you|every time you|before you|ask (?:me )?before)\b",
    r"\b(?:you|we|should|must) (?:never|always)\b|^(?:important|rule|constraint)s?\b|^we use\b",
    r"\b(?:must|mustn['’]t|should not|shouldn['’]?t|not allowed|off[- ]limits|forbidden)\b",
    r"\b(?:from now on|going forward|in (?:the )?future|at all times|under no|make sure)\b",
    r"\b(?:i|we)(?: \w+ly|['’]d| would)? (?:prefer|rather|(?:do not|don['’]?t) want|decided)\b",
    r"\b(?:we['’]ll|we will|let['’]?s) (?:use|go with|keep|stick|not)\b",
    r"\buse [^,.]{1,40},? (?:not|instead|rather than)\b",
    r"\b(?:nunca|siempre|sempre|jamais|toujours|niemals|никогда|всегда)\b",
    "不要|必须|必須|禁止|一律|务必|務必|必ず|しないで|절대|항상|하지 ?마",
)
_RULE = "|".join(_RULES)
_HEDGES = r"\b(?:maybe|might|could|probably|perhaps|theoretically|must (?:be some|have been))\b"
_WISH = (
    r"\b(?:should|want|need|instead|rather|only|without|not|no|never|always|don['’]?t|use|keep"
    r"|prefer|better|let['’]?s|allowed|whenever|every|each|skip|drop|ideally|expect|favou?r"
    r"|decision|scope)\b"
)
_PLAN_RULE = _FORBIDS + r"|\b(?:must|decision|decided|constraint|out of scope)\b"
_POLITE = r"\b(?:(?:can|could|would|will) (?:you|we|u)|please|let['’]?s|how about)\b"
_ASKS = (
    r"(?:(?:so|and|but|ok|okay|also|hmm|wait),? )*(?:why|what|what['’]?s|how|where|which|who"
    r"|(?:is|are|was|does|did|has)(?:n['’]t)? (?:it|this|that|the|there|we|you|they)"
    r"|do (?:we|you|i))\b"
)
_VERBS = (
    "add adjust analy[sz]e apply audit build bump change check clean commit convert create debug "
    "delete deploy design disable document drop enable extend extract find finish fix fold "
    "generate handle hide implement improve integrate investigate launch look make merge migrate "
    "move open optimi[sz]e plan port prepare push put rebase redo refactor release remove rename "
    "replace research resolve revert review rework rewrite run set show simplify split start "
    "support switch test translate try update upgrade validate verify wire work write"
).replace(" ", "|")
_REQUEST = (
    rf"{_OPENS}(?:{_VERBS})\b|{_POLITE}"
    r"|\b(?:i|we)(?:['’]d)? (?:want|need|would like|like to|should)\b|^/\w"
)
_CORRECTS = (
    r"\b(?:actually|instead|no longer|after all|changed my mind|scratch that|forget)\b|, not "
)
_FAULT = (
    r"\b(?:bug|broken?|crash\w*|errors?|fail\w*|wrong|incorrect|missing|lost|should)\b"
    r"|\b(?:is|are|does|did|can|wo)(?:n['’]?t| not)\b.{0,30}\b(?:work|correct|right|load|show)"
)
_APPROVES = r"(?:yes|yeah|yep|sure|ok|okay|go ahead|do)\b"
_LONG = 6_000  # characters. The middle of so long a prompt is likely to be a pasted document.
_EDGE = 4  # sentences


def is_question(sentence: str) -> bool:
    """Whether it asks for an answer. "Can you fix it?" asks for work."""
    low = sentence.lower()
    if re.match(_ASKS, low):
        return True
    return low.endswith(("?", "？")) and not re.search(rf"{_POLITE}|^(?:{_VERBS}) ", low)


def is_request(sentence: str) -> bool:
    low = sentence.lower()
    if is_question(sentence) or re.search(r"\b(?:explain|tell me|remind me)\b", low):
        return False
    return bool(re.search(_REQUEST, low))


def reports_fault(sentence: str) -> bool:
    return bool(re.search(_FAULT, sentence.lower()))


def only_approves(text: str) -> bool:
    """Such as "yes, add it", which means nothing without the reply before it."""
    return length(text) < 9 and bool(re.match(_APPROVES, text.lower()))


def is_latin(text: str) -> bool:
    return 2 * len(text.encode("ascii", "ignore")) > len(text)


def corrects(sentence: str) -> bool:
    return bool(re.search(_CORRECTS, sentence.lower()))


def length(text: str) -> int:
    """In words, where two characters of a script without spaces count as one."""
    unspaced = 0 if text.isascii() else sum("぀" <= each <= "鿿" for each in text)
    return len(text.split()) + unspaced // 2


def _weight(sentence: str) -> Weight:
    low = sentence.lower().lstrip("*_#([ ")
    if is_question(sentence):
        return Weight.REMARK
    if re.search(_FORBIDS, low):
        return Weight.RULE
    if re.search(_RULE, low):
        return Weight.WISH if low.endswith("?") or re.search(_HEDGES, low) else Weight.RULE
    return Weight.WISH if re.search(_WISH, low) else Weight.REMARK


def _only_asks(sentence: str) -> bool:
    return is_question(sentence) and not re.search(r"(?i)\b(?:i|we) (?:want|need)\b", sentence)


def weighed(text: str) -> list[tuple[str, Weight]]:
    """The typed sentences of a prompt. A question that stands alone, or a "go on", has none."""
    found: list[tuple[str, Weight]] = []
    lead = Weight.REMARK  # a list under "Never do these:" is a list of rules
    for sentence, listed in prose.sentences(text):
        weight = max(_weight(sentence), lead if listed else Weight.REMARK)
        if not listed:
            lead = weight if sentence.endswith(":") else Weight.REMARK
        found.append((sentence, weight))
    if sum(len(sentence) for sentence, _ in found) > _LONG:
        found[_EDGE:-_EDGE] = [(s, min(w, Weight.WISH)) for s, w in found[_EDGE:-_EDGE]]
    says = [s for s, w in found if w is Weight.RULE or (length(s) > 2 and not _only_asks(s))]
    return found if says else []


def weigh_refusal(reason: str) -> Weight:
    """A reason binds later work, unless it only asks, wonders or holds the model up."""
    low = reason.lower()
    passing = is_question(reason) or re.search(rf"{_HEDGES}|^(?:hang on|hold on|wait)\b", low)
    return Weight.WISH if passing and not re.search(_FORBIDS, low) else Weight.RULE


def weighed_plan(text: str) -> list[tuple[str, Weight]]:
    found = []
    for sentence, _ in prose.plan_sentences(text):
        low = sentence.lower()
        weight = Weight.WISH if re.search(_WISH, low) or low.startswith("# ") else Weight.REMARK
        binds = re.search(_PLAN_RULE, low.replace("*", "")) and not low.startswith("#")
        found.append((sentence.lstrip("# "), Weight.RULE if binds else weight))
    return found
