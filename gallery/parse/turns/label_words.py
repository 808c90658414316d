"""What the words of a label say about it. All lists are in lower case."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PANEL_ROLES = _words("""
    expert persona panelist panellist panel moderator debater facilitator user assistant
    experte expertin experto experta esperto especialista panelista moderador modérateur
    эксперт персона модератор 专家 專家 専門家 角色 主持人 전문가
""")
"""A label with one of these words is a speaker, whatever the problem is about."""

_PANEL_STEMS = [role for role in PANEL_ROLES if not any(o in role for o in PANEL_ROLES - {role})]
_ASCII_STEMS = [stem for stem in _PANEL_STEMS if stem.isascii()]

OTHER_ROLES = _words("""
    skeptic sceptic critic solver verifier checker reviewer advocate analyst judge host narrator
    speaker participant agent thinker reasoner proposer challenger synthesizer summarizer
    validator evaluator explorer planner teacher tutor student professor engineer programmer
    developer researcher philosopher geometer accountant advisor adviser consultant chair leader
    everyone affirmative proponent opponent
    mathematiker physiker skeptiker kritiker lehrer mathématicien matemático математик скептик
    数学家 物理学家 老师 学生 助手 用户 怀疑者
""")
_ROLE_ENDINGS = ("ist", "ician")
_NO_ROLES = _words("list checklist twist exist consist assist gist")

SIDES = frozenset({"affirmative side", "negative side"})

TITLES = _words("dr. dr prof. prof mr. mr mrs. mrs ms. ms")

JOINERS = _words("of the and & in de von van")

INTRODUCERS = _words("""
    with to by from as for of and or ask asks asked quote quoting says said like per thanks thank
    you dear on at about than but so yes no right correct exactly agreed answer answering
    mit von an zu wie avec à de con a с
""")
"""After one of these, a name is mentioned or addressed."""

HEADINGS = _words("""
    step case note answer solution problem question summary result check proof example hint
    option choice method approach plan idea goal given find known let then so thus hence now next
    first second third last final finally therefore however wait but and or also here yes no ok
    okay hmm again recall remember important warning caution tip key fact claim lemma theorem
    corollary rule formula identity total sum product difference area volume perimeter length
    width height radius speed time distance rate cost price profit value probability ratio mean
    average day night week month year hour minute round turn move trial attempt try stage phase
    part level row column line point side term digit number item set group pair scenario test
    input output code python error analysis consensus verdict setup overview background context
    thought reason proposal challenge alternative strategy constraint base left right true false
    before after start end subtract add multiply divide solve simplify substitute compute
    calculate verify factor expand update pros cons topic task debate role style personality
    expertise profile participants evidence hypothesis premise response insight outcome opinion
    triangle circle square vertex edge angle box bag list table pattern condition property
    sequence variable coordinate status other another because minimum maximum law
    monday tuesday wednesday thursday friday saturday sunday
    schritt fall antwort lösung hinweis ergebnis frage rechnung gleichung fazit tag beispiel
    étape cas réponse remarque paso caso respuesta nota шаг случай ответ решение
""")
_HEADING_ENDINGS = ("tion", "sion", "ment", "ally", "ying", "ting", "ding", "ving", "king", "ung")
_CJK_HEADING = re.compile(
    "步|情况|答|注意|结[论果]|总|解|问题|因此|所以|如下|计算|验证|方[法程]|公式|已知|[首其][先次]|例|第|[是为得有]$"
    "|[我你的了]|同意|正如"
)


def stem(word: str) -> str:
    """A word without its case, its attached numeral or its plural ending."""
    word = word.casefold()
    if not word.isascii():
        word = word.rstrip("abcdef一二三四五六甲乙丙丁") if word[0] > "\u2e7f" else word
    word = word.rstrip("0123456789#_-")
    return word[:-1] if word[-1:] == "s" and word not in HEADINGS and len(word) > 3 else word


def is_panel_role(word: str) -> bool:
    return word in PANEL_ROLES or word.endswith(("专家", "experte", "expertin"))


def mentions_panel_role(text: str) -> bool:
    stems = _ASCII_STEMS if text.isascii() else _PANEL_STEMS
    return any(map(text.casefold().__contains__, stems))


def is_other_role(word: str) -> bool:
    if word in OTHER_ROLES or word in TITLES:
        return True
    return word.endswith(_ROLE_ENDINGS) and word not in _NO_ROLES


def is_heading(word: str) -> bool:
    if word in HEADINGS or (len(word) > 5 and word.endswith(_HEADING_ENDINGS)):
        return True
    return not word.isascii() and _CJK_HEADING.search(word) is not None
