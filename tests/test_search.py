"""The book's search, from file://, for ordinary words and for pasted error messages."""

import random
import re

import pytest
from playwright.sync_api import expect

TRACEBACK = """Traceback (most recent call last):
  File "C:\\Users\\Zoë\\my project\\train.py", line 41, in <module>
    loss.backward()  # the graph is not needed a second time
  File "/opt/lib/python3.14/site-packages/torch/nn/modules/module.py", line 1751, in _call_impl
    return forward_call(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
"""
# Worded as on a GPU, in another version or by a reader who copied only a part.
VARIANTS = {
    "RuntimeError: Expected all tensors to be on the same device, but found at least two devices, "
    "cuda:0 and cpu!": "different-devices",
    "RuntimeError: Input type (torch.cuda.FloatTensor) and weight type (torch.FloatTensor) should "
    "be the same": "different-devices",
    "Input type (unsigned char) and bias type (float) should be the same": "bias-type",
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.": "out-of-memory",
    "RuntimeError: CUDA error: device-side assert triggered": "out-of-bounds",
    "AttributeError: 'NoneType' object has no attribute 'shape'": "no-such-file",
    "RuntimeError: expected scalar type Long but found Float": "target-dtype",
    "AttributeError: module '__main__' has no attribute 'Birds'": "worker",
    "AttributeError: Can't get attribute 'Birds' on <module '__main__' (built-in)>": "worker",
    "_pickle.PicklingError: Can't pickle <function <lambda> at 0x7f3a2c>: it's not found": "worker",
    "This run differs from the text, which says that it is so (2.9 is not above 3).": "run-differs",
    'Unexpected key(s) in state_dict: "fc.weight", "fc.bias".': "missing-key",
    "ValueError: expected 2D or 3D input (got 4D input)": "expected-4d",
    "shapes cannot be multiplied (64x400 and 256x120)": "mat1",
    '"Target 7 is out of bounds."': "out-of-bounds",
    "FileNotFoundError: [Errno 2] No such file or directory: '~/照片/a cat.jpg'": "no-such-file",
    "FileNotFoundError: Found no valid file for the classes cats, dogs.": "no-valid-file",
}
NOT_IN_THE_APPENDIX = [
    "learning rate",
    "batch norm in training",
    "how to load an image file",
    "IndexError: index 5 is out of bounds for dimension 0 with size 3",
    "AttributeError: 'list' object has no attribute 'to'",
    "AttributeError: module 'torch' has no attribute 'tensr'",
    TRACEBACK + "ZeroDivisionError: division by zero",
    "<img src=x> (*[",
    "123",
]


def search(page, words):
    """Paste into the search box, and give the results' links once the search has finished."""
    page.keyboard.press("Control+k")
    page.locator("input[name=q]:focus").fill(words)
    page.keyboard.press("Enter")
    page.wait_for_url("**/search.html?*")
    expect(page.locator(".search-summary")).not_to_be_empty()
    return page.locator("#search-results a")


def first_result(page, words):
    """As `search`, on a search page that is open already, which is far quicker."""
    best = page.evaluate(
        "words => Search._performSearch(...Search._parseQuery(words)).pop()", words
    )
    return best[0] + best[2] if best else ""


def as_a_reader_has_it(message, chance):
    message = re.sub(r"(?<![a-z])\d+", lambda _: str(chance.randrange(1, 5000)), message)
    names = ["photos", "my_net.layer", "/home/ana/data set/IMG_0042.JPG", r"C:\data\猫.png"]
    message = re.sub(
        r"""(?<!\w)(['"])(?!__)\S+?\1""", lambda _: repr(chance.choice(names)), message
    )
    message = re.sub(r"(?<= )/\S+\w", lambda _: chance.choice(names[2:]), message)
    return chance.choice(["", TRACEBACK]) + message


@pytest.mark.parametrize(
    ("words", "title"),
    [("aliasing", "2. Changing images"), ("mat1", "B. Errors"), ("load_run", "load_run")],
)
def test_search_finds_prose_errors_and_functions(visit, words, title):
    assert title in "\n".join(search(visit("index"), words).all_inner_texts())


def test_a_pasted_traceback_leads_to_its_entry(visit):
    page = visit("index")
    message = "RuntimeError: mat1 and mat2 shapes cannot be multiplied (64x400 and 256x120)"
    search(page, TRACEBACK + message).first.click()
    expect(page.get_by_role("heading", name="mat1 and mat2 shapes")).to_be_in_viewport()
    page.wait_for_load_state()


def test_every_entry_is_found_by_its_messages_and_no_other_search_is_diverted(visit):
    page, chance = visit("b_errors"), random.Random(0)
    wanted = {}
    for entry in page.locator("article section:has(> h3)").all():
        address = f"book/b_errors#{entry.get_attribute('id')}"
        wanted[entry.locator("h3").text_content().rstrip("#")] = address
        printed = "".join(entry.locator(".cell_output pre").all_text_contents())
        messages = re.findall(r"^\S+Error: .*(?:\n .*)*", printed, re.MULTILINE)
        assert len(messages) >= entry.text_content().count("fails_with(")
        for message in messages:
            wanted |= {as_a_reader_has_it(message, chance): address for _ in range(6)}
    assert len(wanted) > 80

    search(page, "tensor")
    assert {words: first_result(page, words) for words in wanted} == wanted
    assert [
        words for words, part in VARIANTS.items() if part not in first_result(page, words)
    ] == []
    assert [
        words for words in NOT_IN_THE_APPENDIX if "b_errors#" in first_result(page, words)
    ] == []
