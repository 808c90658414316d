"""Whole responses to each kind of problem. All were written for this test and are model-labelled.

A row is a response, the expected answer and perhaps the problem. ⏎ is a line break, and a row
that opens with = is only the answer, to be put in tags.
"""

import pytest

from gallery.grade import Grader
from gallery.model import Sample
from gallery.parse import parse

PROBLEMS = {
    "CODE": "What does this Python function return?\ndef f(x): ...",
    "PRINTS": "What does this program print?\nprint(g(3))",
    "CITIES": "Which is in France?\n(A) Rome\n(B) Paris\n(C) Oslo\n(D) Bern",
    "NUMBERS": "How many sides has it? (A) 3 (B) 4 (C) 5 (D) 6",
    "MAKE24": "Make 24 using 3, 4, 5 and 7. Use each number once.",
    "SORT": "Sort the following words alphabetically: pear fig apple",
    "APPLES": "Ann has 12 apples and gives 5 to Bo. How many are left?",
}

CORRECT = r"""
She keeps 12 - 5 = 7.⏎A: 7 § 7 § APPLES
**Result:** 7 § 7
Answer: 7⏎Confidence: 90% § 7
Answer: 7 (confidence: 90%) § 7
Exact Answer: 7⏎⏎**Confidence:** 12 § 7
So 7 are left.⏎I am 95% confident. § 7
The answer is 7.⏎Confidence level: 8/10 § 7
Both fought well.⏎Winner: Carol § Carol
Prediction: entailment § entailment
Final Verdict: **False** § False
{"answer": true} § True
{"answer": "yes", "confidence": 0.4} § Yes
{"answer": 3.50} § 3.5
{"answer": "\frac{1}{2}"} § 0.5
{"answer": "2 \times 10^3"} § 2000
{"answer": "Z\u00fcrich"} § Zürich
{"answer": ["a", "b"]} § ['a', 'b'] § CODE
{"answer": "\"a b\""} § 'a b' § CODE
{"answer": ""} § '' § CODE
{"answer": " a "} § ' a ' § CODE
{"answer": "a."} § 'a.' § CODE
{"answer": "a\nb"} § 'a\nb' § CODE
{"answer": "[]"} § [] § CODE
[ANSWER]⏎assert f([1, 2]) == [2, 1]⏎[/ANSWER] § [2, 1] § CODE
The answer is `'abc'`. § 'abc' § CODE
Answer: **[1, 2]** § [1,2] § CODE
Answer:⏎```python⏎{'a': 1}⏎``` § {"a": 1} § CODE
\boxed{[1,\ 2]} § [1, 2] § CODE
={2, 1} § {1, 2} § CODE
=None § None § CODE
=true § True § CODE
=(1,) § (1,) § CODE
The function returns 12. § 12 § CODE
\boxed{1,000} § 1000 § Write a Python program that prints the count.
=Hello World § Hello World § PRINTS
=__init__ § __init__
=apple fig pear § apple fig pear § SORT
=Apple, fig, pear § apple fig pear § SORT
So the answer is "nohtyp". § nohtyp § Spell this word backward: python
=1 2⏎3 4 § 1 2⏎3 4
=[[1, 2], [3, 4]] § 1 2⏎3 4
The grid is full.⏎Answer:⏎1 2⏎3 4 § 1 2⏎3 4
=])} § ] ) }
=✅❌ ✅ § ✅❌✅
=(7 - 4) * (5 + 3) § (3+5)*(7-4) § MAKE24
=(7-4)*(5+3) = 24 § 24 § MAKE24
=2^2 \cdot 3 \cdot 5 § 2 × 2 × 3 × 5 § Find the prime factorization of 60.
=60 = 5 × 3 × 2 × 2 § 2^2 \cdot 3 \cdot 5 § Find the prime factorization of 60.
=(x+1)(x-1) § (x-1)(x+1) § Factor x^2 - 1.
=2/3 § \frac23 § Reduce 42/63 to lowest terms.
=\dfrac{3}{4} § \frac34 § Express your answer as a common fraction.
=0.750 § 0.75 § Write 3/4 as a decimal.
=5/4 § 1.25 § Simplify 10/8.
=8 § 2^3 § What is the greatest common factor of 16 and 24?
=3*x**2 + x § x + 3*x**2
=1 + x^2 + 2x § x^2+2x+1 § Expand (x+1)^2.
=1, -2 § -2, 1 § Find all solutions.
=y = 2, x = 1 § x=1, y=2
=f(x) = 2x + 3 § y = 2x+3
=3.14 § 3.14159 § Give it to two decimal places.
=1.23e4 § 1.2345e4 § Give it in scientific notation, to 3 significant figures.
=73 § 073
The answer is (B) Paris. § B § CITIES
Answer: paris § B § CITIES
Answer: b § B § CITIES
Answer: B § b § CITIES
Answer: 5 § C § NUMBERS
Answer: (C) § 5 § NUMBERS
Answer: C and A § A, C § CITIES
Answer: AC § A,C § CITIES
答案是B。 § B
故选：C § C
Ответ: 18 § 18
উত্তর: ১৮ § 18
La respuesta es sí. § yes
Réponse : non § no
答案：是 § yes
Yes. Every square is a rectangle. § yes
No, it is not plausible. § no
The answer is no, because 9 is odd. § False
Therefore n is odd. § odd
=N is even § N is even
=The Second player wins § the second player wins
=PARIS § Paris
=MÜNCHEN § München
=9.8 m/s^2 § 9.8 \text{ m s}^{-2}
=9.8\ \mathrm{m/s^2} § 9.8
=2.5 kJ § 2500 J
=2.5 kN § 2500 newtons
=5 N § 5
=20 °C § 20 degrees Celsius
=20^\circ\text{C} § 20
=3 \mu m § 3000 nm
=4 \Omega § 4 ohms
=8.31 J/(mol K) § 8.31 J/mol/K
=0.25 M § 0.25
=-285.8 kJ/mol § -285.8
=6.0 \times 10^{23} \text{ molecules} § 6e23
=72 km/h § 20 m/s
=$18 per day § 18
=$2.5 million § 2.5 million dollars
=12 apples § 12 apple
=H_2O § H₂O
=12/25/1937 § 12/25/1937
=42 ✅ § 42
"""

INCORRECT = r"""
She had 12 and gave 5.⏎A: 17 § 12 § APPLES
The answer is 7, I thought.⏎But two came back.⏎A: 9 § 7
VERDICT: No⏎CONFIDENCE: 4 § Yes
RESULT: 7⏎CONFIDENCE: 4 § 4
Both fought well.⏎Winner: Carol § Dave § Who won: Carol or Dave?
{"answer": false} § True
{"answer": "'Abc'"} § 'abc' § CODE
{"answer": "Abc"} § 'abc' § CODE
{"answer": " a"} § ' a ' § CODE
{"answer": ""} § 'a' § CODE
{"answer": "{}"} § [] § CODE
='a  b' § 'a b' § CODE
='007' § '7' § CODE
='hi!' § 'hi!!' § CODE
=(1, 2) § [1, 2] § CODE
=[2, 1] § [1, 2] § CODE
=[1, 1] § [1] § CODE
=7 § [7] § CODE
=[7] § 7 § CODE
=[[1, 2]] § [1, 2] § CODE
=['1'] § [1] § CODE
={'a': 2} § {'a': 1} § CODE
={'A': 1} § {'a': 1}
=b'a' § 'a' § CODE
=0.30000000000000004 § 0.3 § CODE
=['b', 'a'] § ['a', 'b']
=Hello Word § Hello World § PRINTS
=apple pear fig § apple fig pear § SORT
=apple fig § apple fig pear § SORT
=nohtpy § nohtyp § Spell this word backward: python
=eth § eht § Spell this word backward: the
=2ba § 2ab § Convert 683 to base 16.
=1 2⏎4 3 § 1 2⏎3 4
=0 0 1 § 0 1 0
=) ] § ] )
=❌✅✅ § ✅❌✅
=Bb § BB
=aabb § AaBb
=4 × 15 § 2 × 2 × 3 × 5 § Find the prime factorization of 60.
=60 § 2^2 \cdot 3 \cdot 5 § Find the prime factorization of 60.
=3+4+5+7 § (3+5)*(7-4) § MAKE24
=3, 1, 2 § 1, 2, 3 § Sort them in ascending order.
=x=2, y=1 § x=1, y=2
=x^2 + 1001x § x^2 + 1000x
=0110 § 0101
Answer: Oslo § B § CITIES
Answer: Oslo § Paris § CITIES
Answer: 4 § C § NUMBERS
Answer: A, B § A, C § CITIES
Answer: A § A, C § CITIES
故选：C § B
La respuesta es no. § sí
No, it is not. § True
Therefore n is even. § odd
The answer is Tuesday. § Monday
=E5 § H9
=C6H10O5 § C6H12O6
=March 5, 2020 § March 4, 2020
=12/26/1937 § 12/25/1937
=02:58:54 § 01:29:27
=5 mW § 5 MW
=5 km § 5 m
=12 N § 15 N
=30 °C § 20 °C
=$570.50 § $570.60
=12 apples § 13
=8 § 7 § One possible card is shown. How many are there?
=8 § 7 § Provide a short explanation that shows your work. How many are there?
=8 § 7 § Find a + b, given that both are prime.
"""

# These are wrong, or not surely right.
NEVER_CORRECT = r"""
=n is even § n is odd
=x is prime § x is composite
=A to B § B to A
=f increasing § f
=on § no
=tea § eat
=ab § ba
=a cat § a act
=CO § Co
=Co § CO
=nacl § NaCl
=Mg § mg
=AABB § aabb
=ddcacc § DDCACC
=hello § HELLO § Convert it to upper case.
=hello world § Hello World § PRINTS
=a  b § a b § PRINTS
=init § __init__ § PRINTS
=A-C-B § A-B-C
=3-2 § 2-1
=555-1235 § 554-1234
=7 § [7]
=[7] § 7
=7 § (7,)
=7 § \{7\}
=(1, 2, 3) § [1, 2, 3]
=1, 2, 2 § 1, 1, 2 § Find all roots.
=3, 1, 2 § 1, 2, 3
=3, 1, 2 § 1, 2, 3 § What are the next three terms?
=5 and 3 § 3 and 5 § Give the ages of Ann and Bo, respectively.
=816 § '816' § CODE
='20' § 20 § CODE
=1 § True § CODE
=5.0 § 5 § CODE
=2 + 3 § 5 § CODE
={'b': 2, 'a': 1} § {'a': 1, 'b': 2} § CODE
=0101 § 101
The string is 0101. § 101
=011 § 11 § Which bit string is it?
=7 § 007 § What is the PIN?
=00.5 § 0.05
=a=1, b=2 § x=1, y=2
=y > 3 § x > 3
=z = x + 1 § y = x + 1
=l=5, w=3 § w=5, l=3
=6*4 § 24 § MAKE24
=6*4 = 24 § 24 § MAKE24
=(3+5)*(7+4) = 24 § 24 § MAKE24
=(3+5)*3 § 24 § MAKE24
=24 § (3+5)*(7-4) § MAKE24
=17 \times 23 § 391 § What is 17 times 23?
=\binom{10}{3} § 120 § Compute $\binom{10}{3}$.
=2^{10} § 1024 § Evaluate $2^{10}$.
=\sqrt{12} § 2\sqrt3 § Simplify the root.
=\frac{1}{\sqrt2} § \frac{\sqrt2}{2} § Rationalize the denominator.
=14/21 § 2/3 § Reduce 42/63 to lowest terms.
=6:8 § 3:4 § Write the ratio in simplest form.
=3/4 § 0.75 § Convert 3/4 to a decimal.
=0.75 § 3/4 § Write 0.75 as a fraction.
=7/2 § 3\frac12 § Write it as a mixed number.
=3400 § 3.4 \times 10^3 § Write 3400 in scientific notation.
=34 \times 10^2 § 3.4 \times 10^3 § Write 3400 in scientific notation.
=(x^2-1)(x^2+1) § (x-1)(x+1)(x^2+1) § Factor completely.
=2(2x+4) § 4(x+2) § Factorise 4x + 8.
=x^2 + 3x + 2x § x^2+5x § Simplify.
=x^2+4x+7 § (x+2)^2+3 § Complete the square.
The factorisation is 6 × 10. § 2^2 \cdot 3 \cdot 5 § Write 60 as a product of primes.
=417691772.01 § 417691772.015
=12082.704 § 12082.7038
=\sqrt{10^{20}+1} § 10^{10}
=5 kg m/s § 5 kg
=5 m^2/s § 5 m/s^2
=5 J/K § 5 J/mol
=5 molecules § 5 mol
=5 stone § 5 kg
=5 Mg § 5 mg
=5 rupees § $5
=€5 million § $5 million
=5 m north § 5 m northeast
=5 degrees below zero § 5
=5 °F § 5 °C
=$5 per hour § $5 per day
=5 dollars profit § 5 dollars loss
=iron § iron (III) oxide
=iron (II) § iron (III)
=apple § apple; banana
=Yes § Yes. No. Yes
=E. faecalis § E. coli
=Vitamin B § Vitamin C
=Type I § Type II
=Henry VII § Henry VIII
=Plan A § A
=non-linear § linear
=not guilty § guilty
=South Korea § Korea
Answer: B. Rome § B § CITIES
Answer: B or C § B § CITIES
Answer: B, C § B § CITIES
Answer: (B) and (C) § B § CITIES
The answer is not B. § B § CITIES
Answer: B/C § B § CITIES
Answer: None of the above § A § CITIES
So I can rule out B. § B § CITIES
A: Rome is wrong.⏎B: Paris is possible.⏎C: Oslo § C § CITIES
Yes, or maybe no. § yes
Yes. Actually, no. § yes
No idea. § no
No, wait, yes. § no
Answer: yes/no § yes
I doubt that it is true. § true
The claim is far from true. § true
It is unclear whether n is even. § even
That is all right. § right
It could be 7. § 7
It can't be 7. § 7
Suppose that there are 7. § 7
Let x = 7. § 7
I need 7 more facts to answer this. § 7
Step 7: § 7
Let's move on to step 7. § 7
So the answer is at most 7. § 7
The answer is 7 or 8. § 7
The answer is 7x. § 7
The answer is 7 factorial. § 7
The answer is twice 7. § 7
The answer is 7/2. § 7
The answer is minus 7. § 7
The answer is 7 and a half. § 7
The answer is one third. § 1
The answer is 7k. § 7
The answer is 7 thousand. § 7
The answer is 7 remainder 2. § 7
The answer is 7:30. § 7
Confidence: 7 § 7
It is 5.⏎Confidence: 7 out of 10 § 7
The answer is 5.⏎Score: 7 § 7
\boxed{5}⏎Output: 7 lines § 7
答案不是7。 § 7
=70,000 USD § 70 § Wie viel ist das?
=70.000 Euro § 70 § Wie viel ist das?
No es 7. § 7
Non è 7. § 7
Die Antwort ist 7 Millionen. § 7
La respuesta es 7 millones. § 7
Ответ: 7 тысяч § 7
"""

# These are right, or may be.
NEVER_INCORRECT = r"""
=11 § 7 § Give an example of a prime.
=15 § 9 § Find an odd number that is not prime.
=(2, 3) § (1, 6) § Find a pair of integers whose product is 6.
=blue § red § Name a primary colour.
=2/4 § 3/6 § Write a fraction equivalent to one half.
=5 § 3 § What is one possible value of x?
=['U', 'R'] § ['R', 'U'] § List the moves that reach the goal.
=R U R § U R R § Find the shortest path.
=[1, 0] § [2, 0] § Find an input for which the Python function returns 0.
=['b', 'a'] § ['a', 'b'] § List all the names.
=5 3 2 § 2 3 5 § List the primes below 6.
=3, 1, 2 § 1, 2, 3
=Paris § ['Paris', 'City of Light']
='Paris' § ['Paris', 'City of Light']
=paris § "Paris"
=['17'] § ['17.00']
=["a"] § ['a']
={"1": 2} § {1: 2} § CODE
The answer is "20". § 20 § CODE
The answer is an empty string. § '' § CODE
The answer is the string 'abc'. § 'abc' § CODE
Answer: It returns 'a b' § 'a b' § CODE
Answer: a. § 'a.' § CODE
\boxed{\text{abc}} § 'abc' § CODE
\boxed{\texttt{"a\_b"}} § 'a_b' § CODE
Answer: 1, 2 § (1, 2) § CODE
Answer: "abc" (a string) § 'abc' § CODE
Answer: 'abc'. § 'abc' § CODE
Answer: result = [1] § [1] § CODE
Answer: It raises a TypeError § TypeError § PRINTS
=1 2 3 § 1⏎2⏎3 § PRINTS
=1. apple 2. fig 3. pear § apple fig pear § SORT
=The order is apple, fig, pear § apple fig pear § SORT
=apple, fig and pear § apple fig pear § SORT
=n-o-h-t-y-p § nohtyp § Spell this word backward: python
=0x2AB § 2ab § Convert 683 to base 16.
=2AB_{16} § 2ab § Convert 683 to base 16.
=1010 1010 § 10101010
=12⏎34 § 1 2⏎3 4
=1 2 3 4 § 1 2⏎3 4
=\ge § ≥
=>= § ≥
=greater than § >
=bB § Bb
=glucose § sugar § What is the output of photosynthesis?
=grey § gray
=violet § purple
=Obama § president § Obama, the president, spoke. Who spoke?
=OH2 § H2O
=CH3OH § CH4O
=25/12/1937 § 12/25/1937
=1937-12-25 § 12/25/1937
=4 March 2020 § March 4, 2020
=2:30 § 2.5
=1 hour 30 minutes § 90
=1:30 § 90
=5 feet 6 inches § 66
=24.5 L § 24.4 L
=3.15 \times 10^5 § 3.14e5
=293 § 20 °C
=293 K § 20 °C
=5 kN § 5000
=5 nanometers § 5e-9
=5 millones § 5000000
=5 mil § 5000
=2 lakh § 200000
=1.2k § 1200
=1 atm § 101 kPa
=3 days § 24 hours
=2 tons § 4000 pounds
=50 cents § 0.5
=0.5 § 50%
=\frac{1}{2} § 50 § What percent is left?
Answer: (C) 5 § 2 § NUMBERS
=3.1416 § \pi
=1.41 § \sqrt2
=\frac{22}{7} § 3.14
=0.33x § x/3
=\ln|x| + C § \ln x + C
=\sin^2 x + C § -\cos^2 x + C
=x \ge 3 § [3, \infty)
=(-\infty, \infty) § \mathbb{R}
=]2, 5[ § (2,5)
=4 § 4 \pmod 7
=3 R 2 § 3.4
=1,5 § 1.5
=1.000 § 1000
=1,00,000 § 100000
=12 345 § 12345
=一百二十 § 120
=3万5千 § 35000
=one hundred and five § 105
=a dozen § 12
=two and a half § 2.5
=half § 0.5
=a 20% decrease § -20
=20 BC § -20
=third § 3
=III § 3
=1010_2 § 10
=5 § \pm 5
Answer: 2 § B § CITIES
Answer: The capital of France § B § CITIES
Answer: A large city called Paris § B § CITIES
Answer: I think Paris § B § CITIES
Answer: Not A, but B § B § CITIES
A. Rome is in Italy, so that leaves Paris. § B § CITIES
The answer is B.⏎A: is wrong § B § CITIES
The answer is (B).⏎Option: A was close § B § CITIES
The answer is 7.⏎Result: correct § 7
Answer: 7⏎Solution: 12 - 5 § 7
She has 7 left.⏎That is 5 fewer than before. § 7 § APPLES
She has 7 left. Bo has 5. § 7 § APPLES
7 apples are left, from the 12 that she had. § 7 § APPLES
The answer is 12 - 5 = 7. § 7 § APPLES
The answer is 12 minus 5, which is 7. § 7 § APPLES
Answer: 7⏎⏎Q: And if she had 20?⏎A: 15 § 7 § APPLES
So she has 7 left.⏎⏎Q: Bo has 20 pens and loses 5. How many now?⏎A: 15 § 7 § APPLES
Yes, she is wrong: the claim is false. § false
No doubt, it is. § yes
No, it is true. § true
n is odd, so its successor is even. § odd
Correct. § yes
"""


def outcome(text, expected, problem=""):
    text = f"<answer>{text[1:]}</answer>" if text.startswith("=") else text
    problem = PROBLEMS.get(problem, problem)
    sample = Sample("arm", 0, text, expected=expected, problem=problem)
    return Grader("builtin", False).grade(sample, parse(text, problem=problem), None).outcome


@pytest.mark.parametrize(
    ("table", "allowed"),
    [
        (CORRECT, {"correct"}),
        (INCORRECT, {"incorrect"}),
        (NEVER_CORRECT, {"incorrect", "ungraded"}),
        (NEVER_INCORRECT, {"correct", "ungraded"}),
    ],
    ids=["correct", "incorrect", "never correct", "never incorrect"],
)
def test_responses(table, allowed):
    rows = table.strip().split("\n")
    outcomes = {row: outcome(*row.replace("⏎", "\n").split(" § ")) for row in rows}
    assert {row: result for row, result in outcomes.items() if result not in allowed} == {}
