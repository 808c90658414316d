"""Units of measure, and words that scale a number."""

import math
import re
from fractions import Fraction
from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    size: Fraction


PERCENT = Unit("percent", Fraction(1, 100))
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
    " 1 m meter metre 米, 1000 km kilometer kilometre 公里 千米, 0.0254 in inch inches zoll 英寸,"
    " 0.3048 ft foot feet fuß 英尺, 0.9144 yd yard, 1609.344 mi mile meile meilen 英里",
    "mass": "1/1000 mg milligram, 1 g gram gramm 克, 1000 kg kilogram kilogramm 千克 公斤,"
    " 1000000 tonne ton, 28.349523125 oz ounce, 453.59237 lb pound pfund 磅",
    "volume": "1 ml milliliter millilitre 毫升, 1000 l liter litre 升, 3785.411784 gal gallon,"
    " 946.352946 qt quart, 473.176473 pint, 236.5882365 cup",
    "frequency": "1 hz hertz, 1000 khz kilohertz, 1000000 mhz megahertz, 1000000000 ghz gigahertz",
    "power": "1 watt, 1000 kw kilowatt, 1000000 megawatt",
    "energy": "1 joule, 1000 kj kilojoule, 3600000 kwh",
    "scale": "12 dozen dutzend 打, 100 hundred, 1000 thousand tausend 千, 10000 万,"
    " 1000000 million millionen mio, 100000000 亿, 1000000000 billion milliarden,"
    " 1000000000000 trillion",
}
_UNITS = {
    spelling: Unit(dimension, Fraction(entry.split()[0]))
    for dimension, entries in _TABLE.items()
    for entry in entries.split(",")
    for spelling in entry.split()[1:]
}
_CHINESE = "|".join(sorted((name for name in _UNITS if name > "一"), key=len, reverse=True))
_NAME = re.compile(rf"{_CHINESE}|[%°$€£¥¢]|[a-zäöüß]+(?:-dollar)?")
_POWER = re.compile(r"\b(?:(square|sq)|(cubic))\b|\^\{?(?:(2)|(3))")
_RATE = re.compile(r"(?:/| per | pro | an? )\s*([a-z]+)")
_RATES = {"mph": "mile/h", "kph": "km/h", "kmh": "km/h"}


def _named(word: str) -> Unit | None:
    return _UNITS.get(word) or _UNITS.get(word.removesuffix("s"))


def is_unit(word: str) -> bool:
    return _named(word.lower()) is not None or word in _RATES


def read_unit(words: str) -> Unit | None:
    """The unit that `words` opens with. A noun such as "apples" is not a unit."""
    words = words.lower().strip()
    words = _RATES.get(words, words).replace("per cent", "%")
    power = _POWER.search(words)
    name = _NAME.match(_POWER.sub("", words).lstrip(" .-").removeprefix("us "))
    unit = _named(name[0]) if name else None
    if unit is None or unit.dimension in ("scale", "percent"):
        return unit
    if power:
        exponent = 2 if power[1] or power[3] else 3
        unit = Unit(f"{unit.dimension}^{exponent}", unit.size**exponent)
    rate = _RATE.search(words)
    per = _named(rate[1]) if rate else None
    return Unit(f"{unit.dimension}/{per.dimension}", unit.size / per.size) if per else unit


def conversions(unit: Unit) -> set[Fraction]:
    """What a number in `unit` is multiplied by to give it in each other unit of its kind."""
    top, _, bottom = unit.dimension.partition("/")
    sizes = _sizes(top)
    if bottom:
        sizes = {size / per for size in sizes for per in _sizes(bottom) | {Fraction(1)}}
    return {unit.size / size for size in sizes} - {Fraction(1)}


def _sizes(dimension: str) -> set[Fraction]:
    name, _, power = dimension.partition("^")
    sizes = {unit.size for unit in _UNITS.values() if unit.dimension == name}
    return {size ** int(power or 1) for size in sizes} | {Fraction(1)}
