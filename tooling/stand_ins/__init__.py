"""What a page shows in place of a data set's figure when the data is not on disk."""

from typing import NamedTuple


class StandIn(NamedTuple):
    figure: str  # a function in `figures`, by name, since importing that loads PyTorch
    alt: str
    caption: str


# One for each data-picture cell of a chapter, in order.
STAND_INS = {
    "05_data_sets_and_loaders": [
        StandIn(
            "ten_classes",
            "Three coarse pictures of each of ten classes, in varied poses, colours and settings.",
            "These are drawings, and cuts from a photo of a cat, at CIFAR-10's 32 × 32 pixels.",
        )
    ],
    "07_birds_and_planes": [
        StandIn(
            "birds_and_planes",
            "Sixteen small drawings of birds and planes. Most birds and some planes are not in "
            "the sky.",
            "These birds and planes are drawings, at CIFAR-10's 32 × 32 pixels.",
        )
    ],
    "08_handwritten_digits": [
        StandIn(
            "thirty_digits",
            "Thirty drawn digits in many styles, white on black, with their labels.",
            "A program drew these digits, and sized and centred them as MNIST's are.",
        ),
        StandIn(
            "digits_right_and_wrong",
            "A row of drawn digits that a CNN reads correctly, above a row of badly formed ones "
            "that it misreads, each labelled with its answer.",
            "A program drew these digits, the lower ones with a shaky pen. The "
            "answers are those of the CNN that comes with the book, which chapter 9 uses.",
        ),
    ],
    "10_cnns_on_cifar10": [
        StandIn(
            "worst_objects",
            "Eight small drawings that a network gets badly wrong, each with its true and "
            "predicted class.",
            "The CIFAR-10 network that comes with the book was given 200 drawings and cuts from a "
            "photo. Each of these has the highest loss in its class.",
        )
    ],
    "13_training_fast": [
        StandIn(
            "easy_and_hard_objects",
            "Eight clear drawings with large margins, above eight dim or oddly framed ones with "
            "negative margins.",
            "The margins are those of the CIFAR-10 network that comes with the book, on 200 "
            "drawings and cuts from a photo. Each row has at most two of a class.",
        )
    ],
    "14_weather_from_a_folder": [
        StandIn(
            "four_kinds_of_weather",
            "Three drawn landscapes for each of the four classes: cloudy, rain, shine and sunrise.",
            "A program drew these skies.",
        ),
        StandIn(
            "cloudy_or_shine",
            "Drawn skies labelled cloudy that a classifier called shine, and the reverse. All show "
            "white clouds in a blue sky.",
            "A program drew skies whose two labels overlap, as the photos' do. These are some "
            "that a simple classifier of their colours mixed up.",
        ),
    ],
    "16_looking_inside_and_shipping": [
        StandIn(
            "worst_skies",
            "Six drawn skies with a high loss, each with its label and a classifier's answer. One "
            "is mislabelled, and others are ambiguous or dark.",
            "These drawn skies gave a simple classifier of their colours its highest losses. We "
            "gave one a wrong label on purpose: can you find it?",
        )
    ],
}
