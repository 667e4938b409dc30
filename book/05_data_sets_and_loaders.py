# %% [markdown]
# # 5. Data sets and loaders
#
# To learn what a ship looks like, a model needs thousands of ships, and thousands of things that
# are not ships. How do we get 50,000 photographs from a file on the internet into the training
# loop, in a form that a network can learn from? And once it has learned, how do we find out
# honestly how good it is?
#
# This chapter follows a picture along that whole road: out of a data set, through a transform, and
# into a batch. By the end you will be able to do the same with data of your own. It runs in under
# half a minute, after a single download of 170 MB.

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
import skimage.data
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from course import below, check, claim, show_data, show_source
from vislib.datasets import load_cifar10, open_cifar10
from vislib.plots import show_images

# %% [markdown]
# ## Meet CIFAR-10
#
# A **data set** is a collection of examples. For classification, each is a picture with its
# **label**, the class that it belongs to. Ours is **CIFAR-10**, which Alex Krizhevsky, Vinod Nair
# and Geoffrey Hinton gathered and published in 2009: 60,000 colour photographs of 32 × 32 pixels,
# in ten classes. It is small enough for a laptop, and hard enough to tell good ideas from bad ones.
#
# PyTorch's companion library, torchvision, has a class that reads it,
# `torchvision.datasets.CIFAR10`. We call it through a small function of our own, which first
# downloads the files and checks that they are undamaged.

# %%
show_source(open_cifar10)

# %% [markdown]
# The `if` is for readers with no internet connection. If you run
# `os.environ["VISLIB_PRACTICE"] = "1"` before the next cell, you get generated stripes in place of
# the photographs. Every cell will still run, but the numbers will not match the text.

# %% tags=["data"]
cifar = open_cifar10(train=True)
print(len(cifar), "training pictures and", len(open_cifar10(train=False)), "test pictures")
print(cifar.classes)

picture, label = cifar[111]
print(
    f"Example 111 is a {picture.size} {picture.mode} picture with label {label}:",
    cifar.classes[label],
)

# %% [markdown]
# A data set behaves like a list of (picture, label) pairs. The label is a number, its class's
# position in the list of names. Before you train on any data, look at it.
#
# `cifar.targets` lists every label, and `cifar.data` holds every picture in one array of shape
# (50000, 32, 32, 3). `labels == label` gives True or False for each picture, and `np.flatnonzero`
# lists the positions of the Trues. Indexing an array with either of these keeps just those
# pictures.

# %% tags=["data-picture"] alt="Three example photographs from each of the ten classes of CIFAR-10."
labels = np.array(cifar.targets)
chosen = [np.flatnonzero(labels == label)[row] for row in range(3) for label in range(10)]
show_data("cifar10", cifar.data[chosen], [cifar.classes[label] for label in labels[chosen]], 10)

# %% [markdown]
# (The photographs belong to the people who took them, so the book does not carry them. If you see a
# stand-in in their place, running the chapter will draw the real ones.) CIFAR-10's pictures are
# about as coarse as the shrunken cat in chapter 2. The subject is usually near the middle, but its
# pose, colour and background vary enormously. We can see what is common to a class by averaging all
# its pictures. (NumPy's `axis` is PyTorch's `dim`.)

# %% tags=["data", "own-picture"] alt="The average picture of each class. All are blurs: ships and planes are bluish, and deer and frogs are green and brown."
averages = [cifar.data[labels == label].mean(axis=0) / 255 for label in range(10)]
show_images(averages, cifar.classes, columns=5)
plt.show()
print("pictures in each class:", np.bincount(labels).tolist())

# %% [markdown]
# The objects have all but dissolved, and what remains is mostly background: blue for ships and
# planes, green for deer. A model will happily use such clues, which is worth remembering when one
# mistakes a bird in the sky for a plane. The classes are **balanced**, with 5,000 pictures each, so
# blind guessing is right one time in ten.
#
# ## What makes a data set
#
# Why does `cifar[111]` work, when `cifar` is not a list? Let us ask which classes, in the Python
# sense, it is built on.

# %%
from torchvision.datasets import CIFAR10

print(" -> ".join(ancestor.__name__ for ancestor in CIFAR10.__mro__[:3]))

# %% [markdown]
# `CIFAR10` knows how to read these particular files. It inherits from `VisionDataset`, which adds
# what all picture collections share, such as a folder and a transform. That inherits from
# `Dataset`, which is little more than a promise to provide two methods. Python calls `__len__` when
# you write `len(cifar)`, and `__getitem__` when you write `cifar[111]`.
#
# Anything that keeps this promise will work with the rest of PyTorch. The examples need not be in
# memory, or even exist until they are asked for. Here is a data set of our own, which cuts two
# photographs into tiles on demand.


# %% tags=["own-picture"] alt="Eight small grey tiles, labelled alternately brick and grass."
class Textures(Dataset):
    classes = ["brick", "grass"]

    def __init__(self, transform=None):
        self.transform = transform
        self.photos = [skimage.data.brick(), skimage.data.grass()]  # each 512 x 512

    def __len__(self):
        return 2 * 8 * 8  # two photos, each with 8 x 8 tiles

    def __getitem__(self, index):
        if not 0 <= index < len(self):
            raise IndexError(index)  # this is how a `for` loop knows when to stop
        label, tile = index % 2, index // 2
        top, left = 64 * (tile // 8), 64 * (tile % 8)
        picture = self.photos[label][top : top + 64, left : left + 64]
        if self.transform is not None:
            picture = self.transform(picture)
        return picture, label


textures = Textures()
tiles = [textures[index] for index in range(8)]
names = [textures.classes[label] for _, label in tiles]
show_images([tile for tile, _ in tiles], names, columns=4)
plt.show()

# %% [markdown]
# ## From picture to tensor
#
# CIFAR-10 hands us Pillow pictures, and a network needs tensors. A **transform** is a function that
# a data set applies to each picture on its way out, as you can see at the end of our `__getitem__`.
# The usual first one is `ToTensor`, which does what we did by hand in chapter 4. It turns bytes
# into floats from 0 to 1, and moves the axes from height, width, channels (**HWC**) to channels,
# height, width (**CHW**).

# %% tags=["data"]
ship = transforms.ToTensor()(picture)  # make the transform, then call it on the picture
print("before:", np.array(picture).shape, np.array(picture).dtype)
print("after: ", tuple(ship.shape), ship.dtype)
print(f"values from {ship.min():.4f} to {ship.max():.4f}")

# %% [markdown]
# Matplotlib wants HWC, so to draw such a tensor yourself you must `permute(1, 2, 0)` it back. Do
# not be tempted by `reshape`. It gives the right shape too, but it only deals out the same run of
# numbers into new rows, as our cat can show.

# %% tags=["own-picture"] alt="The cat drawn correctly after permute, and as a grey three by three grid of cats after reshape."
cat = transforms.ToTensor()(Image.fromarray(skimage.data.chelsea()))
arrays = [cat.permute(1, 2, 0).numpy(), cat.reshape(300, 451, 3).numpy()]
show_images(arrays, ["permute", "reshape"])
plt.show()

# %% [markdown]
# `reshape` took three neighbouring values from one channel as a pixel's red, green and blue. They
# are nearly equal, so the result is grey. The top row of cats is the red channel, the middle row
# the green and the bottom row the blue.
#
# ## Normalising
#
# Gradient descent works best when its inputs are centred on zero and have a spread of about 1. If
# they are all positive, as pixels are, raising all the weights together changes the output a lot,
# while trading one against another changes it little. That makes a long narrow valley, slow to
# descend like the one in chapter 4. So we **normalise** each channel, by subtracting its mean and
# dividing by its **standard deviation**, the typical distance of a value from the mean.
#
# To find that distance, square each value's difference from the mean, so that those above and below
# cannot cancel, and take the average. The result is the **variance**, and the standard deviation is
# its square root. With $\mu$ (mu) for the mean of $n$ values and $\sigma$ (sigma) for their
# standard deviation,
#
# $$
# \mu = \frac{1}{n} \sum_i x_i, \qquad
# \sigma^2 = \frac{1}{n} \sum_i (x_i - \mu)^2, \qquad
# \hat{x}_i = \frac{x_i - \mu}{\sigma}.
# $$
#
# The last of these is the normalised value. Here are all three, for five numbers that you can check
# in your head.

# %% tags=["varies"]
five = torch.tensor([2.0, 4, 5, 6, 8])
variance = ((five - five.mean()) ** 2).mean()

print(f"mean {five.mean():g}, variance {variance:g}, standard deviation {variance.sqrt():g}")
print("normalised:", ((five - five.mean()) / variance.sqrt()).tolist())
claim("PyTorch finds the same variance", below(abs(variance - five.var(correction=0)), 1e-6))

# %% [markdown]
# (Without `correction=0`, PyTorch divides by $n - 1$, as statisticians do when they estimate from a
# small sample. With thousands of values it makes no difference.) The variance may look like a mere
# stepping stone, but it is the easier of the two to reason with. When unrelated random numbers are
# added, their variances add, and chapters 11 and 12 both rest on that.
#
# Now we measure the mean and the standard deviation over all the training pictures.

# %% tags=["data"]
mean, std = [], []
for channel in range(3):
    values = cifar.data[:, :, :, channel] / 255
    mean.append(float(values.mean()))
    std.append(float(values.std()))
print("means:              ", ", ".join(f"{value:.4f}" for value in mean))
print("standard deviations:", ", ".join(f"{value:.4f}" for value in std))

# %% [markdown]
# You will meet these six numbers in a great deal of other people's code. Computing them changes
# nothing, however. It is surprisingly common to work them out and then train without them, so make
# the transform, attach it, and check what really comes out. `Compose` chains transforms together.


# %% tags=["data", "own-picture"] alt="Histograms of pixel values. After ToTensor they lie between 0 and 1. After Normalize they spread from about minus 2 to 2, around zero."
def first_thousand(dataset):
    return torch.stack([dataset[index][0] for index in range(1000)])  # stack adds a first axis


prepare = transforms.Compose([transforms.ToTensor(), transforms.Normalize(mean, std)])
for name, transform in [("ToTensor", transforms.ToTensor()), ("and Normalize", prepare)]:
    sample = first_thousand(open_cifar10(train=True, transform=transform))
    print(f"{name:14} mean {sample.mean():z.2f}, standard deviation {sample.std():.2f}")
    plt.hist(sample.flatten().numpy(), bins=32, density=True, alpha=0.6, label=name)
plt.xlabel("value")
plt.ylabel("density")
plt.legend()
plt.show()

# %% [markdown]
# The values are now centred on zero, and spread four times as wide. (A *density* scales each
# histogram to the same area, so the wider one is also lower.) From here on, the six numbers are
# part of the model: every picture that it is ever shown must be normalised with the same ones.
#
# ## Pitfall: showing normalised pictures
#
# > **Predict.** Matplotlib draws floats from 0 to 1, and clips anything outside that range. About
# > half of our normalised values are negative. What will a normalised picture look like?

# %% tags=["own-picture"] alt="The normalised cat, mostly black with harsh orange patches, and the natural cat after normalisation is undone."
normalised = transforms.Normalize(mean, std)(cat)
undone = normalised * torch.tensor(std).reshape(3, 1, 1) + torch.tensor(mean).reshape(3, 1, 1)

assert torch.allclose(undone, cat, atol=1e-6)
show_images([normalised.clip(0, 1), undone.clip(0, 1)], ["normalised", "normalisation undone"])
plt.show()

# %% [markdown]
# Everything darker than average has turned black. Nothing is wrong with the tensor, only with the
# drawing, and many an hour has gone on hunting for a bug that was not there. To show a normalised
# picture, multiply by the standard deviation and add the mean back.
#
# ## Batches
#
# In chapter 4 each step of descent used all the data, which was one picture. With 50,000, that
# would mean a long wait for every step. Instead we estimate the gradient from a **batch** of a few
# dozen random pictures. The estimate is rough, but we can take hundreds of rough steps in the time
# of one exact one. One pass through the whole data set, a batch at a time, is an **epoch**.
#
# A `DataLoader` does the batching. It asks a data set for examples, and stacks them along a new
# first axis. It can stack tensors but not Pillow pictures, so the data set needs its transform.

# %% tags=["data"]
torch.manual_seed(0)  # a seed fixes the "random" choices, so that a run can be repeated
prepared = open_cifar10(train=True, transform=prepare)
loader = DataLoader(prepared, batch_size=64, shuffle=True)

pictures, batch_labels = next(iter(loader))  # the first batch that a `for` loop would get
print("pictures:", tuple(pictures.shape), " labels:", tuple(batch_labels.shape))
print("batches in an epoch:", len(loader))
print("pictures in the last one:", len(prepared) % 64)

# %% [markdown]
# `shuffle=True` deals the examples in a new order every epoch. That matters because data often
# comes sorted by class, and a model fed all the cats and then all the dogs ends up saying "dog" to
# everything. A data set of the numbers 0 to 9 makes the options easy to see. Two stars unpack a
# dictionary into named arguments, so `**{"shuffle": True}` means `shuffle=True`.

# %% tags=["varies"]
numbers = list(range(10))  # a list has __len__ and __getitem__, so it will do
for options in [{}, {"shuffle": True}, {"shuffle": True}, {"drop_last": True}]:
    batches = [batch.tolist() for batch in DataLoader(numbers, batch_size=4, **options)]
    print(f"{options!s:20}", batches)

# %% [markdown]
# `drop_last=True` throws away a final batch that is not full. In shuffled training that is
# harmless, since different examples are left out each time. When you are measuring a model it is a
# mistake, because some pictures are never scored. Chapter 7 shows the effect of this, and of
# forgetting to normalise.
#
# Two more options affect only speed. `num_workers=2` starts two helper processes that prepare the
# next batches while the model works on this one, which pays when each example is a large file to
# decode. `pin_memory=True` puts batches in a part of memory from which an NVIDIA GPU can copy them
# faster, and does nothing for a CPU.
#
# Leave `num_workers` at 0 until you need it. A worker starts as a fresh Python, which cannot see a
# class that you defined in a notebook, such as our `Textures`. That is so on Windows and macOS, and
# since Python 3.14 on Linux too. (Older Pythons on Linux, such as Colab's 3.13, start a worker as a
# copy of the notebook's process, so the same code works there.) [Appendix
# B](b_errors.ipynb#dataloader-worker-exited-unexpectedly) shows the error and its cure.
#
# ## Three sets, three jobs
#
# A model with enough weights can memorise its training pictures, so its score on those says little.
# We care about pictures that it has never seen, and so we keep some back. In fact we need to keep
# back two lots.
#
# The model learns from the **training set**. We use the **validation set** to make our own choices,
# such as which learning rate, which model and how many epochs. The **test set** is used once, at
# the end, to report how good the final model is. Each of the three is called a **split**. CIFAR-10
# comes without a validation set, so `load_cifar10` sets aside a tenth of each class of the training
# pictures for validation.

# %% tags=["data"]
splits = load_cifar10()
for name, split in zip(["train", "validation", "test"], splits, strict=True):
    print(f"{name:10} {tuple(split.images.shape)}, {split.labels.bincount()[0]} of each class")

# %% [markdown]
# The three are also known as `splits.train`, `splits.validation` and `splits.test`. Each holds its
# pictures as one tensor of bytes, CHW but not yet normalised, in `.images`, and their labels in
# `.labels`. From now on we will measure the mean and standard deviation on the training split
# alone, so that the other two have no influence at all on what is learned.
#
# ## Pitfall: choosing on the test set
#
# Why are two sets not enough? Imagine 200 "models" that all guess at random, and suppose that we
# pick the one with the best **accuracy**, the share of right answers, on 500 test pictures.
#
# > **Predict.** Every one of them is worth exactly 10%. What will the winner score?

# %% tags=["varies", "own-picture"] alt="A histogram of 200 random models' scores, centred on 10 percent, with the best marked at about 14 percent."
random = np.random.default_rng(0)
truth = splits.test.labels[:500].numpy()
scores = [100 * np.mean(random.integers(10, size=500) == truth) for _ in range(200)]

plt.hist(scores, bins=np.arange(5.1, 16, 0.6), rwidth=0.9)
plt.axvline(max(scores), color="black", linestyle="--", label=f"the winner: {max(scores):.1f}%")
plt.xlabel("accuracy on the same 500 pictures (%)")
plt.ylabel("models")
plt.legend()
plt.show()

# %% [markdown]
# The winner seems several points better than chance, and has learned nothing. It was lucky on these
# pictures, and we selected it for its luck. On fresh pictures it would be back near 10%. Each time
# you look at a score and then make a choice, a little of this creeps in. The validation set is
# there to absorb it, so that the test score stays honest.
#
# ## Recap
#
# A data set is anything with `__len__` and `__getitem__`. Transforms turn each picture into a
# normalised CHW tensor, and must be undone for display. A loader stacks examples into batches,
# shuffled for training and complete for scoring. Learn on the training set, choose on the
# validation set, and report on the test set.
#
# ## Exercises
#
# ### Exercise 1: a data set of two classes
#
# Finish a data set that wraps another, and keeps only the examples whose labels are in the list
# `wanted`, in their original order. It should renumber them by their position in that list: with
# `wanted=[8, 2]`, ships become 0 and birds 1. The wrapped data set has a list of all its labels in
# `.targets`.


# %% tags=["exercise"]
class OnlyClasses(Dataset):
    def __init__(self, dataset, wanted):
        raise NotImplementedError

    def __len__(self):
        raise NotImplementedError

    def __getitem__(self, index):
        raise NotImplementedError


check(OnlyClasses)

# %% [markdown]
# <details><summary>Hint</summary>
#
# In `__init__`, make a list of the positions worth keeping. `wanted.index(label)` gives a label's
# new number.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# class OnlyClasses(Dataset):
#     def __init__(self, dataset, wanted):
#         self.dataset, self.wanted = dataset, wanted
#         self.kept = [place for place, label in enumerate(dataset.targets) if label in wanted]
#
#     def __len__(self):
#         return len(self.kept)
#
#     def __getitem__(self, index):
#         picture, label = self.dataset[self.kept[index]]
#         return picture, self.wanted.index(label)
# ```
#
# No picture is copied. The renumbering matters, because a model with two outputs can only have the
# labels 0 and 1.
#
# </details>
#
# ### Exercise 2: a mean, one batch at a time
#
# Many data sets are too large to hold in memory. Compute the mean of each channel from a loader
# that yields (pictures, labels), keeping only running totals. The pictures have shape (pictures, 3,
# height, width). Return a tensor of shape (3,). The last batch may be smaller than the others.


# %% tags=["exercise"]
def streaming_mean(loader):
    raise NotImplementedError


check(streaming_mean)

# %% [markdown]
# <details><summary>Hint</summary>
#
# The mean of the batches' means gives a small batch the same vote as a large one. Weight each by
# its number of pictures.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def streaming_mean(loader):
#     total, count = torch.zeros(3), 0
#     for pictures, _ in loader:
#         total += pictures.mean(dim=(0, 2, 3)) * len(pictures)
#         count += len(pictures)
#     return total / count
# ```
#
# The same care is needed whenever you average over batches, and that includes losses and
# accuracies.
#
# </details>
#
# ### Exercise 3: hold some back
#
# Split the positions from 0 to `count - 1` at random into two tensors, `(training, validation)`,
# with `held_out` positions in the second. The same `seed` must always give the same split.
# `torch.randperm(count)` gives all the positions in a random order.


# %% tags=["exercise"]
def split_positions(count, held_out, seed):
    raise NotImplementedError


check(split_positions)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Set the seed first, shuffle once, and cut the result in two.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def split_positions(count, held_out, seed):
#     generator = torch.Generator().manual_seed(seed)
#     order = torch.randperm(count, generator=generator)
#     return order[held_out:], order[:held_out]
# ```
#
# `torch.manual_seed(seed)` would work too, but a *generator*, which is a private source of random
# numbers, leaves the rest of your program's randomness alone. If the split changed between runs,
# yesterday's training pictures would turn up in today's validation set.
#
# </details>
#
# ### Pencil questions
#
# **Question 1.** Find the mean, the variance and the standard deviation of 0, 0, 0, 0 and 10. Then
# normalise them.
#
# <details><summary>Answer</summary>
#
# The mean is 2. The squared differences are 4, 4, 4, 4 and 64, so the variance is 16 and the
# standard deviation 4. The normalised values are −0.5 four times, and 2. Normalising moves and
# scales the values, but a lopsided set stays lopsided.
#
# </details>
#
# **Question 2.** A loader has 45,000 pictures and a batch size of 128. How many steps make an
# epoch, and how large is the last batch? What does `drop_last=True` change?
#
# <details><summary>Answer</summary>
#
# 351 full batches hold 44,928 pictures, so there are 352 steps, and the last batch has 72. With
# `drop_last=True` there are 351, and 72 pictures sit out each epoch.
#
# </details>
#
# **Question 3.** A friend tries twenty learning rates, and reports the best test accuracy among
# them. No model was trained on a test picture. Is the figure fair?
#
# <details><summary>Answer</summary>
#
# No, it is likely to be too high. Each score is the model's true accuracy plus some luck, and
# taking the best of twenty selects for luck too. They should choose the rate on the validation set,
# and test only that one model.
#
# </details>
#
# ## What to read next
#
# We have inputs and labels. What is missing is a loss that can compare a model's output with a
# label, and [chapter 6](06_softmax_and_likelihood.ipynb) builds it. Krizhevsky's report, *Learning
# Multiple Layers of Features from Tiny Images* (2009), describes how CIFAR-10 was collected and
# labelled.
