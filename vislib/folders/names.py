"""What the name of a folder, or a cell of a table, says about a class or a split."""

import re
import unicodedata

SPLIT_WORDS = {
    "train": "train(?:ing)?",
    "validation": "val(?:id(?:ation|ate)?)?|dev(?:elopment)?",
    "test": "test(?:ing)?|holdout|heldout|eval(?:uation)?",
}
FILLERS = r"(?:data|sets?|images?|imgs?|photos?|pictures?|pics|split|folder|dir|files)*"
NO_LABELS = (
    r"(?:un|not|no|to|tobe)(?:label|sort|classif|categori|tag|annotat|predict)[a-z]*"
    r"|unknown|pred(?:ict(?:ions?)?)?|inference|inbox|todo|do(?:not|nt)(?:train|use)[a-z]*"
)


def tidy(name: str) -> str:
    # macOS may spell é as e and an accent, where other systems use one character.
    return " ".join(unicodedata.normalize("NFC", name).split())


def class_key(name: str) -> str:
    """The same for `Heavy rain` and `heavy_rain `. But `A` and `a` are classes of handwriting."""
    name = tidy(name.replace("_", " ")) or name
    return name.casefold() if len(name) > 1 else name


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def split_in(name: str) -> tuple[str, str] | None:
    """The split that a name mentions, and the rest of the name: ("test", "seg") for `seg_test`."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_a-zA-Z]+", name)
    for split, pattern in SPLIT_WORDS.items():
        if re.fullmatch(rf"{FILLERS}(?:{pattern}){FILLERS}", _letters(name)):
            return split, ""
        for index, word in enumerate(words):
            if re.fullmatch(rf"(?:{pattern}){FILLERS}", word.lower()):
                rest = [one.lower() for one in words[:index] + words[index + 1 :]]
                return split, " ".join(one for one in rest if not re.fullmatch(FILLERS, one))
    return None


def name_splits(names: list[str]) -> dict[str, str]:
    """Those that differ from one training name only in their split, as `seg_train`, `seg_test`.

    So `train station` and `test track` are no pair, and `do_not_train` goes with nothing.
    """
    found = {name: parts for name in names if (parts := split_in(name))}
    families = [
        {name: split for name, (split, rest) in found.items() if rest == shared}
        for split, shared in found.values()
        if split == "train"
    ]
    best = max(families, key=len, default={})
    return best if len(best) > 1 else {}


def says_unlabelled(name: str) -> bool:
    return bool(re.fullmatch(rf"{FILLERS}(?:{NO_LABELS}){FILLERS}\d*", _letters(name)))
