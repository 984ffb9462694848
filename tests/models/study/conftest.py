import json

import openpyxl
import pytest

from models.study import make_sheets

ITEMS = 8


@pytest.fixture
def outputs(tmp_path):
    """Two systems in one file. Each text says which wrote it, so that tests can rate by rule."""
    rows = [
        {
            "task_input": f"Why is number {n} small?",
            "task_output": "It is below ten.",
            "hypothesis": f"poor text {n}" + " and so on" * n,
            "prediction": f"Good text {n} is under ten.",
            "reference": f"The text says {n} is under ten.",
        }
        for n in range(ITEMS)
    ]
    path = tmp_path / "secret-outputs.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def make(outputs, tmp_path):
    def make(name="study", **options):
        systems = [f"Zebra={outputs}", f"Walrus={outputs}:hypothesis"]
        return make_sheets(systems, tmp_path / name, **options)

    return make


@pytest.fixture
def fill():
    def fill(path, choose):
        """`choose` gets a row by column, and gives cells by column. Returns the rows, filled."""
        book = openpyxl.load_workbook(path)
        header, *lines = book["Ratings"].iter_rows()
        rows = []
        for line in lines:
            cells = {title.value: cell for title, cell in zip(header, line, strict=True)}
            for title, value in choose({title: c.value for title, c in cells.items()}).items():
                cells[title].value = value
            rows.append({title: cell.value for title, cell in cells.items()})
        book.save(path)
        return rows

    return fill
