"""Each check is tried on the chapter's own stub and solution, and on a plausible mistake."""

import ast
import random
import re

import numpy as np
import pytest
import torch

from course.checks import solutions
from course.checks.solutions import define, solution_code
from course.exercises import verdict
from tooling import chapters

# For each exercise: an edit that spoils its solution, and what the check should then say.
MISTAKES = {
    "negative": ("255 - pixels", "-pixels", "should swap"),
    "to_grey": (".round()", "", "Round before"),
    "double_exposure": (".astype(np.float32)", "", "wrapped around"),
    "central_square": ("(width - side) // 2", "0", "both ends"),
    "halve": ("grey.astype(np.float32)", "grey", "wrap around"),
    "stretch": ("darkest == brightest", "False", "flat picture"),
    "output_size": ("2 * padding", "padding", "both ends"),
    "shift_kernel": ("[1, 0, 0]", "[0, 0, 1]", "moves the picture left"),
    "convolve_colour": ("kernel[channel]", "kernel[0]", "its own table"),
    "centre_each": ("(1, 2, 3)", "(0, 2, 3)", "of its own"),
    "numerical_gradient": ("/ 0.002", "/ 0.001", "doubled"),
    "recover_edit": ("optimizer.zero_grad()", "pass", "Clear the gradient"),
    "OnlyClasses": ("self.wanted.index(label)", "label", "positions in `wanted`"),
    "streaming_mean": ("len(pictures)", "1", "Weight by batch size"),
    "split_positions": (", generator=generator", "", "same seed"),
    "stable_log_softmax": (" - logits.amax(dim=1, keepdim=True)", "", "largest logit"),
    "negative_log_likelihood": ("return -", "return ", "sign"),
    "softmax_at": ("/ temperature", "* temperature", "Divide the logits"),
    "count_mlp": (" + outputs for", " for", "bias"),
    "accuracy_of": ("model.eval()", "pass", "model.eval()"),
    "stop_early": (">= patience", "> patience", "never sees"),
    "flattened_size": ("//= 2", "/= 2", "rounds down"),
    "confusion_matrix": ("[label, prediction]", "[prediction, label]", "swapped"),
    "answer_when_sure": (".softmax(dim=1)", "", "not logits"),
    "choose_threshold": ("range(20)", "range(1)", "Keep repeating"),
    "centre_of_mass": ("rows, columns =", "columns, rows =", "row first"),
    "reading_order": ("sorted(line)", "line", "left to right"),
    "count_convolution": (" + 1", "", "bias"),
    "drop_out": (" / (1 - rate)", "", "Scale up"),
    "normalise_like_batch_norm": ("(0, 2, 3)", "(1, 2, 3)", "Each channel"),
    "precision_by_class": ("dim=0", "dim=1", "columns"),
    "Residual": ("features + ", "", "branch alone"),
    "make_shortcut": (", ceil_mode=True", "", "match the branch"),
    "start_as_identity": ("branch[-1]", "branch[-2]", "no gradient"),
    "mix_up": ("roll(1,", "roll(-1,", "the one before"),
    "clip_together": ("max(norm, limit)", "norm", "short gradient alone"),
    "warm_cosine": ("(total - warm_up)", "total", "steps that are left"),
    "seeds_needed": ("np.ceil", "round", "Round up"),
    "overall_speed_up": ("1 / (", "(", "the new time"),
    "cost_in_epochs": (" ** 2", "", "quarter of the area"),
    "even_out": ("left @ right", "right", "Keep both"),
    "count_leaked": (
        "groups[is_test], groups[~is_test]",
        "groups[~is_test], groups[is_test]",
        "training",
    ),
    "normalised_weight": (".flatten(1).norm(dim=1)", ".norm()", "its own norm"),
    "bootstrap_interval": ("axis=1", "axis=0", "own mean"),
    "freeze": ("module.eval()", "", "batch norm"),
    "two_rates": ('if not name.startswith("fc.")', "", "exactly one"),
    "most_similar": (" / features.norm(dim=1, keepdim=True)", "", "long rows"),
    "occlusion_map": ("inputs.clone()", "inputs", "Work on a copy"),
    "calibration_error": ("abs(", "(", "cancelled"),
    "strangeness": ("dim=1", "dim=0", "each new photo"),
}


def find_exercises(script):
    """Yield (name, the chapter's imports and functions, stub, solution)."""
    cells, shared = chapters.read_script(script).cells, []
    for cell, following in zip(cells, cells[1:], strict=False):
        if "exercise" in chapters.tags(cell):
            assert "<summary>Hint</summary>" in following.source
            solution = re.search(r"(?s)<summary>Solution.*?```python\n(.*?)```", following.source)
            stub, name = re.fullmatch(r"(?s)(.*)check\((\w+)\)", cell.source).groups()
            yield name, "\n".join(shared), stub, solution[1]
        elif cell.cell_type == "code":
            for node in ast.parse(cell.source).body:
                plain_function = isinstance(node, ast.FunctionDef) and not node.args.defaults
                if plain_function or isinstance(node, ast.Import | ast.ImportFrom):
                    shared.append(ast.unparse(node))


EXERCISES = {script.stem: list(find_exercises(script)) for script in chapters.find_chapters()}
NAMES = [exercise[0] for some in EXERCISES.values() for exercise in some]


@pytest.mark.parametrize("chapter", [name for name in EXERCISES if name[0].isdigit()])
def test_a_chapter_has_at_least_three(chapter):
    assert len(EXERCISES[chapter]) >= 3


@pytest.mark.parametrize(
    "exercise", [one for some in EXERCISES.values() for one in some], ids=lambda one: one[0]
)
def test_the_check_tells_stub_solution_and_mistake_apart(exercise):
    name, shared, stub, solution = exercise

    def judge(code, seed=0):
        namespace = {}
        exec(f"{shared}\n{code}", namespace)
        return verdict(namespace[name], seed)

    right, wrong, advice = MISTAKES[name]
    assert judge(stub) == f"Not started: write {name}, then run this cell again."
    assert solution_code(name).strip() == solution.strip()
    for seed in (0, 1):  # another version of PyTorch may draw other inputs
        assert judge(solution, seed).startswith("Correct")
    on_mistake = judge(solution.replace(right, wrong))
    assert on_mistake.startswith("Not yet") and advice in on_mistake


def test_slips_are_explained_and_never_raised():
    def negative(pixels):
        pass

    def to_grey(pixels):
        return pixels[9]

    def halve():
        return 0

    def count_mlp(sizes):
        return "15"

    def centre_each(batch):
        return batch.to_sparse().cumsum(0)  # PyTorch raises NotImplementedError

    assert "`return` missing" in verdict(negative)
    assert "IndexError" in verdict(to_grey)
    assert "takes 0 positional arguments" in verdict(halve)
    assert "it is a str" in verdict(count_mlp)
    assert "raised NotImplementedError" in verdict(centre_each)
    assert "Keep the name" in verdict(lambda pixels: pixels)
    assert "no brackets" in verdict(3)


def test_an_error_is_shown_with_the_learners_own_line():
    def even_out(matrix):
        turned = torch.nn.functional.normalize(matrix, dim=5)
        return turned

    line = "turned = torch.nn.functional.normalize(matrix, dim=5)"
    assert f"\nThe line was:\n    {line}\nThe input was:" in verdict(even_out)


def test_a_small_loader_can_be_pasted_too():
    def streaming_mean(loader):
        return loader.mean()

    loader = eval(verdict(streaming_mean).split("loader = ")[1], vars(torch.utils.data) | globals())
    assert [len(labels) for _, labels in loader] == [4, 1]


def test_the_input_shown_is_small_and_can_be_pasted_to_see_the_failure():
    def negative(pixels):
        return pixels.max() - pixels

    said, shown = verdict(negative).split("\nThe input was:\n    pixels = ")
    picture = eval(shown, {"np": np})
    assert picture.dtype == np.uint8 and picture.size == 1
    assert f"is [[0]], but should be {(255 - picture).tolist()}" in said


def test_a_large_input_is_summed_up_with_the_first_place_that_differs():
    def negative(pixels):
        return pixels * 0 if pixels.shape == (16, 16) else 255 - pixels

    assert verdict(negative).splitlines() == [
        "Not yet: at [0, 0], the result is 0, but should be 255. "
        "Black (0) and white (255) should swap.",
        "The input was:",
        "    pixels = an array of uint8, with shape (16, 16)",
    ]


@pytest.mark.parametrize("name", ["drop_out", "accuracy_of", "make_shortcut", "streaming_mean"])
def test_a_check_neither_reads_nor_moves_the_learners_random_state(name):
    def states():
        legacy = np.random.get_state(legacy=True)  # noqa: NPY002
        return random.getstate(), legacy[1].tolist(), legacy[2], torch.get_rng_state().tolist()

    right, wrong, _ = MISTAKES[name]
    reseeding = "\n    torch.manual_seed(5), np.random.seed(5), __import__('random').seed(5)\n"
    code = solution_code(name).replace(right, wrong)
    said = set()
    for seed in (1, 2):
        torch.manual_seed(seed)
        before = states()
        said.add(verdict(define(name, code)))
        verdict(define(name, code.replace("\n", reseeding, 1)))
        assert states() == before
    assert len(said) == 1


def test_a_check_works_with_autograd_off_and_leaves_it_so():
    with torch.no_grad():
        assert verdict(define("Residual", solution_code("Residual"))).startswith("Correct")
        assert not torch.is_grad_enabled()


def test_with_no_solution_in_the_chapter_a_check_needs_the_packed_ones(monkeypatch, tmp_path):
    answer, packed = define("negative", solution_code("negative")), solutions.pack_solutions()
    monkeypatch.setattr(solutions, "BOOK", tmp_path)
    monkeypatch.setattr(solutions, "PACKED", tmp_path / "packed")
    solution_code.cache_clear()
    assert verdict(answer).startswith("Not checked: negative is compared with its chapter's")
    solutions.PACKED.write_bytes(packed)
    assert verdict(answer).startswith("Correct") and b"255 - pixels" not in packed
