"""Finding formulas, and typesetting them with nothing lost or added."""

import pytest
from lxml import html as lxml_html

from gallery.markup import to_html


def parse(text):
    return lxml_html.fragment_fromstring(to_html(text), create_parent="main")


def typeset(tex):
    (math,) = parse(rf"\[{tex}\]").cssselect("span.wide > math[display=block]")
    assert math.get("alttext") == tex
    return math


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("$5-$10, $5/$6, US$5 or ($3), from $1.50 to $2", []),
        ("$5 each, so $x$ cost $5x$.", ["x", "5x"]),
        ("It costs $5 ($x$ of them)", ["x"]),
        ("16 $ - 3 $ = 13 $, also 2$ pro Ei und 18$.", []),
        ("$36400 = $<<1+2=3>>3 and $<<2*3=6>>6", []),
        ("每个$5，三个是$15，共$x$元", ["x"]),
        ("**$5** or **6$**", []),
        ("$HOME/$USER, $a and $b, ${x} and ${y}", []),
        ("Price in $, and the tax in $.", []),
        (r"$5 \times $3 and $4 for \(n\) or 5$", ["n"]),
        (r"\$5 and \$6 but $\$7$", [r"\$7"]),
        ("$1, 2, 3,$ and $2+3=$ what, the $n$th, $a$$b$", ["1, 2, 3,", "2+3=", "n", "a", "b"]),
        (r"$x \text{ if $y$}$", [r"x \text{ if $y$}"]),
        ("$a +\nb$ but not $a\n\nb$", ["a +\nb"]),
        ("> Thus\n> $$\n> x\n> $$", ["\n x\n "]),
        (r"So \begin{cases}a\end{cases}.", [r"\begin{cases}a\end{cases}"]),
        (r"\[ 1 \) and then \(y\) \]", ["y"]),
    ],
)
def test_what_is_a_formula(text, formulas):
    tree = parse(text)
    assert tree.xpath(".//math/@alttext") == formulas
    assert not tree.cssselect(".math-error")


@pytest.mark.parametrize(
    ("tex", "symbols"),
    [
        ("40% + 7", "40%+7"),
        (r"x = 1 \tag{3a}", "x=1(3a)"),
        (r"x \tag*{A}", "xA"),
        (r"\begin{align} a &= b \label{e} \\[2pt] c &= d \nonumber \end{align}", "a=bc=d"),
        (r"\begin{equation}\begin{split} a &= b \end{split}\end{equation}", "a=b"),
        (r"\begin{alignat*}{2} a &= b \end{alignat*}", "a=b"),
        (r"\operatorname{lcm} \mathrm{<b>}", "lcm\u2061<b>"),
        (r"\eqref{sum}", "(sum)"),
        (r"\color{white} x \textcolor{#000}{y} \colorbox{black}{z}", "xyz"),
        (r"\boxed{The second player wins}", "The second player wins"),
        (r"\boxed{$5$} \boxed{\$6}", "5$6"),
        (r"\text{C&P if $n$ is 5\times 2 m^2}", "C&P if n is 5× 2 m2"),
        (r"\sum_{\substack{i \\ j}} \dotsb √2", "∑ij⋯2"),
        (r"\begin{array}{@{}c@{}c} 1 & 2 \\ \cline{1-2} \multicolumn{2}{c}{3} \end{array}", "123"),
        (r'\text{"><a href=x>}', "”><a href=x>"),
    ],
)
def test_every_symbol_shows_and_none_is_added(tex, symbols):
    math = typeset(tex)
    assert math.text_content().replace("\xa0", " ") == symbols
    assert not math.xpath(".//*[@id or @href or contains(@style, 'color:')]")


@pytest.mark.parametrize("tex", [r"1 \\ 2", r"\boxed{1 \\ 2}", r"a &= 1 \\ &= 2", r"1 \newline 2"])
def test_a_row_break_is_kept_outside_an_environment(tex):
    assert len(typeset(tex).findall(".//mtr")) == 2


def test_words_and_numbers_do_not_run_together():
    assert typeset("Total cost = 1 2").text_content() == "Total\xa0cost=1\xa02"


def test_a_phantom_hides_only_padding():
    math = typeset(r"\phantom{-}1 + \phantom{0}5 + \hphantom{secret} + \phantom{\phantom{7}}")
    assert [hidden.text_content() for hidden in math.iter("mphantom")] == ["−", "0"]
    assert not math.xpath(".//mpadded[@height or @width]")


def test_a_space_cannot_push_text_out_of_sight():
    assert "99" not in "".join(typeset(r"a\hspace{-99em}b\kern999pt c").xpath("./*/@*"))


def test_only_a_long_inline_formula_may_scroll():
    tree = parse(r"\(\alpha \times \beta \times \gamma\) and \(" + "x+" * 12 + r"1\)")
    assert [math.getparent().get("class") for math in tree.iter("math")] == [None, "long"]


@pytest.mark.parametrize(
    "tex",
    [
        r"\nosuch{<b>}",
        r"\href{https://example.org}{x}",
        r"\def\a{\a}\a",
        r"\newcommand{\a}{b}\a",
        r"\frac{" * 500 + "1" + "}{2}" * 500,
        r"\sqrt" * 1500 + " x",
        "x+" * 5000,
        "~" * 1000,
        # Each of these would double math-core's running time sixty times over.
        *(unit * 60 for unit in ("(", "{[}", r"\bigl(", "(x^)", r"(\frac1)", "⟨", r"\bra ^")),
    ],
    ids=lambda tex: tex[:20],
)
def test_what_cannot_be_typeset_shows_as_source(tex):
    (error,) = parse(rf"\({tex}\)").cssselect("code.math-error")
    assert error.text == rf"\({tex}\)"


def test_many_closed_brackets_are_no_obstacle():
    assert len(typeset(r"\left(f(\theta)[0,1)\right)\bigl(x\bigr)" * 12).findall(".//mn")) == 24


def test_only_a_formula_too_wide_for_paper_is_given_a_smaller_size():
    row = " + ".join(f"x_{n}" for n in range(8))
    tall = rf"\begin{{aligned}}{f'a &= {row} @' * 9}\end{{aligned}}".replace("@", "\\\\")
    assert "<mtable" in to_html(f"$${tall}$$") and "--fit" not in to_html(f"$${tall}$$")
    assert "--fit:0." in to_html(f"$${' + '.join([row] * 6)}$$")
