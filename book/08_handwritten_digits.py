# %% [markdown]
# # 8. Handwritten digits
#
# Around 1990, banks and post offices had a very expensive problem: millions of handwritten amounts
# and postcodes, each of which had to be read by a person. A reader that is right nine times in ten
# is no use for that, since it would get four in ten five-digit postcodes wrong. What does it take
# to be right 99 times in 100?
#
# This was the problem on which convolutional networks first proved themselves. In this chapter you
# will build one, race it against a linear model, study the mistakes that it still makes, and save
# it for later. The chapter runs in two to four minutes, after a download of 12 MB.

# %% tags=["setup", "hide-cell"]
# Set-up. Inside a copy of the book, this only finds the library. Elsewhere, as on Colab, it
# first fetches the book and installs what is missing. It changes no package that you have.
import os
import runpy
import shutil
import subprocess
from pathlib import Path

SOURCE = os.environ.get("VISLIB_SOURCE", "book.zip")  # a git address or an uploaded zip file
places = [(folder, "book/course/start.py") for folder in [Path.cwd(), *Path.cwd().parents]]
places += [(Path.cwd(), "vision-book/**/course/start.py")]
if not any(any(folder.glob(place)) for folder, place in places):
    if not SOURCE.endswith(".zip"):
        subprocess.run(["git", "clone", "--quiet", "--depth=1", SOURCE, "vision-book"], check=True)
    elif Path(SOURCE).exists():
        shutil.unpack_archive(SOURCE, "vision-book")
    else:
        raise FileNotFoundError(f"Upload the book as {SOURCE}, or set SOURCE to its git address.")
_ = runpy.run_path(str(next(path for folder, place in places for path in folder.glob(place))))

# %%
import matplotlib.pyplot as plt
import numpy as np
import torch
from torch import nn

from course import above, budget, check, claim, expect_learning, fails_with, show_data
from course.diagrams import draw_network
from vislib.batches import Batches
from vislib.datasets import load_mnist
from vislib.evaluation import evaluate
from vislib.models.inspection import count_parameters
from vislib.plots import plot_confusion, plot_history, show_images
from vislib.preprocessing import Preprocessing
from vislib.schedules import make_schedule
from vislib.training import fit

# %% [markdown]
# ## Meet MNIST
#
# **MNIST** is a data set of 70,000 digits, written by American census workers and school students,
# and prepared by Yann LeCun, Corinna Cortes and Christopher Burges. Each is a grey picture of 28 ×
# 28 pixels, so it has one channel where CIFAR-10 had three. As before, we hold out a tenth of the
# training pictures for validation.

# %% tags=["data"]
splits = load_mnist()
for name, split in zip(["train", "validation", "test"], splits, strict=True):
    print(f"{name:10} {tuple(split.images.shape)}")
means = [
    splits.train.images[splits.train.labels == digit].float().mean(dim=0) for digit in range(10)
]

splits = budget.pictures(splits)
normalise = Preprocessing.measure(splits.train.images)
validation = Batches(splits.validation, normalise)

# %% tags=["data-picture"] alt="Thirty handwritten digits from MNIST, white on black, with their labels."
show_data("mnist", splits.train.images[:30], splits.train.labels[:30].tolist(), columns=10)

# %% [markdown]
# Here is the average picture of each class.

# %% tags=["own-picture"] alt="The average of each digit from 0 to 9. Each is a blurred but easily recognised white digit on black."
show_images([mean / 255 for mean in means], list(range(10)), columns=10)
plt.show()

# %% [markdown]
# CIFAR-10's averages were smudges, but these are perfectly legible. That tells us how carefully the
# pictures were prepared: every digit is white on black, the same size, and in the middle. It also
# suggests that matching against one template for each class should work rather well.
#
# ## Two models
#
# The first contestant is the linear model of chapter 7, with $28 \times 28 = 784$ inputs and ten
# outputs.
#
# The second is a **convolutional neural network**, or **CNN**. Its new part is `nn.Conv2d`, a layer
# of kernels like the one that we learned in chapter 4, each with a bias. `Conv2d(1, 32, 3)` turns
# one channel into 32 feature maps, with 32 kernels of 3 × 3. Those maps are the channels that the
# next layer sees, so `Conv2d(32, 64, 3)` has 64 kernels that are each 32 × 3 × 3. So the first
# layer can find small strokes, and the second can find arrangements of strokes, such as a corner or
# the end of a line.
#
# After each convolution we max pool, which halves the height and width, and apply the ReLU
# activation. At the end, a small MLP reads the feature maps and gives the ten logits. Inside it is
# **dropout**, a guard against overfitting that switches off a random half of the hidden units at
# each training step, and none after `model.eval()`. Chapter 10 looks at it more closely.


# %% tags=["own-picture"] alt="A diagram of the CNN: a 28 pixel picture, two stages of convolution and pooling that give 64 maps of 7 by 7, and two linear layers."
def make_linear():
    return nn.Sequential(nn.Flatten(), nn.Linear(784, 10))


def make_cnn():
    return nn.Sequential(
        nn.Conv2d(1, 32, 3, padding=1), nn.MaxPool2d(2), nn.ReLU(),
        nn.Conv2d(32, 64, 3, padding=1), nn.MaxPool2d(2), nn.ReLU(),
        nn.Flatten(),
        nn.Linear(64 * 7 * 7, 128), nn.ReLU(), nn.Dropout(0.5),
        nn.Linear(128, 10),
    )  # fmt: skip


stages = [
    "picture",
    "conv\npool, ReLU",
    "conv\npool, ReLU",
    "flatten",
    "linear, ReLU\ndropout",
    "linear",
]
shapes = ["1 × 28 × 28", "32 × 14 × 14", "64 × 7 × 7", "3,136", "128", "10 logits"]
draw_network(list(zip(stages, shapes, strict=True)))
plt.show()
print(f"linear: {count_parameters(make_linear()):,} parameters")
print(f"CNN: {count_parameters(make_cnn()):,} parameters")

# %% [markdown]
# Follow the shapes. A 3 × 3 kernel with a padding of 1 keeps the size, so only the pools change it,
# from 28 to 14 to 7. That is where the `64 * 7 * 7` comes from. The CNN is much the larger model,
# but its two convolutions hold under 19,000 of its parameters. Nearly all the rest are in its first
# linear layer.
#
# ## The race
#
# We train both as we did at the end of chapter 7, with `AdamW` and a one-cycle schedule, and from
# three seeds each. The rates and the weight decay are chosen afresh for this problem. We also must
# not mirror the pictures, because a mirrored 3 is not a 3.
#
# > **Predict.** How many digits in a hundred will each model get wrong?


# %% tags=["varies", "own-picture"] alt="Loss and accuracy over four epochs. The linear model levels off near 92 percent and the CNN near 99 percent."
def train(make_model, rate, seed):
    torch.manual_seed(seed)
    model, epochs = make_model(), budget.epochs(4)
    batches = Batches(splits.train, normalise, batch_size=128, shuffle=True)
    optimizer = torch.optim.AdamW(model.parameters(), lr=rate, weight_decay=0.05, fused=True)
    schedule = make_schedule("one-cycle", optimizer, steps=epochs * len(batches))
    history = list(
        fit(model, batches, optimizer, epochs, validation=validation, schedule=schedule, seed=seed)
    )
    expect_learning(history)
    return model, history


runs = {
    "linear": [train(make_linear, 0.003, seed) for seed in budget.seeds(3)],
    "CNN": [train(make_cnn, 0.005, seed) for seed in budget.seeds(3)],
}
(linear, linear_history), (cnn, cnn_history) = runs["linear"][0], runs["CNN"][0]  # seed 0
plot_history({"linear": linear_history, "CNN": cnn_history})
plt.show()

# %% [markdown]
# At first, validation beats training. The training score is an average over the epoch, while the
# model is still improving, and the CNN earns it with dropout on. Validation is measured at the end,
# with dropout off.
#
# The CNN is ahead after a single epoch. The linear model levels off near 92%, on its training
# pictures as well as on the validation ones. It is not overfitting but **underfitting**: it is too
# simple to capture the pattern, and more epochs would hardly help. ([Appendix
# I](i_mathematics_of_training.ipynb#bias-and-variance) shows how the two troubles pull against each
# other.)
#
# Near the top of the scale, accuracies hide large differences, so it is better to compare the
# **error rate**, the share of wrong answers. Our settings are fixed, so we can use the test set.
# `evaluate` returns more than the `accuracy`: it also keeps each picture's `logits`, its true class
# in `labels` and the model's answer in `predictions`, which we will want shortly.

# %% tags=["varies", "own-picture"] alt="A bar chart of test error. The linear model gets about 7.5 percent wrong and the CNN under 1 percent, with the three seeds of each close together."
test = Batches(splits.test, normalise)
scores = {
    name: np.array([evaluate(model, test).accuracy for model, _ in trained])
    for name, trained in runs.items()
}

plt.figure(figsize=(6.5, 1.8))
for name, accuracies in scores.items():
    print(
        f"{name}: {accuracies.mean():.2%} right, from seeds",
        ", ".join(f"{one:.2%}" for one in accuracies),
    )
    plt.barh(name, 100 * (1 - accuracies.mean()))
    plt.plot(100 * (1 - accuracies), [name] * len(accuracies), "k|", markersize=14)
plt.xlabel("test digits read wrongly (%); a tick for each seed")
plt.show()
claim("the linear model passes 90%", above(scores["linear"].min(), 0.9))
claim("the CNN gets about 99 in 100 right", above(scores["CNN"].mean(), 0.989))

# %% [markdown]
# The CNN makes about a tenth as many mistakes. A postcode needs five digits right in a row, which
# the linear model manages about two times in three ($0.925^5 = 0.68$), and the CNN more than 19
# times in 20.
#
# ## What each model learned
#
# We can draw the linear model's weights as ten templates, as in chapter 7. Red marks the places
# where ink counts *for* a digit, and blue where it counts against.

# %% tags=["varies", "own-picture"] alt="Ten red and blue templates. The one for 0 is a red ring round a blue centre, and the one for 1 a red upright bar with blue on either side."
show_images(linear[1].weight.detach().reshape(10, 28, 28), list(range(10)), columns=5, signed=True)
plt.show()

# %% [markdown]
# A 0 is mostly "no ink in the middle", and a 1 is "ink in the middle and none beside it". These are
# rules about *positions*, and a digit that leans or loops in an unusual way breaks them.
#
# The CNN's first layer has 32 kernels of 3 × 3. Below are eight of them, and the feature map that
# each makes from a 5. This 5 is not from MNIST: `draw_digit` imitates a pen, and `centre_digit`
# prepares the result in MNIST's way. `fit` may have moved the network to a GPU, so we fetch it back
# with `.cpu()`.

# %% tags=["varies", "own-picture"] alt="Eight learned kernels in red and blue, and under each the feature map that it makes from a 5. Different maps light up along different sides of the strokes."
from vislib.digits.centring import centre_digit
from vislib.pen import draw_digit

five = torch.from_numpy(centre_digit(draw_digit(5, np.random.default_rng(0))))
first_layer = cnn.cpu()[0]
maps = first_layer(normalise(five.reshape(1, 1, 28, 28))).detach()[0]

kernels_and_maps = [*first_layer.weight.detach()[:8, 0], *maps[:8]]
show_images([one / one.abs().max() for one in kernels_and_maps], columns=8, signed=True)
plt.show()

# %% [markdown]
# The kernels are above, with their maps below. Most maps are red along one side of the strokes and
# blue along the other, as the Sobel kernels' were in chapter 3: some for level edges, and others
# for slanting or upright ones. A tinted background is just the response to blank paper. These are
# rules about *shapes*, and they apply wherever the shape may be.
#
# Chapter 7 promised that this would help when a picture moves. Let us see.

# %% tags=["varies", "own-picture"] alt="Validation accuracy against sideways shift. At 3 pixels the linear model gets only about half right, or fewer. The CNN still gets most right there, and falls afterwards."
shifts, curves = range(7), {}
for name, model, style in [("linear", linear, "o-"), ("CNN", cnn, "s--")]:
    moved = [
        [(pictures.roll(shift, dims=3), labels) for pictures, labels in validation]
        for shift in shifts
    ]
    curves[name] = [100 * evaluate(model, batches).accuracy for batches in moved]
    plt.plot(shifts, curves[name], style, label=name)
plt.xlabel("pixels moved to the right")
plt.ylabel("validation accuracy (%)")
plt.legend()
plt.show()
lead = curves["CNN"][3] - curves["linear"][3]
claim("at 3 pixels the CNN leads by over twenty points", above(lead, 20))

# %% [markdown]
# Three pixels are enough to ruin the linear model, while the CNN loses far less. It is not immune,
# though. Its convolutions find the same strokes anywhere, which is chapter 3's equivariance. Its
# answer is not invariant, because the MLP at its end still expects them in roughly the usual
# places. Remember that when we give it digits of our own.
#
# ## Draw one yourself
#
# Here is the same CNN, trained in the same way, with a pad to draw on. Below its answer is all that
# it works out on the way: the feature maps after each stage, and the hidden units. Black is zero.
# Draw slowly, and watch the answer change as a 1 grows into a 4, or a 3 into an 8.
#
# > **Predict.** Your drawing is resized and centred, as MNIST's were. What will happen to a small
# > digit in a corner if you turn that off?
#
# <p class="live-note" data-widget="digit"><i>In the book's web pages, you can draw a digit here and
# watch the network read it. That does not run in a notebook or on paper. To build the pages, use
# <code>python tasks.py book</code>.</i></p>
#
# In a corner, the digit still shows in the feature maps, but the answer is little better than a
# guess. Now centre it again, and move it sideways. The patterns in the maps slide along with it,
# while the hidden units change, and far enough out the answer usually does too. Try a letter as
# well. The network has no way to say that it is not a digit.
#
# ## The mistakes that are left
#
# A **confusion matrix** has a row for each true class and a column for each predicted one, and
# counts the pictures in every combination. Right answers lie on the diagonal. There are so many of
# them that we will blank the diagonal out, and shade only the mistakes.

# %% tags=["varies", "own-picture"] alt="The CNN's confusion matrix with its diagonal set to zero. Most cells are 0, and none holds many mistakes."
result = evaluate(cnn, validation)
plot_confusion(result.confusion.clone().fill_diagonal_(0), splits.train.classes)
plt.show()
print((result.predictions != result.labels).sum().item(), "mistakes in", len(result.labels))

# %% [markdown]
# To read it, pick a cell: the one in row 5 and column 3 counts the 5s that were read as 3s. The
# mistakes are thinly scattered, and even the darkest cell holds few of them. Here are some of the
# digits that it gets right, above some that it gets wrong.

# %% tags=["data-picture"] alt="A row of digits that the CNN reads correctly, above a row of odd digits that it misreads, each labelled with its answer."
# nonzero lists the positions of the Trues.
right = (result.predictions == result.labels).nonzero()[:8, 0]
wrong = (result.predictions != result.labels).nonzero()[:8, 0]
titles = [f"right: {result.labels[index]}" for index in right]
titles += [f"{result.labels[index]} read as {result.predictions[index]}" for index in wrong]
show_data("mnist", splits.validation.images[torch.cat([right, wrong])], titles, columns=8)

# %% [markdown]
# A few of MNIST's digits are so carelessly written that people disagree about them too, so 100% is
# not to be had. There is a little room left. Typed in a terminal,
# `vislib train mnist-99.5 --out runs/mnist` trains a deeper network on distorted digits, and passes
# 99.5% in a minute or so. A gain that small is near the limit of what 10,000 test pictures can
# show.
#
# ## Saving the weights
#
# When the notebook closes, the trained network is gone. All that it learned is in its **state
# dict**, a dictionary from the name of each parameter tensor to its values. In an `nn.Sequential`,
# the names start with each layer's position.

# %%
for name, values in cnn.state_dict().items():
    print(f"{name:10} {tuple(values.shape)}")

# %% [markdown]
# The pools, ReLUs and dropout have nothing to save. We write the dictionary in the **safetensors**
# format, which holds only names, shapes and numbers. For speed, `fit` rearranges the order in which
# a kernel's numbers lie in memory. The format wants the plain order, and `contiguous` restores it
# without changing any value. To get the network back, build a new one with the same code and pour
# the numbers in.

# %%
import tempfile
from pathlib import Path

from safetensors.torch import load_file, save_file

path = Path(tempfile.mkdtemp()) / "digits.safetensors"
save_file({name: values.contiguous() for name, values in cnn.state_dict().items()}, path)

restored = make_cnn()  # random weights, for now
restored.load_state_dict(load_file(path))
restored.eval()  # a new network starts with its dropout switched on
answers = [evaluate(network, validation).predictions for network in (cnn, restored)]
assert torch.equal(*answers)
megabytes = path.stat().st_size / 1e6
print(f"The file is {megabytes:.1f} MB, and the restored network gives the same answers.")

# %% [markdown]
# That is four bytes for each parameter. The file does not hold the mean and standard deviation in
# `normalise`, so keep those too. You will also see `torch.save(model.state_dict(), path)` with
# `torch.load(path)`, which does the same job in PyTorch's own format.
#
# ## Pitfall: saving the whole model
#
# `torch.save(model, path)` looks easier, since you seem not to need the code again. But it uses
# Python's *pickle* format, which stores a recipe for rebuilding the object, and the recipe refers
# to your class by name. Let us save a model that way, and then rename its class, as you might while
# tidying up next month.


# %% tags=["varies"]
class DigitNet(nn.Sequential):
    pass


torch.save(DigitNet(*cnn), path.with_suffix(".pt"))  # the same layers, in our own class
DigitClassifier = DigitNet
del DigitNet

with fails_with(AttributeError):
    torch.load(path.with_suffix(".pt"), weights_only=False)

# %% [markdown]
# The file will not load until we bring back the old name. Worse, we had to pass
# `weights_only=False`, which lets the file's recipe call any function at all. Opening a stranger's
# file that way is the same as running their program. Save the state dict.
#
# ## Recap
#
# A CNN is layers of learned kernels, with pooling and activations between them and a small MLP at
# the end. On MNIST it makes about a tenth of the linear model's mistakes, because it looks for
# shapes and not for ink at fixed positions. Near 100%, compare error rates. A confusion matrix
# shows where the errors fall. Save a model's state dict, never the model itself.
#
# ## Exercises
#
# ### Exercise 1: the size after flattening
#
# A network has one stage for each number in the list `channels`. Each stage is a 3 × 3 convolution
# with padding 1 and that many output channels, and then a 2 × 2 pool, which rounds an odd size
# down. For a square picture with this `side`, return the number of values that reach the first
# linear layer.


# %% tags=["exercise"]
def flattened_size(side, channels):
    raise NotImplementedError


check(flattened_size)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Halve the side once for each stage. Only one of the numbers in `channels` matters at the end.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def flattened_size(side, channels):
#     for _ in channels:
#         side //= 2
#     return channels[-1] * side * side
# ```
#
# A third stage would take our 7 down to 3, and quietly drop the last row and column.
#
# </details>
#
# ### Exercise 2: build a confusion matrix
#
# Given tensors of true labels and of predictions, return the confusion matrix for this number of
# classes, with a row for each true class.


# %% tags=["exercise"]
def confusion_matrix(labels, predictions, classes):
    raise NotImplementedError


check(confusion_matrix)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Start from `torch.zeros(classes, classes)`, and add 1 to one cell for each picture.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def confusion_matrix(labels, predictions, classes):
#     counts = torch.zeros(classes, classes, dtype=torch.long)
#     for label, prediction in zip(labels, predictions):
#         counts[label, prediction] += 1
#     return counts
# ```
#
# It is tempting to write `counts[labels, predictions] += 1` with no loop, but that adds only 1 to a
# cell however many times the cell is named.
#
# </details>
#
# ### Exercise 3: know when to ask
#
# A bank would rather pass a doubtful cheque to a person than misread it. Suppose that the model
# answers only when its largest probability is at least `threshold`. Return two fractions: the share
# of pictures that it answers, and its accuracy on those. You may assume that it answers at least
# one. Then try `result.logits` and `result.labels` with a threshold of 0.99.


# %% tags=["exercise"]
def answer_when_sure(logits, labels, threshold):
    raise NotImplementedError


check(answer_when_sure)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Turn the logits into probabilities first. `.max(dim=1)` gives both each row's largest value and
# its position.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def answer_when_sure(logits, labels, threshold):
#     confidence, predictions = logits.softmax(dim=1).max(dim=1)
#     sure = confidence >= threshold
#     right = predictions[sure] == labels[sure]
#     return sure.float().mean().item(), right.float().mean().item()
# ```
#
# By handing over a few digits in a hundred, the model gets rid of most of its mistakes. Real cheque
# readers worked this way.
#
# </details>
#
# ### Pencil questions
#
# **Question 1.** Our CNN's second convolution turns 32 maps of 14 × 14 into 64, with 3 × 3 kernels.
# Its first linear layer turns 3,136 values into 128. Leaving out the biases, how many weights has
# each, and how many multiplications does each do for one picture?
#
# <details><summary>Answer</summary>
#
# The convolution has 64 × 32 × 9 = 18,432 weights, and uses each at 196 positions, which makes 3.6
# million multiplications. The linear layer has 401,408 weights, and uses each once. So it has over
# twenty times the weights, and does a ninth of the work.
#
# </details>
#
# **Question 2.** A card number has 16 digits. How often is the whole number read correctly by a
# model that gets 99% of digits right? And by one that gets 99.5%? Assume that the mistakes are
# unrelated.
#
# <details><summary>Answer</summary>
#
# The chances are $0.99^{16}$, or 85%, and $0.995^{16}$, or 92%. Half a point of accuracy has halved
# the error rate for a digit, and nearly halved it for a card.
#
# </details>
#
# ## What to read next
#
# With 99% in hand, it should be easy to read your own handwriting. [Chapter
# 9](09_reading_handwriting.ipynb) shows why it is not, and how to do it. The classic account of
# CNNs and of MNIST is LeCun, Bottou, Bengio and Haffner, "Gradient-Based Learning Applied to
# Document Recognition" (1998).
