"""The words that the checker knows."""

import re
from functools import lru_cache

DIGIT = re.compile(r"\d")
# A statement with one of these does not plainly assert the value in it.
UNSURE = re.compile(
    r"\b(?:not|no|never|neither|nor|none|cannot|impossible|or|either|maybe|perhaps|possibly"
    r"|probably|might|doubt|unlikely|unclear|hardly|far from|opposite|whether"
    r"|if|unless|depend\w*|except|wrong|incorrect|false|but|however|instead|rather"
    r"|could be|suppose|let's|let(?= \w )|I need|step(?= \d)|below zero|and a half"
    r"|mistake|naive|some say|many would"
    r"|at (?:least|most)|(?<!ed )(?<!s )up to"
    r"|(?:more|less|fewer|greater|larger|smaller|other) than(?= \W?\d)"
    r"|(?:between|over|under|above|below)(?= \W?\d)|nicht|kein\w*|oder|zwischen"
    r"|mindestens|höchstens|(?:mehr|weniger) als(?= \W?\d)|pas|ou|не|или)\b|n't\b"
    r"|[≠<>≤≥?]|不|没|无法|或|至少|至多|ない|ません|아[니닙]",
    re.I,
)
# After a number, these are arithmetic and not the name of what is counted.
CHANGES_A_NUMBER = re.compile(
    r"\b(?:squared|cubed|factorial|roots?|sqrt|pi|plus|minus|moins|menos|meno|минус"
    r"|negative|half|halves|thirds?|quarter"
    r"|(?:four|fif|six|seven|eigh|nin|ten|hundred|thousand)ths?|twice|power|and"
    r"|tens|mil|mille|millones|milioni|milhões|тысяч\w*|миллион\w*"
    r"|lakhs?|crores?|mod|modulo|bce?|bps|hundreds|thousands|millions)\b|分之|半|负"
    r"|लाख|करोड़|हज़?ार|লাখ|হাজার|ล้าน|[億萬억]|(?<![가-힣])[백천]?만",
    re.I,
)
# A word, as opposed to a LaTeX command, a function or a short product of variables.
WORD = r"(?<![\\a-zA-Z])(?!(?:sqrt|sin|cos|tan|log|exp)(?![a-z]))[a-zA-Z]{3}"
APPROXIMATE = re.compile(
    r"(?:\b(?:about|approximately|approx\.?|around|roughly|nearly|etwa|ungefähr|ca\.)"
    r"|[≈~]|大?约) ?",
    re.I,
)
# Common words of languages that write a decimal comma.
CONTINENTAL = re.compile(
    r"\b(?:und|der|das|ist|wie|viele?|eine?n?|für|sie|les|une"
    r"|combien|cuánt\w+|una|quant[oa]s?|сколько)\b",
    re.I,
)
# Within one of these sets, two different words are surely different answers.
_RIVALS = [
    words.split()
    for words in (
        "yes no",
        "true false unknown",
        "true false insufficient",
        "even odd neither",
        "positive negative zero",
        "increasing decreasing",
        "increases decreases",
        "valid invalid",
        "prime composite",
        "entailment contradiction neutral",
        "left right",
        "up down",
        "higher lower",
        "increase decrease",
        "positive negative neutral",
        "possible impossible",
        "plausible implausible",
        "converges diverges",
        "knight knave",
        "clockwise counterclockwise",
        "north south east west northeast northwest southeast southwest",
        "monday tuesday wednesday thursday friday saturday sunday",
        "january february march april may june july august september october november december",
        "red orange yellow green blue purple black white brown pink gray",
    )
]
_YES_OR_NO = {
    word: words.partition(" ")[0]
    for words in (
        "yes true ja oui sí sim да 是 是的 はい",
        "no false nein non não нет 否 不是 いいえ",
    )
    for word in words.split()
}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: number for number, word in enumerate(_SMALL.split())} | {
    word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)
}
NUMBER_WORD = re.compile(
    rf"\b(?:({'|'.join(_TENS.split())})(?:[- ]({'|'.join(_SMALL.split()[1:10])}))?"
    rf"|({'|'.join(_SMALL.split())}))\b",
    re.I,
)


def in_digits(text: str) -> str:
    """Write each English number below a hundred in digits."""
    return NUMBER_WORD.sub(
        lambda words: str(sum(_NUMBERS.get(word.lower(), 0) for word in words.groups(""))), text
    )


def yes_or_no(word: str) -> str:
    """The English for a word that means yes or no. Any other word is unchanged."""
    return _YES_OR_NO.get(word, word)


@lru_cache(maxsize=1024)
def rivals(word: str) -> list[str]:
    return [other for words in _RIVALS if word in words for other in words if other != word]
