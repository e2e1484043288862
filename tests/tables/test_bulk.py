"""The fast way to read a large file agrees with the general one, or yields to it."""

import io
import random

from symgrad.errors import DataError
from symgrad.tables import bulk, layout, open_table, text

ODD_CELLS = [
    *("", " ", "NA", "#N/A", "inf", "nan", "1e999", "True", "-999", "1.020", "1,020", "7,", "7."),
    *("2.5", "2,5", '"2,5"', '"1,020"', '"3"', '"open', 'shut"', '"a"b', "5%", "1_0", "007", " 4 "),
    *("9" * 25, "Total", "#1", "3 # why", "1\u00a0000", "１", "0x1", "\x0c", '""', "1e", "\ufeff1"),
]
ODD_LINES = ["", " ", "# 1{0}2{0}3", "#1{0}2{0}3", "{0}{0}", "1{0}2", "1{0}2{0}3{0}4", "Source"]
ODD_LINES += ["1{0}2{0}3{0}", "% 1{0}2{0}3", "Mean{0}1{0}2", "---{0}---{0}---", '""']


def random_text(draw):
    separator = draw.choice([",", ";", "\t", " ", "|"])
    mark = "." if separator == "," else draw.choice(".,")
    makers = [
        lambda: str(draw.randrange(1000)),
        lambda: repr(draw.gauss(0, 1) * 10 ** draw.randint(-30, 30)).replace(".", mark),
        lambda: f"{draw.uniform(1, 9):.3f}",
        lambda: f"{draw.uniform(0, 9):.1f}".replace(".", mark),
        lambda: draw.choice(["p", "q", '"r s"']),
    ]
    chosen = [draw.choice(makers), draw.choice(makers[:4]), draw.choice(makers)]
    rows = [[make() for make in chosen] for _ in range(14)]
    for _ in range(draw.choice([0, 1, 1, 2])):
        draw.choice(rows)[draw.randrange(3)] = draw.choice(ODD_CELLS)
    lines = [separator.join(row) for row in [list("xyz"), *rows]]
    if draw.random() < 0.4:
        lines.insert(draw.randint(1, len(lines)), draw.choice(ODD_LINES).format(separator))
    return draw.choice(["\n", "\r\n"]).join(lines) + draw.choice(["", "\n", "\n\n"])


def outcome(content, decimal):
    """All that a caller can see of each column."""
    seen = []
    try:
        table = open_table(io.BytesIO(content.encode()), list("xyz"), decimal=decimal)
        kinds = {position: table.kind(position) for position in range(len(table.headers))}
    except DataError as error:
        return str(error)
    for position in kinds:
        try:
            found = table.columns([position], True, kinds=kinds)
            rows = list(found.places.labels)
            seen.append((found.arrays[0].tolist(), rows, found.formats, found.notes))
        except DataError as error:
            seen.append(str(error))
    return seen


def test_any_file_is_read_the_same_at_any_size(monkeypatch, seed=0, trials=400):
    taken = []

    def watched(*arguments):
        taken.append(bulk.read_in_bulk(*arguments))
        return taken[-1]

    monkeypatch.setattr(text, "read_in_bulk", watched)
    monkeypatch.setattr(text, "HEAD_ROWS", 5 - layout.SAMPLE_ROWS)  # so oddities lie past the head
    draw = random.Random(seed)
    for _ in range(trials):
        content, decimal = random_text(draw), draw.choice([None] * 6 + [".", ","])
        monkeypatch.setattr(bulk, "LARGE", 10**9)
        small = outcome(content, decimal)
        monkeypatch.setattr(bulk, "LARGE", 0)
        assert outcome(content, decimal) == small, content
    assert sum(body is not None for body in taken) > trials / 3
