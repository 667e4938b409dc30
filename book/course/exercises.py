"""`check(answer)` tries a learner's function and says what it finds, without stopping the chapter.

The check for an exercise `f` is the function `check_f` in one of the modules of `course.checks`.
"""

import importlib
import linecache
import pkgutil
import traceback
import warnings
from collections.abc import Callable

import torch

from course import checks
from course.checks.comparing import Mistake
from course.checks.solutions import MissingSolution
from course.checks.trials import Trial
from vislib.devices import seeded


def find_check(name: str) -> Callable[[Trial], None] | None:
    for module in pkgutil.iter_modules(checks.__path__):
        if module.name.startswith("chapter_"):
            chapter = importlib.import_module(f"course.checks.{module.name}")
            if hasattr(chapter, f"check_{name}"):
                return getattr(chapter, f"check_{name}")
    return None


def failing_line(error: Exception, answer: Callable) -> str:
    """The last of the learner's own lines to run, since the traceback is not shown."""
    lines = [
        linecache.getline(frame.f_code.co_filename, number).strip()
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == answer.__module__
    ]
    return f"\nThe line was:\n    {lines[-1]}" if lines and lines[-1] else ""


def explain(error: Exception, trial: Trial) -> str:
    # PyTorch raises this kind of error too, but always with a message.
    if isinstance(error, NotImplementedError) and not error.args:
        place = traceback.extract_tb(error.__traceback__)[-1].name
        if place in (trial.name, "__init__"):
            return f"Not started: write {trial.name}, then run this cell again."
        return f"Not yet: {place} still has its `raise` line."
    problem = f"trying {trial.name} raised {type(error).__name__}: {error}"
    if isinstance(error, Mistake):
        problem = str(error)
    elif isinstance(error, NotImplementedError) and isinstance(trial.answer, type):
        problem += "\nIs the name of each method spelt as the exercise gave it?"
    else:
        problem += failing_line(error, trial.answer)
    return f"Not yet: {problem}{trial.latest_input()}"


def verdict(answer: Callable, seed: int = 0) -> str:
    name = getattr(answer, "__name__", None)
    if name is None:
        return "Pass check the function itself, with no brackets after its name."
    checker = find_check(name)
    if checker is None:
        return f"No exercise is called {name}. Keep the name that the exercise gave it."
    trial = Trial(answer)
    # An answer that calls `torch.manual_seed` reseeds the GPU too, so that is put back as well.
    device = torch.device("cuda" if torch.cuda.is_initialized() else "cpu")
    with seeded(seed, device), torch.enable_grad(), warnings.catch_warnings(action="ignore"):
        try:
            checker(trial)
        except MissingSolution as missing:
            return f"Not checked: {missing}"
        except Exception as error:
            return explain(error, trial)
    return f"Correct: {name} passes every check."


def check(answer: Callable) -> None:
    print(verdict(answer))
