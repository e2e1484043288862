import csv
import io
import json

import pytest

from symgrad.checking import Answer, Finding, Hint, Proofreading, read_text
from symgrad.expr import Prose
from symgrad.output import Gradebook, Mark, Report
from symgrad.output.results.marking import marked_lines

TEXT = """<script>Since</script> <u>since</u> $b = 0$, and with $x$:
$$a = a
  + b$$
$$c = d$$
$$e = f$$ $$e = e$$
Words."""


def finding(status, line, message="", source="s"):
    return Finding(status, line, source, message=Prose("{}", message))


ASSUMED = finding("no claim", 1, "an assumption", "b = 0")
HOLDS = finding("holds", 2)
FOUND = Proofreading(
    (HOLDS, finding("doubtful", 4, "if c <is> $d"), finding("wrong", 5, "no"), finding("holds", 5)),
    (Answer("Problem 1", 2, "a", True), Answer("Problem 2", 5, "e", None)),
    passed_over=(ASSUMED,),
    hints=(Hint("c = …", 2),),
    assumptions=(ASSUMED,),
)


def report(found=FOUND):
    return Report(found, document=read_text(TEXT, "md"))


def test_what_matters_comes_first():
    assert report().text(200).split("\n\n") == [
        "✗ Wrong, first at line 5. Relations: 2 hold, 1 wrong, 1 doubtful.",
        "Final answers: 1 not checked (Problem 2); 1 right (Problem 1).",
        "✗ line 5: no.",
        "    s",
        "! line 4: doubtful: if c <is> $d.",
        "! Rests on what it assumes: b = 0 (line 1).",
        "To check more, declare: c = … (2 lines).",
        "Passed over, as no claim: an assumption (1).",
    ]


def test_many_findings_make_a_short_report():
    unchecked = [finding("not checked", n, f"cause {n % 20}") for n in range(1, 101)]
    doubts = [finding("doubtful", n, "a guess") for n in range(1, 31)]
    text = report(Proofreading((*unchecked, *doubts))).text()
    assert text.count("\n") < 30
    assert "lines 1, 21, 41, 61, 81: not checked: cause 1." in text
    assert "for other causes: lines 6, 7, 8, 9, 10 and 70 more." in text


def test_each_line_with_maths_has_a_status():
    [lines] = marked_lines(FOUND, read_text(TEXT, "md"))
    statuses = ["doubtful", "holds", "holds", "doubtful", "wrong", ""]
    assert [line.status for line in lines] == statuses


def test_a_row_is_not_ticked_for_its_neighbour():
    document = read_text("$$a = b \\\\\n c = d \\\\\n + e \\\\\n f = g$$")
    [lines] = marked_lines(Proofreading((HOLDS,)), document)
    assert [line.status for line in lines] == ["no claim", "holds", "holds", "no claim"]


def test_the_writer_s_text_stays_text(tmp_path):
    page = report().html()
    assert "&lt;script&gt;Since" in page and "c &lt;is&gt; $d" in page
    assert "<script>" not in page and "<u>" not in page
    assert "   5 ✗ $$e = f$$" in report().save(tmp_path / "a.md").read_text()


def test_data_has_every_status():
    data = json.loads(json.dumps(report().to_dict()))
    assert [each["status"] for each in data["findings"]] == ["holds", "doubtful", "wrong", "holds"]
    assert data["assumptions"][0]["source"] == data["passed_over"][0]["source"] == "b = 0"
    assert data["hints"] == [{"declaration": "c = …", "lines": 2}]
    assert [answer["right"] for answer in data["answers"]] == [True, None]


RIGHT = Answer("Problem 1", 2, "a", True)


@pytest.mark.parametrize(
    ("found", "doubts"),
    [
        (Proofreading((HOLDS,), (RIGHT,)), []),
        (Proofreading((HOLDS, finding("doubtful", 4)), (RIGHT,)), ["1 of 2 relations in doubt"]),
        (Proofreading((HOLDS,), (RIGHT,), assumptions=(ASSUMED,)), ["it assumes b = 0"]),
        (Proofreading((HOLDS,), FOUND.answers), ["final answer not checked (Problem 2)"]),
        (Proofreading((HOLDS,)), ["no final answer was found"]),
    ],
)
def test_what_sends_a_file_to_a_person(found, doubts):
    assert Mark("a.md", report(found)).doubts == doubts


def test_a_pile_adds_up_its_hints_and_keeps_headings_inert():
    found = Proofreading((HOLDS,), (Answer("=1+1", 2, "a", True),), hints=(Hint("r = …", 3),))
    book = Gradebook(
        [Mark(name, report(each)) for name, each in zip("abc", [FOUND, found, FOUND], strict=True)]
    )
    assert book.hints == [Hint("c = …", 4), Hint("r = …", 3)]
    answers = [row["final_answers"] for row in csv.DictReader(io.StringIO(book.csv()))]
    assert answers[:2] == ["Problem 1: right; Problem 2: not checked", "'=1+1: right"]
