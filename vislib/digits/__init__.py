"""Read handwritten digits and signs from a photo. Chapter 9 shows the main steps.

`sheet` finds the paper, `ink` separates the writing from it, `rules` and `combs` erase printed
lines, and `blobs` cuts the ink into pieces. `lines` reads them: `layout` orders them, `centring`
makes them look like MNIST's digits, `network` names them, `mending` joins and splits the doubtful
ones, and `signs` and `context` settle what shape alone cannot. `clutter` drops what is not writing,
and `reader` runs the steps. `examples` makes the network's training data, with `glyphs`, and
`pages` makes pictures to try the reader on.
"""

from vislib.digits.reader import Digit, Reading, read_digits

__all__ = ["Digit", "Reading", "read_digits"]
