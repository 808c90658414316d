"""Each row is an answer and an expected answer, with the problem where that matters."""

import pytest

from gallery.grade import answer_key, compare, short_expected


def rows(table):
    return [line.split(" § ") for line in table.strip().split("\n")]


CORRECT = r"""
47 § 047
0 § 000
-0 § 0
+5 § 5
−3 § -3
18.00 § 18
1,200 § 1200
10\,000 § 10{,}000
1 000 000 § 1000000
900000000 § 900,\!000,\!000
11,\! 111,\! 111,\! 100 § 11111111100
three § 3
Twenty-one § 21
12th § 12
12^{\text{th}} § 12
１２ § 12
.5 § \frac12
3/4 § \frac 34
\frac{6}{8} § 0.75
\frac9{19} § 9/19
-\frac{1}{3} § \frac{-1}{3}
\frac{270}7\text{ degrees} § 270/7
1 1/4 § 1\frac{1}{4}
1¼ § 1.25
-2\frac12 § -2.5
137 \frac{1}{2} § \frac{275}{2}
0.3333333 § 1/3
0.171 § 37/216 ≈ 0.171.
\frac{37}{216} \approx 0.17 § 37/216
6.02 \times 10^{23} § 6.02e23
3×10⁻⁴ § 0.0003
2^{10} § 1024
2**10 § 1024
5! § 120
\binom{5}{2} § 10
((14+7)-4) § 17 § Numbers: N1=4, N2=14, N3=7. Use each number once.
35\% § 0.35
35 § 35\%
35 percent § 35%
\$18.90 § 18.9
-$5 § -5
$\$5$ § 5
18 US dollars § 18
26 US-Dollar § 26
50 cents § $0.50
$1.5 million § 1500000
7 dozen § 7
$1.5 million § $1,500,000
3万 § 30000
5\text{ cm}^2 § 5
15\mbox{ cm}^2 § 15 square centimeters
5.4 \text{ cents} § 5.4
5\,\mathrm{m} § 5
60 km/h § 60
90 minutes § 1.5 hours
17 颗好的橙子 § 17
45^{\circ} § 45 degrees
\text{(C)} § C
\textbf{(C)}\ 12 § C
\textbf{(C) }12 § 12
C. Paris § (C)
c § C
Option D § D
B because (A) fails § B
E § \text{(E)}
Therefore, the correct choice is (B) § B
2√3 § \sqrt{12}
sqrt(2)/2 § \frac{1}{\sqrt2}
11\sqrt2 § 11 \sqrt{2}
3\pi/4 § \frac{3\pi}{4}
2 pi § 2\pi
2\sqrt3 + 2 § 2 \left(\sqrt{3} + 1\right)
12\pi \text{ inches per second} § 12\pi
\log_2 8 § 3
\ln 4 § 2\ln 2
-5i + 6 § 6 - 5i
(1+i)^2 § 2i
1 \pm \sqrt{19} § 1+\sqrt{19}, 1-\sqrt{19}
-2, 1+\sqrt5, 1-\sqrt5 § \{1\pm\sqrt{5},-2\}
x = 1 \text{ or } x = -2 § -2, 1
\boxed{9} and \boxed{4} § 4 and 9
$x = \boxed{9}$ and $x = \boxed{4}$ § 4, 9
3, 5, and 7 § 3,5,7
(3, π/2) § \left( 3, \frac{\pi}{2} \right)
(1,200) § (1, 200)
x = 1, y = 2 § (1,2)
(x, y) = (1, 2) § (1,2)
(-\infty, 0] § x \le 0
2 < x ≤ 5 § (2,5]
[-2, 7] § x \in [-2,7]
(3,\infty) \cup (-\infty,2) § (-\infty, 2) \cup (3, \infty)
x < 2 or x > 3 § (-\infty, 2) \cup (3, \infty)
\varnothing § \emptyset
\infty § infinity
\begin{bmatrix} 1 & 0.5 \\ 3 & 4 \end{bmatrix} § \begin{pmatrix} 1 & 1/2 \\ 3 & 4 \end{pmatrix}
(-7, 16, 5) § \begin{pmatrix} -7 \\ 16 \\ 5 \end{pmatrix}
52 § 52_8
4210₅ § 4210_{5}
4:30 PM § \text{4:30 p.m.}
16:30 § 4:30 pm
3:4 § \frac34
6 : 8 § 3:4
-q + p § p - q
(x+1)^2 § x^2+2x+1
x² + 3x § x^2+3x
2k+2 § 2(k+1)
\frac{\cos x}{\sin x} § \cot x
y = 3 + 2x § y = 2x + 3
-5x + 7y - 11z - 4 = 0 § 5x - 7y + 11z + 4 = 0
f(x) = 2x § 2x
x = 5 § 5
5 § x=5
\theta = 90° § 90^\circ
AB = 12 § 12
8/18 = 4/9 § \frac49
East § \text{east}
\text{Evelyn} § Evelyn
TRUE § true
Yes, it is. § yes
an ellipse § \text{ellipse}
The capital of Australia is **Canberra**. § Canberra
So she ends up facing east. § east
The number of primes between 10 and 40 that are not 11 is 7. § 7
Sarah has $36 now. § $36.
Therefore, the value of p(0) + p(4) is 24. § 24
So 56 Drinkets are equivalent to 6 Trinkets. § 6 § How many Trinkets are 56 Drinkets?
It takes **8 days** to climb 10 meters. § 8
Thus, the area is 20000/π square meters. § \frac{20000}{\pi}
So the total is 2 × 120 × 120 = 28,800. § 28800
Since 5 are left, she needs 7 more. § 7
Die Tafel wird 24-mal pro Tag gewischt. § 24
这间学校有 36 位老师。 § 36
57,00 US-Dollar § 57 § Wie viel kostet das?
70.000 US-Dollar § 70000 § Wie viel kostet das?
Sie zahlt 1.234,50 € für das Rad. § 1234.5
8,000 § 8000 § Wie viele sind es?
"""

INCORRECT = r"""
318 § 18
1, 2, 3 § 3, 2, 1 § List them in decreasing order.
3/6/2020 § 1/2/2020
0 § 18
-5 § 5
four § 3
3.5 § 3
13.19 § 13.18
0.36 § 1/3
1e-9 § 2e-9
6287000 § 6290000
\frac{3}{16} § \frac38
1\frac19 § 1\frac{1}{10}
2\sqrt{59} § 2\sqrt{113}
7 § 7\pi
6 + 5i § 6 - 5i
(10+4)*(5+6) § 70
20\% § 25\%
$570 § 880
12 years § 13
4 hours § 3 hours
B § C
(A) 12 § (C) 15
(2, 1) § (1,2)
(1, 2, 3) § (1,2)
[2,5) § (2,5)
x > 3 § [3, \infty)
\{-2, 2\} § \{1\pm\sqrt{5},-2\}
1, 2 § 1, 2, 3
\begin{pmatrix} 1 & 3 \\ 2 & 4 \end{pmatrix} § \begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}
53_8 § 52_8
4:30 am § 4:30 pm
4:3 § 3:4
She arrives at 4:30 PM. § 4:30 am
q - p § p - q
x^2 + 1 § (x+1)^2
y = 2x + 4 § y = 2x + 3
\infty § 5
west § east
No § Yes
Ian § Navin § Who earns most: Navin, Luka or Ian?
20 § N = 4 (the word "four" has four letters).
1/2 § 13/27 ≈ 0.481, not 1/2.
So she has 12 apples. § 13
Marcy's pension after 30 years will be $75,000. § 25000 § She works for 30 years.
75.000 US-Dollar § 25000 § Wie viel kostet das?
"""

UNGRADED = r"""
0.\overline{3} § 1/3
5 (not 6) § 6
(2,5) § [2,5]
3 or 4 § 3
3 § 3 or 4
\pm 3 § 3
not 5 § 5
It isn't 5. § 5
at least 5 § 5
5 or more § 5
between 5 and 9 § 5
She has less than 5 apples. § 5
5 squared § 5
2 thirds § 2
She has negative 5 dollars. § 5
It is the square root of 5. § 5
5 million § 5
two hundred § 2
3-4 days § 3
3-4 days § 4
3 to 4 § 4
Ann is 3 and Bo is 4. § 4
If she is right, the total is 4. § 4
Ann has 3 and Bo has 4. § 4
2 hours 30 minutes § 2.5
2 hours and 30 minutes § 150
0.33 § 1/3
3.14 § \pi
33.33 § 33
1/3 § 0.33
0.35 § 35\%
30 § 0.5 hours
$0.59 § 59
3 minutes § 3 hours
3 apples § 3 oranges
\pi/2 § 90^\circ
1/2x § \frac{1}{2x}
\log 100 § 2
8.000 § 8000
1,5 § 1.5
42 § 52_8
1:15 § 2:30
7^{7^{7^{7}}} § 343
1000000! § 5
1e999999999 § 5
1/0 § 5
x § 5
|x| § x
4 § 4t
x^2 - 1 § (x-1)(x+1) § Factor x^2 - 1.
(20-3) § 17 § Numbers: N1=4, N2=14, N3=7
(A) and (C) § A
A, C § A
B or C § B
A lot of them. § A
I don't know § I
12 § C
C § 12
car § automobile
Sydney is larger than Canberra. § Canberra
It is not Canberra. § Canberra
liar § Neither — the statement is paradoxical under both classifications.
2500 § ~2000
2500 § about 2000
6 § 7 (or any of 6 and 8)
7 § Any of 6, 7, 8.
545 kg § ~150 m³ × 1.225 kg/m³ ≈ 180 kg as one reasonable answer.
5 § 2 apples and 3 pears
1, 2, 3, \ldots § 1, 2, 3
He makes a loss of $10. § -10
90°F § 90°C
5 miles east § 5 miles west
The product is 2xy. § 2
0.33333333333333337 § 1/3
\sin 30^\circ § 1/2
(0,1] \cup [1,2) \cup (3,4) § (0,2) \cup (3,4)
y = 3 § x = 3
3 out of 8 § 3/8
一共有一百二十个，比昨天多3个。 § 120
A) 5 B) 6 § A
(a) 5 (b) 8 § (a) 5 (b) 7
"""


@pytest.mark.parametrize(
    ("row", "result"),
    [
        pytest.param(row, result, id=" vs ".join(row[:2]))
        for table, result in ((CORRECT, True), (INCORRECT, False), (UNGRADED, None))
        for row in rows(table)
    ],
)
def test_check(row, result):
    answer, expected, problem = [*row, ""][:3]
    assert compare(answer, expected, problem) is result


def test_integers_of_any_size_are_exact():
    huge = "9" * 50_000
    assert compare(huge, huge, "") is True
    assert compare(huge + "8", huge + "9", "") is False


def test_keys_group_the_same_value_and_nothing_else():
    groups = rows(r"""
0.5 § \frac12 § 1/2 § \dfrac{2}{4} § ½
18 § $18 § 18.00 § x = 18 § 18 dollars § She makes $18 a day. § eighteen
18 cents
3 hours § 3 hrs
3 minutes
50\% § 50 percent
2
\sqrt{2}/2 § \frac{1}{\sqrt2}
0.707
(1, 2) § \left(1,2\right)
(2, 1)
\{1, 2\} § \{2, 1\}
C § (C) § \text{(C)}
east § \text{East}
x + 1 § 1 + x
not 18
18014398509481985
18014398509481984
""")
    keys = [{answer_key(answer) for answer in group} for group in groups]
    assert [group for group, found in zip(groups, keys, strict=True) if len(found) > 1] == []
    assert len(set.union(*keys)) == len(groups)


@pytest.mark.parametrize(
    ("expected", "short"),
    [
        ("Each has 300.\n#### 1,200\n", "1,200"),
        (r"So $x = \boxed{\frac{1}{2}}.$", r"\frac{1}{2}"),
        ("37/216 ≈ 0.171.", "37/216 ≈ 0.171."),
        ("#### Solution\nAdd them.", "#### Solution\nAdd them."),
        (r"\boxed{", r"\boxed{"),
    ],
)
def test_short_expected(expected, short):
    assert short_expected(expected) == short
