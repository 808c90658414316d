"""What a model writes after its answer is shown, and marked."""

from support import build, page, record, text_of

PROBLEM = "Which tool drives a nail?\nA. saw\nB. hammer\nAnswer:"
INVENTED = "Which pet barks?\nA. dog\nB. <b>cat</b>\nAnswer: A"
DEBATE = "Expert 1: I am for the hammer.\nExpert 2: So am I. The answer is B.\nQuestion: Who barks?"


def built(folder, completion):
    one = record(completion=completion, problem=PROBLEM, expected="B")
    return page(build(folder, [one]) / "p/a.html")


def test_it_is_marked_from_the_middle_of_a_paragraph_which_keeps_its_link(tmp_path):
    tree = built(tmp_path, f" B\n{INVENTED}\n\n{INVENTED}")
    assert "Correct" in text_of(tree, ".card") and "Runs on" in text_of(tree, ".card")
    assert text_of(tree, "#panel-t1").startswith("B")
    assert text_of(tree, '#panel-t1 > [data-run-on="start"]').startswith("Which pet barks?")
    assert "<b>cat</b>" in text_of(tree, "#panel-t2[data-run-on]:not([data-mark])")


def test_it_is_marked_inside_a_turn(tmp_path):
    tree = built(tmp_path, DEBATE)
    assert text_of(tree, "#panel-t2 [data-run-on]") == "Question: Who barks?"


def test_answers_that_disagree_are_explained_and_not_marked(tmp_path):
    tree = built(tmp_path, "<answer>B</answer><answer>A</answer>")
    assert "leaves in doubt" in text_of(tree, ".card")
    assert "runs on" not in text_of(tree, "body").lower()
