"""Who speaks, and what only looks like a speaker."""

from itertools import product

import pytest

from gallery.parse import parse


def debate(text, problem=None):
    return parse(f"<mutipersonaDebate> {text} </mutipersonaDebate><answer>1", problem=problem)


def outline(trace):
    return [
        (block.part, block.speaker or block.caption, trace.text[slice(*block.body)])
        for block in trace.blocks
    ]


@pytest.mark.parametrize(
    "names",
    [
        ("Expert 1", "Expert 2"),
        ("Persona A", "Persona B"),
        ("Panelist #1", "Panelist #2"),
        ("Expert One", "Expert Two"),
        ("Expert1", "Expert2"),
        ("Math Expert 1", "Math Expert 2"),
        ("Person 1", "Person 2"),
        ("Mathematician I", "Mathematician II"),
        ("P1", "P2"),
        ("A", "B"),
        ("Dr. Ada Byron", "Prof. J. Müller"),
        ("Alice", "Bob"),
        ("Moderator", "Number Theorist"),
        ("The Skeptic", "Devil's advocate"),
        ("Geometry expert", "Expert in Probability"),
        ("Logician", "Expert in number theory"),
        ("expert 1", "persona_2"),
        ("Panel of Experts", "Experts 1 and 2"),
        ("Experte 1", "Experte 2"),
        ("Эксперт 1", "Эксперт 2"),
        ("专家1", "专家2"),
        ("专家甲", "数学专家"),
    ],
    ids=lambda names: names[0],
)
def test_names_in_any_style(names):
    speakers = [*names, names[0]]
    styles = ["{}: ", "**{}:** ", "**{}**: ", "{} (algebra): ", "[{}]: "]
    for style, gap in product(styles, ["\n", "\r\n\r\n", " "]):
        trace = debate(gap.join(style.format(name) + "It is so." for name in speakers))
        assert outline(trace)[:-1] == [("reasoning", name, "It is so.") for name in speakers]


@pytest.mark.parametrize(
    ("written", "label"),
    [
        ("Persona B (the skeptic): ", "Persona B (the skeptic)"),
        ("**Persona B (Dr. Who):** ", "Persona B (Dr. Who)"),
        ("Persona B - Algebraist: ", "Persona B - Algebraist"),
        ("Persona B, the Skeptic: ", "Persona B, the Skeptic"),
        ("**Persona B: Algebra**\n", "Persona B: Algebra"),
        ("### Persona B (skeptic)\n", "Persona B (skeptic)"),
        ("### Persona B:\n", "Persona B"),
        ("**Persona B**\n", "Persona B"),
        ("[Persona B]\n", "Persona B"),
        ("Persona B：", "Persona B"),
    ],
)
def test_the_label_keeps_the_role_and_the_speaker_does_not(written, label):
    trace = debate(f"Persona A: Yes.\n{written}No.")
    turn = trace.blocks[1]
    assert (turn.speaker, trace.text[slice(*turn.label)]) == ("Persona B", label)
    assert trace.text[slice(*turn.body)] == "No."


def test_a_role_outside_the_emphasis_starts_the_turn():
    trace = debate("**Expert 1** (algebra): Yes.")
    assert trace.text[slice(*trace.blocks[0].label)] == "Expert 1"
    assert outline(trace)[0] == ("reasoning", "Expert 1", "(algebra): Yes.")


@pytest.mark.parametrize("first", ["Expert 1", "Skeptic", "Alice"])
@pytest.mark.parametrize(
    "text",
    [
        "Step 1: Add them.\nCase 2: It is odd.\nNote: It slips.",
        "Final Answer: Four.\nConclusion: Four.\nVerification: Done.",
        "**Key insight:** Parity.\n### Solving the Equation\nSo.",
        "- Expert 3: Said so.\n1. **Expert 4**: Too.\n  10. Expert 5: Also.",
        "| Expert 3: Yes | No |",
        "I agree with Expert 3: It is even. Thanks Expert 3: Good. Right, Expert 3: Yes.",
        "Ask the expert: Is it? Expert 2 said: It is. User input: None.",
        "Divisors: The divisors are few.\n**Prime Powers**\nNone.",
        "```yaml\nUser: Ada\nExpert 3: Yes\n```",
        "Print `ok. Expert 3: Yes` there.",
        "Linda: $27.47\nTeacher: 5 apples\nDr. Lee: $40\nTotal students: Forty.",
        "Maria: She has five.",
        "So \\text{Expert 3: none} at 10:30, in ratio A:B.",
        "Triangle ABC: It is acute.\nLHS: It is even.",
        "步骤1：先求和。答案：四。",
    ],
)
def test_what_is_not_a_speaker(first, text):
    trace = debate(f"{first}: Go on.\n{text}\nVerifier: Fine.", problem="Maria has apples.")
    assert trace.speakers == [first, "Verifier"]


@pytest.mark.parametrize("end", ["\\(x = 4\\)", "x = 4", "four apples", "it is B.", 'it is "so."'])
def test_a_turn_may_follow_one_that_has_no_full_stop(end):
    assert debate(f"Expert 1: So {end} Expert 2: Yes.").speakers == ["Expert 1", "Expert 2"]


def test_chinese_turns_need_no_spaces():
    assert debate("专家1：先求和。专家2：我同意专家1：是四。").speakers == ["专家1", "专家2"]


def test_spellings_of_one_name_are_one_speaker():
    assert debate("Expert 1: Yes. EXPERT 1: No. Expert1: Yes.").speakers == ["Expert 1"] * 3


def test_a_label_with_nothing_after_it_is_a_turn():
    assert outline(parse("<mutipersonaDebate>Expert 1: Expert 2:")) == [
        ("reasoning", "Expert 1", ""),
        ("reasoning", "Expert 2", ""),
    ]


def test_a_guest_who_keeps_speaking_joins_numbered_experts():
    text = "Expert 1: Go.\nAda: I think so.\nExpert 1: Why?\nAda: I checked."
    assert debate(text).speakers == ["Expert 1", "Ada", "Expert 1", "Ada"]


@pytest.mark.parametrize(
    "text",
    [
        "Alice: I am a knight.\nBob: She lies.\nAlice: No.",
        "Player 1: Takes two.\nPlayer 2: Takes one.",
        "Okay, they say:\nTeacher: Who did it?\nStudent: Not me.\nSo the student lies.",
        "Expert 1: One voice alone is a monologue.",
        "Participants: Ann, Bob\nAnn: 5 points\nBob: 7 points",
        "Okay, let me recall the chat.\nUser: Hello.\nAssistant: Hi.\nSo I greet them.",
    ],
)
def test_a_monologue_has_no_speakers(text):
    problem = "Teacher: Who did it? Student: Not me."
    assert outline(parse(text, problem=problem)) == [("response", None, text)]
    assert outline(parse(f"<think>{text}</think>", problem=problem)) == [("reasoning", None, text)]


def test_a_debate_inside_think_tags():
    trace = parse("<think>Solver: It is 4.\nCritic: Agreed.</think>Four.")
    assert (trace.speakers, trace.response, trace.well_formed) == (
        ["Solver", "Critic"],
        "Four.",
        None,
    )


def test_a_debate_that_declares_its_participants():
    cast = (
        "Participants: AI Assistant (you); Janet; Egg farmer\n\n"
        "Profiles:\nJanet: The owner.\n\nStart collaboration!"
    )
    trace = parse(
        f"{cast}\n\nJanet: 3 are mine.\nEgg Farmer: Count.\nDucks: Nine.\n"
        'AI Assistant (you): Six.\n\nFinish collaboration!\n\n>> FINAL ANSWER:\n"""\n6\n"""',
        problem="Janet has eggs.",
    )
    assert outline(trace) == [
        ("reasoning", None, cast),
        ("reasoning", "Janet", "3 are mine."),
        ("reasoning", "Egg farmer", "Count.\nDucks: Nine."),
        ("reasoning", "AI Assistant", "Six."),
        ("reasoning", None, "Finish collaboration!"),
        ("response", None, '>> FINAL ANSWER:\n"""\n6\n"""'),
    ]


def test_an_untagged_debate_with_no_final_line_answers_in_its_last_turn():
    text = "Expert 1: Is it \\boxed{3}?\nExpert 2: No, \\boxed{4}."
    assert (parse(text).speakers, parse(text).answer) == (["Expert 1", "Expert 2"], "4")
    assert parse(text, cut_off=True).answer is None


def test_turns_marked_by_tags():
    trace = parse(
        "<think><cast_of_characters><persona>Role: solver</persona><persona>Role: critic</persona>"
        "</cast_of_characters>\n<conversation><think>Who starts?</think><think1>Try 3.<think1>\n"
        "<think2>Is a <b> or 3<4?</think2><persona1>Then 4.</persona1><critic>Yes.</critic>"
        "</conversation><group_solution>4</group_solution></think><answer>4</answer>"
    )
    assert outline(trace) == [
        ("reasoning", "Persona 1", "Role: solver"),
        ("reasoning", "Persona 2", "Role: critic"),
        ("reasoning", None, "Who starts?"),
        ("reasoning", "Persona 1", "Try 3."),
        ("reasoning", "Persona 2", "Is a <b> or 3<4?"),
        ("reasoning", "Persona 1", "Then 4."),
        ("reasoning", "Persona 2", "Yes."),
        ("reasoning", "Group solution", "4"),
        ("response", None, "4"),
    ]
    assert trace.speakers == ["Persona 1", "Persona 2"] * 2


@pytest.mark.parametrize("turns", ["Ada: Try 3.\nBen: No.", "<Ada>Try 3.</Ada>\n<Ben>No.</Ben>"])
def test_named_turns_inside_a_conversation_tag(turns):
    cast = "<cast_of_characters>Two friends.</cast_of_characters>"
    trace = parse(f"<think>{cast}<conversation>\n{turns}\n</conversation></think>4")
    assert trace.speakers == ["Ada", "Ben"]
