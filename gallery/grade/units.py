"""Units of measure, and words that scale a number."""

import math
import re
from collections import Counter
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple


class UnitOfMeasure(NamedTuple):
    dimension: str
    size: Fraction


PERCENT = UnitOfMeasure("percent", Fraction(1, 100))
DOZEN = UnitOfMeasure("scale", Fraction(12))
TEMPERATURES = frozenset({"celsius", "fahrenheit", "kelvin"})
# Each unit is written as its size, followed by its spellings. A plural s may be added to any.
_TABLE = {
    "percent": "1/100 % percent pct prozent",
    "angle": f"1 ° degree deg grad 度, {180 / math.pi} radian rad",
    "money": "1 $ dollar usd us-dollar 美元 元, 1/100 ¢ cent 美分",
    "euros": "1 € euro eur",
    "sterling": "1 £",
    "yen": "1 ¥",
    "time": "1/1000 ms millisecond, 1 s sec second sekunde sekunden 秒,"
    " 60 min minute minuten 分钟, 3600 h hr hour stunde stunden 小时, 86400 day tag tage tagen 天,"
    " 604800 week woche wochen 周, 2629800 month monat monate monaten 个月,"
    " 31557600 yr year jahr jahre jahren 年",
    "length": "1/1000 mm millimeter millimetre, 1/100 cm centimeter centimetre 厘米,"
    " 1/10 dm, 1 m meter metre 米, 1000 km kilometer kilometre 公里 千米,"
    " 0.0254 in inch inches zoll 英寸,"
    " 0.3048 ft foot feet fuß 英尺, 0.9144 yd yard, 1609.344 mi mile meile meilen 英里",
    "mass": "1/1000 mg milligram, 1 g gram gramm 克, 1000 kg kilogram kilogramm 千克 公斤,"
    " 1000000 tonne ton, 28.349523125 oz ounce, 453.59237 lb pound pfund 磅",
    "volume": "1 ml milliliter millilitre 毫升, 1000 l liter litre 升, 3785.411784 gal gallon,"
    " 946.352946 qt quart, 473.176473 pint, 236.5882365 cup",
    "frequency": "1 hz hertz, 1000 khz kilohertz, 1000000 mhz megahertz, 1000000000 ghz gigahertz",
    "power": "1 watt, 1000 kw kilowatt, 1000000 megawatt",
    "energy": "1 joule, 1000 kj kilojoule, 3600000 kwh, 4.184 cal, 4184 kcal",
    "pressure": "1 pascal, 101325 atm, 100000 bar, 133.322 mmhg torr, 6894.76 psi",
    "scale": "12 dozen dutzend 打, 100 hundred, 1000 thousand tausend 千, 10000 万,"
    " 1000000 million millionen mio, 100000000 亿, 1000000000 billion milliarden,"
    " 1000000000000 trillion",
}
_TABLE |= {"force": "1 newton", "voltage": "1 volt", "current": "1 amp ampere"}
_TABLE |= {"resistance": "1 ohm", "amount": "1 mol mole"}
_TABLE |= {name: f"1 {name}" for name in TEMPERATURES}
_UNITS = {
    spelling: UnitOfMeasure(dimension, Fraction(entry.split()[0]))
    for dimension, entries in _TABLE.items()
    for entry in entries.split(",")
    for spelling in entry.split()[1:]
}
# Symbols keep their case, since mW is not MW. Each is followed by the prefixes that it takes.
_SYMBOL_TABLE = (
    "length m nμ, time s nμ, mass g μ, power W mkMG, energy J mkM, force N k, pressure Pa hkMG,"
    " voltage V mk, current A μm, resistance Ω kM, amount mol μm, molarity M μm, kelvin K m,"
    " electronvolts eV kMG"
)
_POWERS_OF_TEN = {"": 0, "n": -9, "μ": -6, "m": -3, "h": 2, "k": 3, "M": 6, "G": 9}
_SYMBOLS = {
    prefix + symbol: UnitOfMeasure(dimension, Fraction(10) ** _POWERS_OF_TEN[prefix])
    for dimension, symbol, prefixes in map(str.split, _SYMBOL_TABLE.split(","))
    for prefix in ("", *prefixes)
}
_CHINESE = "|".join(sorted((name for name in _UNITS if name > "一"), key=len, reverse=True))
_TERM = re.compile(
    r"[ .*-]*(?P<per>/ ?\(?|per |pro |an? (?=[a-z]{3}))?(?:US )?(?P<shape>square |sq\.? |cubic )?"
    rf"(?P<name>{_CHINESE}|[%°$€£¥¢]|[a-zA-ZäöüßμΩ]+(?:-Dollar)?)"
    r"(?: ?\^\{? ?(?P<power>-?\d)\}?)?\)?"
)
_SPELLINGS = {
    r"\bmph\b": "mile/h",
    r"\b(?:kph|kmh)\b": "km/h",
    "per cent": "%",
    "μ ": "μ",
    r"(?:°|degrees?) ?C(?:elsius)?\b": "celsius",
    r"(?:°|degrees?) ?F(?:ahrenheit)?\b": "fahrenheit",
}
_NOT_MEASURED = ("percent", "money", "euros", "sterling", "yen", "scale", "angle")


def _named(word: str) -> UnitOfMeasure | None:
    lower = word.lower()
    # "Mg" is no milligram, and "ms" is no plural.
    is_symbol = len(word) < 3 and word[0] in "MHSG" and word != "Hz"
    plural = _UNITS.get(lower.removesuffix("s")) if len(word) > 2 else None
    return _SYMBOLS.get(word) or (None if is_symbol else _UNITS.get(lower) or plural)


def is_unit(word: str) -> bool:
    return bool(word) and (_named(word) is not None or word in ("mph", "kph", "kmh"))


def is_physical(unit: UnitOfMeasure) -> bool:
    return not any(term.partition("^")[0] in _NOT_MEASURED for term in unit.dimension.split())


def are_alike(one: UnitOfMeasure, other: UnitOfMeasure) -> bool:
    return one.dimension == other.dimension or {one.dimension, other.dimension} <= TEMPERATURES


def read_unit(words: str) -> UnitOfMeasure | None:
    return split_unit(words)[0]


@lru_cache(maxsize=256)
def split_unit(words: str) -> tuple[UnitOfMeasure | None, str]:
    """The unit that `words` opens with, and the words after it. "Apples" is not a unit."""
    for spelling, usual in _SPELLINGS.items():
        words = re.sub(spelling, usual, words)
    powers: Counter[str] = Counter()
    size, sign, end = Fraction(1), 1, 0
    while (term := _TERM.match(words, end)) and (unit := _named(term["name"])):
        if end and term["name"] == "in" and not term["per"]:
            break
        sign, end = -1 if term["per"] else sign, term.end()
        shape = (3 if term["shape"] == "cubic " else 2) if term["shape"] else 1
        power = sign * int(term["power"] or shape)
        powers[unit.dimension] += power
        size *= unit.size**power
        if unit.dimension in ("scale", "percent"):
            break
    terms = (name if power == 1 else f"{name}^{power}" for name, power in sorted(powers.items()))
    return UnitOfMeasure(" ".join(terms), size) if end else None, words[end:].strip(" .")


@lru_cache(maxsize=64)
def conversions(unit: UnitOfMeasure) -> set[Fraction]:
    """What a number in `unit` is multiplied by to give it in each other unit of its kind."""
    sizes = {Fraction(1)}
    for term in unit.dimension.split()[:3]:
        name, _, power = term.partition("^")
        known = {one.size for one in (_UNITS | _SYMBOLS).values() if one.dimension == name}
        sizes = {
            size * other ** int(power or 1) for size in sizes for other in {*known, Fraction(1)}
        }
    return {unit.size / size for size in sizes} - {Fraction(1)}
