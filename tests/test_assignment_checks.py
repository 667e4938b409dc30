"""The assignments' checks refuse plausible mistakes, and accept right answers in other styles."""

from copy import deepcopy
from functools import cache
from unittest.mock import patch

import matplotlib.pyplot as plt
import pytest
import torch
from assignment_answers.right import OTHER_STYLES
from assignment_answers.wrong import MISTAKES
from torch import nn
from torch.nn import functional

from tooling import chapters
from tooling.teaching import sources, submissions

pytestmark = pytest.mark.usefixtures("practice")


@cache
def solved(number):
    """The solution's cells, and the names that it defines with no check or experiment run."""
    cells = chapters.code_cells(sources.read_source(*sources.find_assignments([number])))
    names = {"__name__": "notebook"}
    for cell in cells:
        left_out = cell.metadata.nbgrader.grade or "claims" in chapters.tags(cell)
        if not (left_out or submissions.NOT_RUN.match(cell.source)):
            exec(cell.source, names)
    return cells, names


def answer_and_check(number, name):
    cells, _ = solved(number)
    place = [cell.metadata.nbgrader.grade_id for cell in cells].index(name)
    answer = next(cell for cell in cells[place::-1] if cell.metadata.nbgrader.solution)
    return answer.source, cells[place].source


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("number", "name", "right", "wrong"),
    [(*place, *change) for place, changes in MISTAKES.items() for change in changes],
)
def test_a_plausible_mistake_fails(number, name, right, wrong):
    (answer, check), (_, names) = answer_and_check(number, name), solved(number)
    assert right in answer
    with patch.dict(names):
        exec(answer.replace(right, wrong), names)
        with pytest.raises((AssertionError, ValueError, RuntimeError)):
            exec(check, names)


@pytest.mark.parametrize(("number", "name"), OTHER_STYLES)
def test_a_right_answer_in_another_style_passes(number, name):
    (_, check), (_, names) = answer_and_check(number, name), solved(number)
    with patch.dict(names):
        exec(OTHER_STYLES[number, name], names)
        exec(check, names)


class Costly(nn.Module):
    def __init__(self, work):
        super().__init__()
        self.work, self.head = work, nn.Linear(3, 10)

    def forward(self, pictures):
        self.work(pictures)
        return self.head(pictures.mean(dim=(2, 3)))


@pytest.mark.parametrize(
    "work",
    [
        lambda pictures: functional.conv2d(pictures, torch.ones(64, 3, 3, 3)),
        lambda pictures: functional.conv_transpose2d(pictures, torch.ones(3, 64, 3, 3)),
        lambda pictures: pictures.flatten(1) @ torch.ones(3072, 400),
        lambda pictures: torch.einsum("ncij,ijk->nck", pictures, torch.ones(32, 32, 400)),
        lambda pictures: functional.scaled_dot_product_attention(*[pictures.view(1, 1, -1, 3)] * 3),
        nn.Sequential(nn.Flatten(), nn.LSTM(3072, 100)),
    ],
)
def test_the_budget_holds_however_the_work_is_written(work):
    with pytest.raises(AssertionError, match="multiplications, of 1,000,000|cannot be priced"):
        solved("4")[1]["trial"](lambda: Costly(deepcopy(work)))


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg")
@pytest.mark.parametrize("number", [chapters.label(one) for one in sources.find_assignments()])
def test_the_solution_runs_from_top_to_bottom_with_its_experiments(number, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    names = {"__name__": "notebook"}
    for cell in solved(number)[0]:
        if "setup" not in chapters.tags(cell):
            exec(cell.source, names)
    plt.close("all")
