"""Wording that tells what a unit does to its neighbours, whatever a model makes of it."""

import re

_LEAD = r"^[\W_]*"
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
#: Signs of a step of arithmetic, which is a formula without its markup.
WORKING = re.compile(r"[=<>^×÷≈≤≥]|\d ?[+*/] ?[\d(]")
NEGATION = re.compile(
    r"\b(?:no|not|never|none|nothing|nobody|neither|nor|cannot|without|unless|except|hardly"
    r"|false|untrue|wrong|incorrect|myth|misconception)\b|n['’]t\b",
    re.IGNORECASE,
)
#: It takes back, or narrows, what was said just before.
_CORRECTION = re.compile(
    _LEAD + r"(?:(?:oh|ah|well|hmm), )?(?:but|however|yet|actually|in (?:reality|truth|fact)"
    r"|wait|oops|correction|sorry, |on second thought|scratch that"
    r"|no[,.!]|nope|not (?:so|quite|really|true|exactly|always|necessarily)|wrong|false|except"
    r"|unless|only (?:if|when)|that said|on the contrary|the (?:one |only )?(?:exception|catch)"
    r"|the (?:truth|reality|opposite))(?!\w)"
    r"|, (?:though|however)[,.]"
    r"|\b(?:this|that|it|which|idea|belief|claim|story)(?:['’]s| is| was)(?: \w+){0,3} "
    r"(?:myth|misconception|false|wrong|untrue|mistaken?|incorrect|hoax)\b"
    r"|\b(?:not|n['’]t) (?:\w+ )?(?:true|the case|so[.!])"
    r"|\b(?:debunked|disproved|disproven|refuted)\b"
    r"|^\W*(?:\w+ ){0,2}(?:fiction|nonsense|rubbish|legend|disagrees?)\W*$",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"hesitate|let me know|feel free|hope th|thank|\bas an ai\b|language model|n['’]t worry"
    r"|no (?:problem|worries)",
    re.IGNORECASE,
)
_WARNING = re.compile(
    _LEAD + r"(?:warning|caution|danger|beware|careful|be careful|never|do not|don['’]t|avoid)\b"
    r"|⚠|🚨|\b(?:(?:can|could|may) (?:\w+ )?(?:be )?(?:fatal|deadly|lethal|dangerous|toxic|kill"
    r"|damage your|harm your)|safety precautions"
    r"|overdose|life-threatening|irreversibl|(?:cannot|can['’]t) be undone|data loss"
    r"|permanently (?:delet|eras)|(?:seek|get) (?:\w+ )?(?:medical|emergency)"
    r"|call (?:911|999|112|emergency))",
    re.IGNORECASE,
)
#: It can't be understood without the sentence before.
_REFERENCE = re.compile(
    _LEAD + r"(?:this|these|those|that|they|it|he|she|such|both|otherwise|instead|but|however)\b",
    re.IGNORECASE,
)
_ANSWER = re.compile(
    r"\\boxed\{(?P<boxed>.*)|\b(?:answer|correct (?:option|choice)|verdict)[*_]*"
    r"(?: (?:is|would be|should be)\b:?|:)(?P<said>.*)|^#### (?P<marked>[-$\d].*)",
    re.IGNORECASE | re.DOTALL,
)
_CONCLUSION = re.compile(
    _LEAD + r"(?:so|therefore|thus|hence|in total|altogether)\b", re.IGNORECASE
)
_VERDICT = re.compile(
    _LEAD + r"(?:yes|no)[*_]*[,.!—](?!.*\b(?:help|question))|\b(?:is|are|do|does|can) indeed\b",
    re.IGNORECASE,
)
_OPTION = re.compile(r"(?<![\w'’])[A-H](?![\w'’]| [a-z])")
_COMMAND = re.compile(r"\\[a-zA-Z]+|\{,\}|(?<=\d),(?=\d{3})|(?<=\d)\.0+\b")
_SHORT_DENIAL_WORDS = 7


def is_courtesy(sentence: str) -> bool:
    return bool(_COURTESY.search(sentence))


def corrects(sentence: str) -> bool:
    denies = _is_short(sentence) and NEGATION.search(sentence)
    return bool(denies or _CORRECTION.search(sentence)) and not is_courtesy(sentence)


def only_denies(sentence: str) -> bool:
    """It is too short to say what is true instead, which the next sentence will."""
    return _is_short(sentence) and corrects(sentence)


def _is_short(sentence: str) -> bool:
    return len(sentence.split(None, _SHORT_DENIAL_WORDS)) <= _SHORT_DENIAL_WORDS


def warns(sentence: str) -> bool:
    return bool(_WARNING.search(sentence)) and not is_courtesy(sentence)


def refers_back(sentence: str) -> bool:
    return bool(_REFERENCE.match(sentence))


def values(text: str) -> list[str]:
    """The numbers and the letters of options that a text names, however it writes them."""
    plain = _COMMAND.sub(lambda found: " " * found[0].startswith("\\"), text)
    return NUMBER.findall(plain) + _OPTION.findall(plain)


def stated_answer(text: str) -> str | None:
    """What follows "The answer is", and the like. It is blank if the next unit holds it."""
    found = _ANSWER.search(text)
    return found and found[found.lastgroup or 0]


def concludes(text: str) -> bool:
    return bool(_CONCLUSION.match(text) and NUMBER.search(text))


def gives_verdict(sentence: str) -> bool:
    """Whether it says yes or no."""
    return bool(_VERDICT.search(sentence))
