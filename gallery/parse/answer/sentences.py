"""Lines and sentences, as the search for an answer sees them."""

import re

RULE = re.compile(r"[\s\-─━—=_*#`\"]*")
ITEM = re.compile(r"\s*(?:[-*•|]|\d+[.)])\s")
WORD = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]{3}")
DIGIT = re.compile(r"[\d½¼¾π]")
# Two or more lines of numbers and nothing else.
GRID = re.compile(r"^(?: *-?\d+(?: +-?\d+)+ *\r?(?:\n|\Z)){2,}", re.M)
LETTER_OR_DIGIT = re.compile(r"[^\W_]")
DOUBT = re.compile(
    r"\b(?:wait|but|however|hmm+|actually|alternatively|let me|let's|re-?check|hold on)\b", re.I
)
# An answer does not count if a supposition leads up to it, or if the model then takes it back.
SUPPOSITION = re.compile(
    r"\b(?:if|had|without|otherwise|unless)\b(?:[^.\n]|\.\d){0,150}\bwould\b[^.\n]{0,40}$", re.I
)
TAKES_IT_BACK = re.compile(
    r"\b(?:no, sorry|sorry, (?:no|I meant?)|scratch that|correction(?=:)|(?:wait|oops|actually|no),"
    r" (?:no, )?(?:th(?:at|is)(?:['’]s| is) (?:wrong|incorrect|not (?:right|correct))"
    r"|I made an? (?:mistake|error)))\b",
    re.I,
)
_SENTENCE_END = re.compile(
    r"[.?!。](?:(?<=。)|(?<!\b(?:Mr|Ms|Dr|vs).)(?<!\b(?:Mrs|i\.e|e\.g).)(?<![\d)]!)"
    r"\*{0,2}(?=\s+[*(]{0,3}[A-ZÄÖÜ]))"
)


def split_sentences(text: str) -> list[str]:
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(text))]
    sentences = [text[a:b].strip() for a, b in zip(ends, [*ends[1:], len(text)], strict=True)]
    return sentences[:-1] if len(sentences) > 1 and not sentences[-1] else sentences


def trimmed(value: str) -> str:
    """Drop the bold marks around a value, and a full stop that ends no sentence."""
    bare = value.removesuffix(".").removesuffix("。")
    if bare.count("**") == 1 or (bare.count("**") == 2 and bare[:2] == bare[-2:] == "**"):
        value = bare.removeprefix("**").removesuffix("**").strip()
        bare = value.removesuffix(".")
    is_sentence = (bare.count(" ") > 2 and len(WORD.findall(bare)) > 1) or bare.endswith(
        (".m", "..")
    )
    return value if is_sentence else bare
