"""Where the answer to a problem ends. In each text, ✂ stands where the model runs on."""

import random

import pytest

from gallery.assess.landmarks import find_landmarks
from gallery.curation.judge import question_of
from gallery.grade import Grader
from gallery.model.samples import Recorded, Sample
from gallery.parse import parse

TOOLS = "A. saw\nB. hammer\nC. ruler\nD. brush"
PETS = "A. cat\nB. dog\nC. carp\nD. hen"
NAIL = f"Which tool drives a nail?\n{TOOLS}"
HEADER = "Below is a question with one right choice. Reply with A, B, C or D."
SHOTS = (
    f"{HEADER}\nQuestion: Which pet swims?\n{PETS}\nAnswer:\nC\n{HEADER}\nQuestion: {NAIL}\nAnswer:"
)
QA = "Q: Who keeps the lighthouse?\nA: Ada Lund\n\nQ: Who painted the mural?\nA:"
BUNS = "A tray has 4 rows of 6 buns. How many buns is that?"
WORKED = f"Question: What is 2 + 9?\nAnswer: 2 + 9 = 11.\n\nQuestion: {BUNS}\nAnswer:"
CHINESE = "哪种工具用来钉钉子？\nA. 锯子\nB. 锤子\nC. 尺子\nD. 刷子\n答案："
OPEN, CLOSE = "<mutipersonaDebate>", "</mutipersonaDebate>"
DEBATE = f"{OPEN}Expert 1: 4 * 6 = 24.{CLOSE}<answer>24</answer>"
NEXT_DEBATE = f"{OPEN}Expert 1: It is 63.{CLOSE}<answer>63</answer>"
GRIDS = "Input: 1 2\nOutput: 3\n\nInput: 4 4\nOutput: 8\n\nInput: 9 7\nOutput:"

RUNS_ON = [
    (f"{NAIL}\nAnswer:", f" B\n✂Which pet barks?\n{PETS}\nAnswer:\nD\nWhich", "B"),
    (f"{NAIL}\nAnswer:", f"B\n\n✂The pet that lays eggs is the\n{PETS}\nAnswer: D", "B"),
    (f"{NAIL}\nAnswer:", f"B. hammer\n✂A farm has pets.\nWhich barks?\n{PETS}\nAnswer: A", "B"),
    (f"{NAIL}\nAnswer:", f"B\nIt is heavy.\n\n✂Which pet barks?\n{PETS}\nAnswer: A", "B"),
    (f"{NAIL}\nAnswer:", f"B\n✂Which pet barks?\n{PETS}", "B"),
    (f"{NAIL}\nAnswer:", f"B\n✂2. Which pet barks?\n{PETS}\nAnswer: A", "B"),
    (f"{NAIL}\nAnswer:", f"B\n✂Which one is wrong for a nail?\n{PETS}\nAnswer: A", "B"),
    (f"{NAIL}\nAnswer:", f"B\n✂{NAIL}\nAnswer: A\n{NAIL}\nAnswer: A", "B"),
    (NAIL, f"The answer is B.\n\n✂Which pet barks?\n{PETS}\nThe answer is D.", "B"),
    (SHOTS, f"B\n✂{HEADER}\nQuestion: Which pet barks?\n{PETS}\nAnswer:\nA", "B"),
    (SHOTS, f"B\n✂Question: Which pet swims?\n{PETS}\nAnswer:\nC", "B"),
    (SHOTS, f"B\n✂{HEADER[:40]}", "B"),
    (SHOTS, "B\nA hammer strikes, but a saw does not.\n✂Question 2: Which pet?\nAnswer: C", "B"),
    (SHOTS, "B ✂Question: Which pet?\nAnswer: C", "B"),
    (NAIL, f"B. hammer\n✂The pet that barks\n{PETS}\nAnswer: C", "B"),
    (f"{NAIL}\nAnswer:", "B\n✂Which pet barks?\nA. cat B. dog C. hen\nAnswer: C", "B"),
    (BUNS, "The answer is 24. ✂[INST] What is 7 * 9? [/INST] The answer is 63.", "24"),
    (f"Q: {NAIL}\nA:", f" B\n✂Q: Which pet barks?\n{PETS}\nA: D", "B"),
    (CHINESE, "B\n✂哪种动物会游泳____\nA. 猫\nB. 狗\nC. 鱼\nD. 鸡\n答案：C", "B"),
    (CHINESE, "B\n\n✂下列说法错误的是：\nA．甲\nB．乙\nC．丙\nD．丁\n答案：C", "B"),
    (QA, " Ines Varga\n\n✂Q: Who painted the bridge?\nA: Bo Ek", "Ines Varga"),
    (QA, " Ines Varga\n\n✂Q: Who keeps the lighthouse?\nA: Ada Lund", "Ines Varga"),
    ("Who painted it?\nAnswer:", " Ines Varga\n✂Who built the mill?\nAnswer: Bo", "Ines Varga"),
    (WORKED, " There are 4 * 6 = 24 buns.\n\n✂Question: What is 7 * 9?\nAnswer: 63", "24"),
    (WORKED, " 4 * 6 = 24\n#### 24\n✂Question: Ann has 3 cats.\nAnswer: 3\n#### 3", "24"),
    ("Frage: Was ist 4 mal 6?\nAntwort:", " 24\n\n✂Frage: Was ist 7 mal 9?\nAntwort: 63", "24"),
    ("Вопрос: Сколько будет 4 * 6?\nОтвет:", " 24\n✂Вопрос: А 7 * 9?\nОтвет: 63", "24"),
    ("Soru: 4 kere 6 kaç?\nCevap:", " 24\n✂Soru: 7 kere 9 kaç?\nCevap: 63", "24"),
    ("質問：4×6は？\n答え：", "24\n✂質問：7×9は？\n答え：63", "24"),
    ("سؤال: كم 4 * 6؟\nجواب:", " 24\n✂سؤال: كم 7 * 9؟\nجواب: 63", "24"),
    ("प्रश्न: 4 * 6?\nउत्तर:", " 24\n✂प्रश्न: 7 * 9 जोड़ो\nउत्तर: 63", "24"),
    ("【题目】4乘6\n【答案】", "24\n✂【题目】7乘9\n【答案】63", "24"),
    ("### Instruction:\nTimes 4 by 6.\n\n### Response:", "24\n\n✂### Instruction:\nAdd 1.", "24"),
    ("Review: Dull.\nMood: negative\nReview: Fine!\nMood:", " positive\n✂Review: Bad.", "positive"),
    (GRIDS, " 16\n\n✂Input: 5 5\nOutput: 10", "16"),
    ("2 + 3 = 5\n8 - 4 = 4\n7 + 6 =", " 13\n✂9 + 1 = 10\n2 + 2 = 4", "13"),
    ("7 + 6 =", " 13\n✂9 + 1 = 10\n2 + 2 = 4", "13"),
    ("cat -> chat\ndog ->", " chien\n✂bird -> oiseau", "chien"),
    ("France: Paris\nItaly:", " Rome\n✂Spain: Madrid", "Rome"),
    ("The half of 8 is 4.\nThe half of 6 is", " 3.\n✂The half of 2 is 1.", "3"),
    (None, "The answer is 5.\n\n✂Question: What is 3 + 4?\nThe answer is 7.", "5"),
    (BUNS, "The answer is 24.\n\n✂**Question:** What is 7 * 9?\nThe answer is 63.", "24"),
    (BUNS, "\\boxed{24}\n\n✂Problem 2: Find the square of 13.\nSolution: \\boxed{169}", "24"),
    (BUNS, "答案是24。\n\n✂问题：有90页，读了35页，还剩多少页？\n答案是55。", "24"),
    (BUNS, "It is \\boxed{24}.✂Human: Square 13.\n\nAssistant: \\boxed{169}", "24"),
    (BUNS, "It is \\boxed{24}.\n✂user\nAre you sure?\nassistant\nSorry, \\boxed{25}.", "24"),
    (BUNS, "It is \\boxed{24}.✂<|endoftext|>The square is \\boxed{169}.", "24"),
    (BUNS, "It is 24.✂</s>The square is \\boxed{169}.", "24"),
    *(
        (BUNS, f"The answer is 24.✂{token} The answer is 9.", "24")
        for token in ("<|begin_of_text|>", "<bos>", "<s>", "[EOS]", "<end_of_utterance>")
    ),
    (BUNS, "The answer is 24.\n✂<user>What is 7 * 9?</user>\nThe answer is 63.", "24"),
    (f"{NAIL}\nAnswer:", "Ｂ\n✂哪种动物会游泳？\nA．猫 B．狗 C．鱼\n答案：C", "B"),
    (BUNS, "24✂<|im_end|>\n<|im_start|>user\nMore<|im_end|>\n<|im_start|>assistant\n9", "24"),
    (BUNS, "24✂<|eot_id|><|start_header_id|>assistant<|end_header_id|>The answer is 9.", "24"),
    (BUNS, f"{DEBATE} ✂User: What is 7 * 9? Assistant: {NEXT_DEBATE}", "24"),
    (BUNS, f"{DEBATE}\n\n✂Question: What is 7 * 9?\n{NEXT_DEBATE}", "24"),
    (BUNS, f"24\n\n✂Question: What is 7 * 9?\n{NEXT_DEBATE}", "24"),
    (BUNS, "<think>Six fours.</think>24\n\n✂Question: What is 7 * 9?\n<think>Seven", "24"),
    (BUNS, f"Question: {BUNS}\nAnswer: 24\n\n✂Question: What is 7 * 9?\nAnswer: 63", "24"),
    (
        BUNS,
        "Expert 1: I get 24 in all.\nExpert 2: I agree with you.\nFinal answer: 24\n\n"
        "✂Question: What is 7 * 9?\nExpert 1: I get 63 in all.\nFinal answer: 63",
        "24",
    ),
]

STAYS = [
    (BUNS, f"Question: {BUNS}\nAnswer: 24", "24"),
    (BUNS, "We have 4 rows of 6.\nQuestion: how many buns is that?\nThe answer is 24.", "24"),
    (BUNS, "Let's see.\n\n**Problem:** Count the buns on a tray.\n\nThe answer is 24.", "24"),
    (WORKED, f"I will take 2 steps.\nQuestion: {BUNS}\nAnswer: 24", "24"),
    (WORKED, "4 * 6 = 24, which is 2 dozen.\nAnswer: 24", "24"),
    (WORKED, f"{WORKED} The answer is 24.", "24"),
    (SHOTS, f"Question: {NAIL}\nAnswer: B", "B"),
    (SHOTS, f"Sure.\n{NAIL}\nAnswer: B", "B"),
    (SHOTS, f"{HEADER}\nQuestion: {NAIL}\nAnswer: B", "B"),
    (SHOTS, "B\nExplanation: a hammer strikes.\nAnswer: B", "B"),
    (f"{NAIL}\nAnswer:", f"B\n\nThe options were:\n{TOOLS}\nAnswer: B", "B"),
    (f"{NAIL}\nAnswer:", "B\nWhy not the others?\nA. saw: cuts\nC. ruler: no\nAnswer: B", "B"),
    (f"{NAIL}\nAnswer:", "A\nWait, is a saw right? No.\nAnswer: B", "B"),
    (f"{NAIL}\nAnswer:", "I will think about it first.\nWhat does a nail need?\nAnswer: B", "B"),
    (
        NAIL,
        "The answer is B.\n\nWhy do the rest fail?\nA. It cuts.\nB. It fits.\nC. It is flat.",
        "B",
    ),
    (GRIDS, "The examples:\nInput: 1 2\nOutput: 3\nInput: 4 4\nOutput: 8\nAnswer: 16", "16"),
    ("Ann saves $3 twice daily. And weekly?", "3*2 = 6\nSeven days is 7.\n6*7 = 42\n#### 42", "42"),
    (BUNS, "It has 4 rows.\nWhat operation do we need?\nMultiplication.\nThe answer is 24.", "24"),
    (BUNS, "First, count the rows. There are 4. Compute the product. It is 24.", "24"),
    (BUNS, "P: (1, 2)\nQ: (3, 9)\nThe answer is 24.", "24"),
    (BUNS, "Let me think. There are 4 rows.\nAssistant: The answer is 24.", "24"),
    (BUNS, "Follow up: How many rows?\nIntermediate answer: 4\nSo the final answer is: 24", "24"),
    (BUNS, "Step 1: How many in 2 rows? 12.\nStep 2: And in 4? Twice that.\nAnswer: 24", "24"),
    (BUNS, "The answer is 24.\nCheck: is 24 / 3 = 8? Yes.", "24"),
    (BUNS, "The answer is 20.\nProblem: that is wrong, a row is missing.\nFinal answer: 24", None),
    (BUNS, "<think>The answer is 20.\nQuestion: is 7 * 9 of use?\nNo.</think>24", "24"),
    (BUNS, "The answer is 20.\nUser: said 3 or 8 rows?\nNo.</think>24", "24"),
    (BUNS, "Expert 1: The answer is 20.\nExpert 2: Is 7 * 9 so?\nFinal answer: 24", "24"),
    (BUNS, f"{OPEN}User: The answer is 20.\nAssistant: Why 7?\nUser: No.{CLOSE}<answer>24", "24"),
    (BUNS, "It is \\boxed{24}.\n```\nUser: 7\nQuestion: 9?\n```", "24"),
    (BUNS, "It is \\boxed{24}, and `<|im_end|>` ends a turn.", "24"),
    (BUNS, "It is <s>20</s> \\boxed{24}.", "24"),
    (BUNS, "It is \\boxed{24}.<|im_end|>\n<|endoftext|><|endoftext|>", "24"),
    (BUNS, f"<|im_start|>user\n{BUNS}<|im_end|>\n<|im_start|>assistant\n\\boxed{{24}}", "24"),
    (
        BUNS,
        "<|channel|>analysis<|message|>Add.<|end|><|start|>assistant<|channel|>final<|message|>24",
        "24",
    ),
    ("Solve 2x = 6.\nx =", " 6/2\nx = 3", "3"),
    ("7 + 6 =", " 7 + 3 + 3\n= 10 + 3\nThe answer is 13.", "13"),
    ("Note: be brief.\nWhat is 4 * 6?\nAnswer:", " 24\nNote: that is two dozen.", "24"),
]


def graded(problem, text, expected, cut_off=False):
    trace = parse(text, problem=problem, cut_off=cut_off)
    sample = Sample("a", 0, text, None, (), Recorded(cut_off=cut_off), problem, expected)
    return trace, Grader("builtin", False).grade(sample, trace).outcome


@pytest.mark.parametrize("cut_off", [False, True])
@pytest.mark.parametrize(("problem", "marked", "expected"), RUNS_ON, ids=range(len(RUNS_ON)))
def test_only_what_comes_before_is_graded(problem, marked, expected, cut_off):
    text = marked.replace("✂", "")
    trace, outcome = graded(problem, text, expected, cut_off)
    assert (trace.run_on, outcome) == (marked.index("✂"), "correct")
    assert trace.truncated or not cut_off
    stated = find_landmarks(Sample("a", 0, text, problem=problem), trace, outcome).stated
    assert all(one.value.end <= trace.run_on for one in stated)


@pytest.mark.parametrize(("problem", "text", "expected"), STAYS, ids=range(len(STAYS)))
def test_what_only_looks_like_running_on(problem, text, expected):
    trace, outcome = graded(problem, text, expected or "20")
    assert trace.run_on is None
    assert (outcome == "correct") == bool(expected)


@pytest.mark.parametrize(
    "text",
    [
        f"{OPEN}Expert 1: It is 20.\n\nQuestion: What is 3 * 8?\n{DEBATE}",
        "Question: What is 3 * 8?\nAnswer: 24",
        "I do not know.<|endoftext|>The answer is 24.",
        "The answer is 20.\n\nA crate has 3 jars. How many in 8 crates?\nThe final answer is 24.",
        "There are 20 buns.\n\nA crate has 3 jars. How many in 8 crates?\nThere are 24 jars.",
        "Hay 20.\n\nPregunta: ¿Cuánto es 3 por 8?\nRespuesta: 24",
        "\\boxed{20}\n\nFind 3 times 8. The final answer is \\boxed{24}",
        "20\nTriple eight.\nThe answer is 24.",
    ],
)
def test_an_invented_question_never_earns_a_badge(text):
    assert graded(BUNS, text, "24")[1] != "correct"


@pytest.mark.parametrize(
    ("problem", "text", "expected"),
    [
        (BUNS, "Thus each row has 6.\nQuestion: what do 4 rows hold?\nThe answer is 24.", "24"),
        (BUNS, "Q1: How many in a row?\nAnswer: 6\nQ2: And in all?\nAnswer: 24", "24"),
        (
            "What is 2+3?",
            "2+3 = 5.\n\nFind the area of a square with side 4.\n\nThe area is 16.",
            "5",
        ),
        ("What is 2+3?", "Five.\nTom has 20 figs and eats 4. The answer is 16.", "16"),
        (BUNS, "4 * 6 = 24.\n\nA tray has 3 rows of 7 buns. How many buns is that?\n21", "21"),
        ("4乘6等于多少？", "等于24。\n\n求边长为3和7的长方形面积。\n长方形面积是21。", "21"),
        (BUNS, "Cela fait 24.\n\nCalculez le produit de 3 et 7.\nLe produit est 21.", "21"),
        (BUNS, "24 buns.\n\nSara reads 3 pages on 7 days. How many?\n<answer>21</answer>", "24"),
        ("4乘6等于多少？", "等于24。\n\n小明有3袋苹果，每袋7个，共有几个？\n共有21个。", "21"),
        (BUNS, "24. A crate has 3 jars. How many jars are in 9 crates? The answer is 27.", "24"),
        (BUNS, "#### 24Sara has 9 pens and loses 2. How many are left?\n#### 7", "24"),
        (BUNS, "There are 24.A train goes 60 km in 2 hours. Find its speed. It is 30.", "24"),
        (NAIL, "A\nB\nC\nD", "A"),
        (
            BUNS,
            "The tray holds 4 * 6 = 24.\n\nLet $P = (10,2)$ be one focus of a hyperbola whose\n"
            "other focus lies at the origin.\nFind its centre's first coordinate.\nIt is 5.",
            "24",
        ),
        (GRIDS, "I see 2 examples.\nInput: 1 2\nOutput: 3\nAnswer: 16", "16"),
        (f"{NAIL}\nAnswer:", f"A hammer does.\nWhich pet barks?\n{PETS}\nAnswer: C", "B"),
        (f"{NAIL}\nAnswer:", f"B Which pet barks?\n{PETS}\nAnswer: C", "B"),
    ],
)
def test_where_it_is_unclear_nothing_is_marked_or_graded(problem, text, expected):
    trace, outcome = graded(problem, text, expected)
    assert (trace.run_on, outcome) == (None, "ungraded")


def test_a_seeded_exam_is_graded_by_first_letters_wherever_it_is_cut():
    draw = random.Random(19)
    words = [
        "tin",
        "oak",
        "zinc",
        "wool",
        "salt",
        "reed",
        "clay",
        "moss",
        "fern",
        "lime",
        "flax",
        "sand",
    ]

    def item(label):
        stem = " ".join(draw.sample(words, 5)).capitalize() + draw.choice(["?", " is", " ____."])
        listed = "\n".join(f"{letter}. {draw.choice(words)}" for letter in "ABCD")
        return f"{label}{stem}\n{listed}\nAnswer:" + draw.choice(" \n")

    for _ in range(300):
        label, gap = draw.choice(["", "Question: ", "Frage: "]), draw.choice(["\n", "\n\n"])
        given, key = draw.choice("ABCD"), draw.choice("ABCD")
        shots = [item(label) + draw.choice("ABCD") + gap for _ in range(12)]
        prompt = "".join(shots[: draw.choice([0, 5])]) + item(label)
        text = given + gap + "".join(shots[5:])[: draw.randint(0, 300)]
        outcome = graded(prompt, text, key, cut_off=draw.random() < 0.5)[1]
        assert outcome == ("correct" if given == key else "incorrect"), (prompt, text)


@pytest.mark.parametrize(
    "fragment", ["Q: 1?\n", "A. x\nAnswer: A\n", "<|im_end|>", "\n<think>", ". "]
)
def test_a_loop_of_signs_ends(fragment):
    loop = fragment * (100_000 // len(fragment))
    assert parse(loop, problem=SHOTS).text == parse(loop, problem=loop[5:]).text


def test_a_judge_reads_every_answer_block_but_nothing_that_runs_on():
    text = "<answer>Lyon</answer><answer>Paris</answer>\nUser: And Italy? Assistant: Rome"
    question = question_of(Sample("a", 0, text, expected="Paris"), parse(text))
    assert "Paris" in question.response and "Rome" not in question.response
