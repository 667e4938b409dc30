# %% [markdown]
# # 12. Augmentation and schedules
#
# CIFAR-10 has spoilt us. Somebody else collected and labelled its 50,000 training pictures, and for
# a problem of your own you will be lucky to have a few thousand. A network can learn that many by
# heart. The internet offers dozens of remedies, each with a run to prove that it works. With only
# 3,000 pictures, what really helps?
#
# You will learn to make new pictures from old ones, to shape the learning rate, and above all to
# tell a real gain from a lucky seed. The chapter runs in about five minutes, or fifteen on an older
# processor that is busy.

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

# %% tags=["data"]
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import skimage.data
import torch
from torch.nn import functional
from torch.optim.lr_scheduler import ReduceLROnPlateau
from torchvision.transforms import v2

from course import (
    above,
    below,
    between,
    budget,
    check,
    claim,
    expect_learning,
    recorded,
)
from vislib.batches import Batches
from vislib.datasets import load_cifar10
from vislib.evaluation import evaluate
from vislib.models.classic import three_conv
from vislib.plots import plot_history, show_images
from vislib.preprocessing import Preprocessing
from vislib.schedules import make_schedule
from vislib.training import fit

splits = budget.pictures(load_cifar10())
few = splits.train.subset(slice(3000))
normalise = Preprocessing.measure(few.images)
validation = Batches(splits.validation, normalise)

# %% [markdown]
# ## Too few pictures
#
# We go back to the three convolutions of chapter 10, because they are quick, and train them for 30
# epochs with no weight decay. `train`, below, passes any extra options on to `Batches`. To save
# time, its curves follow only 500 of the validation pictures, and it scores all 5,000 once, at the
# end. We will be making choices all through this chapter, so the test set stays shut.

# %% tags=["varies", "own-picture"] alt="Loss and accuracy over 30 epochs with no augmentation. Training accuracy climbs to nearly 100 percent, validation accuracy stalls near 55 percent, and validation loss rises steeply."
EPOCHS, SEEDS = budget.epochs(30), [1 + seed for seed in budget.seeds(3)]
glimpse = Batches(splits.validation.subset(slice(500)), normalise)


def train(seed, schedule_name="one-cycle", rate=0.002, **options):
    torch.manual_seed(seed)
    model = three_conv()
    batches = Batches(few, normalise, 64, shuffle=True, **options)
    optimizer = torch.optim.AdamW(model.parameters(), lr=rate, weight_decay=0, fused=True)
    schedule = make_schedule(schedule_name, optimizer, EPOCHS * len(batches))
    history = list(
        fit(model, batches, optimizer, EPOCHS, validation=glimpse, schedule=schedule, seed=seed)
    )
    return model, history, 100 * evaluate(model, validation).accuracy


_, first_history, first_score = train(seed=1)
plot_history(first_history)
plt.show()
print(f"training: {first_history[-1].accuracy:.1%}, validation: {first_score:.1f}%")
expect_learning(first_history)
first_gap = 100 * first_history[-1].accuracy - first_score
claim("training leads validation by over 30 points", above(first_gap, 30))

# %% [markdown]
# This is chapter 7's overfitting at its worst. The network gets nearly every training picture
# right, and little more than half of the others. Anything that we do to narrow such a gap, by
# making memorising harder or less rewarding, is called **regularisation**. The dropout in this
# network's head is one kind, and is clearly not enough. (In the terms of
# [appendix I](i_mathematics_of_training.ipynb#bias-and-variance), regularisation accepts a little
# more bias for much less variance.) If the trouble is too few pictures, can we make more?
#
# ## Crops and flips
#
# A cat that has moved three pixels to the left is still a cat, but nearly every one of its 3,072
# numbers has changed. If the network meets a different version of each picture in every epoch,
# remembering the numbers stops paying, and it has to look for what the versions share. Augmentation
# is thus a way of telling the network something that we know and it does not: *which changes do not
# matter*.
#
# The standard pair for photographs is the flip, which you have used, and the **random crop**. Pad
# the picture by four pixels on every side, and cut out a window of the original size from a random
# place. We will demonstrate on our usual cat, shrunk to CIFAR-10's size.


# %% tags=["own-picture"] alt="The small cat photograph, and seven random crops of it, in which it is shifted by a few pixels and sometimes mirrored."
def shrink(photo):
    pixels = torch.from_numpy(photo).permute(2, 0, 1)
    return v2.functional.center_crop(v2.functional.resize(pixels, 32), 32)


def crop_and_flip(picture):
    padded = functional.pad(picture, [4, 4, 4, 4], mode="reflect")
    top, left = torch.randint(9, (2,))
    window = padded[:, top : top + 32, left : left + 32]
    return window.flip(-1) if torch.rand(()) < 0.5 else window


cat, coffee = shrink(skimage.data.chelsea()), shrink(skimage.data.coffee())
torch.manual_seed(0)
show_images([cat] + [crop_and_flip(cat) for _ in range(7)], ["original"] + [""] * 7)
plt.show()

# %% [markdown]
# The padding is a reflection of the picture's edge, which looks more natural than a black bar. With
# nine places down, nine across and two ways to face, each picture has 162 versions. They are made
# as needed, so they take no memory.
#
# In a `Dataset`'s transform you would write this as
# `v2.RandomCrop(32, padding=4, padding_mode="reflect")` and `v2.RandomHorizontalFlip()`, from
# `torchvision.transforms.v2`, the current version of chapter 5's transforms. `Batches` does the
# same to a whole batch at once, with `flip=True` and the `random_shift` of chapter 11.
#
# > **Predict.** We now make the training pictures harder, and change nothing else. What will happen
# > to the training accuracy, and what to the validation accuracy?

# %% tags=["varies", "own-picture"] alt="The same curves with crops and flips added. Training accuracy is much lower than before, validation accuracy is higher, and validation loss no longer soars."
from vislib.augment import random_shift

crop = partial(random_shift, pixels=4)
model, history, score = train(seed=1, flip=True, augment=crop)
plot_history({"not augmented": first_history, "augmented": history})
plt.show()
print(f"training: {history[-1].accuracy:.1%}, validation: {score:.1f}%")
fall = 100 * (first_history[-1].accuracy - history[-1].accuracy)
claim("training accuracy falls by over ten points", above(fall, 10))
claim("validation accuracy rises by over two points", above(score - first_score, 2))

# %% [markdown]
# The network does worse on the pictures that it learns from, and better on those that count. Its
# validation loss no longer soars.
#
# Which changes are safe depends on the task. A mirrored cat is a cat, but a mirrored 2 is not a
# digit, and a 6 turned upside down is a 9. Nor is a change useful merely because it keeps the
# label. If nobody will ever show your model an upside-down truck, teaching it about them wastes its
# effort. Aim for the variety that you expect in use, and always look at some augmented pictures
# before you train on them.
#
# ## Was it luck?
#
# We seem to have gained several points, but we trained each network only once. So let us try a
# change that cannot possibly help: none at all, with another seed.
#
# > **Predict.** How far apart will three runs of the very same recipe be?

# %% tags=["varies"]
repeats = [score] + [train(seed, flip=True, augment=crop)[2] for seed in SEEDS[1:]]
spread = max(repeats) - min(repeats)
print(", ".join(f"{one:.1f}%" for one in repeats))
print(f"the best leads the worst by {spread:.1f} points")
claim("crops and flips gained more than that", above(score - first_score, spread))

# %% [markdown]
# Crops and flips gained more than that. But had the best of these runs happened to use some new
# trick, and the worst not, we would have credited the trick. The seed decides the starting weights,
# the order of the pictures and every random crop.
#
# The cure is to average. If single runs scatter with a standard deviation $s$, the mean of $n$ runs
# scatters by only $s / \sqrt{n}$, which is called its **standard error**. The difference between
# two such means has both their errors in it. Independent errors add like the sides of a
# right-angled triangle, by their squares, so the difference scatters $\sqrt{2}$ times as much. Luck
# stays within about two standard errors 19 times in 20, which is also where chapter 7's margin came
# from. So we should believe a difference only if it is larger than
#
# $$
# 2 s \sqrt{2 / n}.
# $$
#
# Three seeds for every idea would keep you waiting, so we have recorded them, with
# `python -m benchmarks.techniques`. The **baseline** is the recipe that we just ran three times,
# with crops, flips and a one-cycle schedule. Each of sixteen other recipes changes it in one way.
#
# All the recipes used the same three seeds, and so the same three sets of starting weights. That
# helps, because a poor start handicaps them all alike, and drops out when we compare them seed by
# seed. Three runs say little about the luck that remains, so we assume that it is about the same
# for every recipe, and estimate $s$ from the whole table. In the code, `accuracies` has a row for
# each recipe and a column for each seed. Taking away each row's mean removes what the recipe is
# worth, and taking away each column's mean then removes what the seed is worth. What is left is
# `luck`.

# %%
runs = recorded("techniques")["runs"]
accuracies = 100 * np.array([[run["accuracy"] for run in runs[name]] for name in runs])
recipe_count, seed_count = accuracies.shape

luck = accuracies - accuracies.mean(axis=1, keepdims=True)
luck -= luck.mean(axis=0)
# Each mean that we subtracted soaked up some of the luck, so we divide by one less each way.
scatter = np.sqrt((luck**2).sum() / ((recipe_count - 1) * (seed_count - 1)))
margin = 2 * scatter * np.sqrt(2 / seed_count)
print(f"s = {scatter:.2f}, so believe a difference of over {margin:.2f} points")

# %% [markdown]
# `judge` holds a change's mean gain against that margin. `plot_gains` also draws each seed. First,
# what do we lose without the crops, the flips, or both?


# %% tags=["own-picture"] alt="Removing crops, flips or both loses far more than the narrow grey band for luck. Each seed is a dot."
gains = dict(zip(runs, accuracies - accuracies[0], strict=True))


def judge(*changes):
    for change in changes:
        gain = gains[change].mean()
        verdict = "better" if gain > margin else "worse" if gain < -margin else "could be luck"
        print(f"{change:21}{gain:+6.2f} points: {verdict}")


def plot_gains(*changes):
    rows = np.array([gains[change] for change in changes])
    figure, axes = plt.subplots(figsize=(7.5, 1.3 + 0.3 * len(changes)))
    axes.axvspan(-margin, margin, color="0.88", label="a mean in here could be luck")
    axes.plot(rows, changes, "C0o", alpha=0.45, markersize=4)[0].set_label("one seed")
    axes.plot(rows.mean(axis=1), changes, "k|", markersize=12, label="mean of three")
    axes.set(xlabel="gain over the baseline (points)", ylim=(len(changes) - 0.5, -0.5))
    figure.legend(loc="outside upper center", ncols=3)
    plt.show()
    judge(*changes)


plot_gains("no augmentation", "no crop", "no flip")

# %% [markdown]
# Crops and flips are worth about eight points together, and each matters on its own. It was not
# luck.
#
# ## If some is good, is more better?
#
# Let us tell the network about more changes that do not matter. Light varies from one photo to the
# next, so **colour jitter** changes each picture's brightness, contrast and saturation (which
# chapter 2 called colour) by random factors. Things also get in the way of each other, so
# **Cutout** hides a random square. A network that knows cats only by their ears must then find
# another clue. (torchvision's transforms make one random choice for a whole batch, so `one_by_one`
# hands them the pictures singly.)

# %% tags=["own-picture"] alt="Two rows of eight cats. Colour jitter makes them paler, darker or more vivid. Cutout covers a part of each with grey."
from vislib.augment import cutout, one_by_one

jitter = one_by_one(v2.ColorJitter(brightness=0.3, contrast=0.3, saturation=0.3))
torch.manual_seed(0)
cats = cat.expand(8, 3, 32, 32)
titles = ["colour jitter"] + [""] * 7 + ["Cutout"] + [""] * 7
show_images(torch.cat([jitter(cats), cutout(cats)]), titles)
plt.show()

# %% [markdown]
# > **Predict.** We add each to the baseline. Will either gain as much as the crop's three points?

# %%
judge("colour jitter", "Cutout")

# %% [markdown]
# Colour jitter clears the margin, but only just. And Cutout *hurts*. Its authors trained a far
# larger network for 200 epochs, and what suited their run need not suit ours.
#
# ## Pitfall: augmenting the validation pictures
#
# When an augmentation seems to hurt, check that it has not reached the validation pictures. If you
# split a `Dataset` that has an augmenting transform, both parts use it. We imitate that by scoring
# our model three times with random crops and Cutout.

# %% tags=["varies"]
spoilt = Batches(splits.validation, normalise, augment=lambda images: cutout(crop(images)))
scores = [100 * evaluate(model, spoilt).accuracy for _ in range(3)]
print(f"as they are: {score:.1f}%")
print("augmented:  ", ", ".join(f"{one:.1f}%" for one in scores))
claim("the score falls by over two points", above(score - max(scores), 2))

# %% [markdown]
# The score is about ten points too low, and changes each time. Worse, every augmentation now sets a
# different exam. Split first, and give each part its own transform. Our recorded runs did, so
# Cutout's loss is real.
#
# ## Is memorising still the trouble?
#
# If editing the pictures has little more to give, we might restrain the network itself. Chapter 7's
# weight decay does that, and we have had it switched off. Let us set it to 0.1.

# %%
judge("weight decay")

# %% [markdown]
# Any gain is too small for three seeds to find, which is not to say that there is none. The worked
# exercises try four more regularisers, and none changes the picture. It is time to question the
# diagnosis.
#
# Our first network got nearly every training picture right. With crops and flips, it still gets
# about one in five wrong in its last epoch. Perhaps it now has more to learn than it manages in 30
# epochs.
#
# How much it manages depends on the learning rate. Large steps cover ground, small ones let the
# weights settle, and a schedule leads from one to the other. We have used one-cycle since chapter 7
# without trying its rivals. `make_schedule` builds them all from `torch.optim.lr_scheduler`, and we
# can draw them by stepping an optimiser that has nothing to do.


# %% tags=["own-picture"] alt="Six plots of learning rate against epoch. Constant is flat, step drops twice, exponential falls quickly and then slowly, cosine falls slowly, quickly and slowly, one-cycle rises and then falls in straight lines, and plateau drops each time the loss has stalled."
def trace(make, steps=1500):  # 30 epochs of 50 steps
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=0.002)
    schedule, rates = make(optimizer), []
    for step in range(steps):
        rates.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        if not isinstance(schedule, ReduceLROnPlateau):
            schedule.step()
        elif (step + 1) % 50 == 0:  # once an epoch, an imagined loss that stalls after epoch 15
            schedule.step(1 / min(step + 1, 750))
    return np.arange(steps) / 50, rates


names = ["constant", "step", "exponential", "cosine", "one-cycle", "plateau"]
figure, grid = plt.subplots(2, 3, figsize=(8, 3.8), sharex=True, sharey=True)
for axes, name in zip(grid.flat, names, strict=True):
    axes.plot(*trace(partial(make_schedule, name, steps=1500)))
    axes.set_title(name)
figure.supxlabel("epoch", fontsize=10)
figure.supylabel("learning rate", fontsize=10)
plt.show()

# %% [markdown]
# They differ in how soon they give up their large steps. The **exponential** schedule starts at
# once, multiplying the rate by a little less than 1 at every step. The **step** schedule, which
# trained the first ResNets, divides it by ten at fixed moments. The **cosine** schedule follows
# half a wave, lingering at the top before it glides to zero. The **plateau** schedule waits until
# the validation loss has failed to improve for a few epochs, so it suits a run whose length you do
# not know. Only one-cycle begins with a **warm-up**, a climb from a small rate, which is meant to
# spare a freshly made network from large steps.
#
# > **Predict.** If our network is short of learning, which two schedules should do worst?

# %% tags=["own-picture"] alt="The gain of five schedules over one-cycle. All lie well to the left of the grey band for luck. Plateau loses about two points, cosine and constant nearly four, step six and exponential nine."
rivals = ["plateau", "cosine", "constant", "step", "exponential"]
plot_gains(*[f"{name} schedule" for name in rivals])

# %% [markdown]
# One-cycle beats all five. The worst are step and exponential, which spend half the run or more at
# a tenth of the rate or less. They lose even to a constant rate, which never lets the weights
# settle. The exponential schedule throws away as much as crops and flips gained.
#
# ## Pitfall: a schedule on the wrong clock
#
# If small steps leave a network short of learning, they should lower its *training* accuracy too. A
# common mistake lets us test that. A schedule knows nothing of batches or epochs, and only counts
# the calls to its `step`. Many tutorials call that once an epoch, which is right for a schedule
# that was set up in epochs. Copy such a loop, swap in a one-cycle schedule that was set up in
# batches, and this happens.

# %% tags=["varies"]
torch.manual_seed(1)
slow_model = three_conv()
batches = Batches(few, normalise, 64, shuffle=True, flip=True, augment=crop)
optimizer = torch.optim.AdamW(slow_model.parameters(), lr=0.002, weight_decay=0, fused=True)
schedule = make_schedule("one-cycle", optimizer, EPOCHS * len(batches))
# `fit` is not given the schedule, so we step it ourselves.
for epoch in fit(slow_model, batches, optimizer, EPOCHS, seed=1):
    schedule.step()  # the mistake: once an epoch
    slow_training = 100 * epoch.accuracy

slow_score, training = 100 * evaluate(slow_model, validation).accuracy, 100 * history[-1].accuracy
print(f"highest rate reached: {optimizer.param_groups[0]['lr']:.4f}, of an intended 0.002")
print(f"stepped every batch: training {training:.1f}%, validation {score:.1f}%")
print(f"stepped every epoch: training {slow_training:.1f}%, validation {slow_score:.1f}%")
claim("the mistake scores below our first run", below(slow_score, first_score))
claim("its training accuracy falls by over ten points", above(training - slow_training, 10))
claim("its own two scores are within five points", between(slow_training - slow_score, -5, 5))

# %% [markdown]
# The run ends before the warm-up has properly begun, and there is no error to tell you so. Plot the
# learning rate whenever you change a loop or a schedule. (PyTorch's own `OneCycleLR`, for one,
# follows curves and overrides your momentum, unless you pass `anneal_strategy="linear"` and
# `cycle_momentum=False`.)
#
# Training accuracy has indeed collapsed. The gap that we set out to close has all but gone, yet
# this is our worst network so far. When both scores are low, a network needs more learning, and not
# more restraint. Our baseline lies between the two. It still memorises a little, but in 30 epochs a
# poor schedule loses far more than any further regulariser gained.
#
# ## Was the contest fair?
#
# One doubt remains. We gave every schedule the same peak rate, 0.002, and only one-cycle warms up
# to it. Perhaps the others simply start too fast. No number of seeds would show that. So let us
# give the cosine schedule another chance, at half the rate.

# %% tags=["varies"]
gentler = [train(seed, "cosine", rate=0.001, flip=True, augment=crop)[2] for seed in SEEDS]
recorded_cosine = accuracies[list(runs).index("cosine schedule")]
print(f"cosine from 0.002, as recorded: {recorded_cosine.mean():.1f}%")
print(f"cosine from 0.001: {np.mean(gentler):.1f}%")
print(f"one-cycle to 0.002: {np.mean(repeats):.1f}%")
claim("one-cycle still leads by over a point", above(np.mean(repeats) - np.mean(gentler), 1))

# %% [markdown]
# Halving the rate changes little, and one-cycle keeps a lead of a few points. So the cosine
# schedule was not just starting too fast. That is one rival explanation tested, though we have not
# tried a higher rate, nor retuned the other four.
#
# So what really helps, with 3,000 pictures? Crops, flips and a good schedule, and perhaps colour
# jitter. Among sixteen comparisons, one may well pass a test of 19 in 20 by chance, so that last
# deserves a second trial on fresh seeds. All this is about one network and 30 epochs, scored on
# 5,000 pictures whose own luck no number of seeds removes. What carries over is the method: change
# one thing, and measure it against the seeds.
#
# ## Recap
#
# With few pictures a network memorises them, and regularisation makes that harder. Augmentation
# tells it which changes do not matter, and belongs on the training pictures only. Crops and flips
# gain a great deal, but more is not always better. The schedule decides how much is learnt in the
# time, and must be stepped in the units that it was made for. Before you believe that anything has
# helped, compare the gain with what a change of seed can do.
#
# ## Worked exercises
#
# Try each task, and make your prediction, before you read its answer.
#
# ### Worked exercise 1: let a search choose the edits
#
# **AutoAugment** is a list of 25 pairs of edits, such as "turn, then raise the contrast", found by
# a search that trained thousands of networks on CIFAR-10. Give each of our eight cats one pair at
# random, with `v2.AutoAugment`.
#
# > **Predict.** Will edits that were chosen for this very data set beat colour jitter's one point?
#
# **Worked answer.** As with jitter, we need `one_by_one`.

# %% tags=["own-picture"] alt="Eight cats after AutoAugment. Some are hardly changed, and others have harsh contrast or strange colours."
auto_augment = one_by_one(v2.AutoAugment(v2.AutoAugmentPolicy.CIFAR10))
torch.manual_seed(0)
show_images(auto_augment(cats))
plt.show()
judge("AutoAugment")

# %% [markdown]
# Some cats get off lightly, and others come out garish. In 30 epochs, we find no clear gain.
#
# ### Worked exercise 2: a label for half a cat
#
# **Mixup** blends two pictures, as in chapter 1's double exposure, and blends their labels to
# match. For 70% cat and 30% coffee, the right answer is 0.7 for cat and 0.3 for coffee. Such a row
# of probabilities is called a **soft label**, and its loss is each class's loss, weighted by that
# class's share. Make some blends, and find that loss when a network gives cat 0.5, 0.7 or 0.99.
#
# > **Predict.** Which of those three answers has the lowest loss, and which the highest?
#
# **Worked answer.** `cross_entropy` accepts soft labels in place of class numbers. It wants logits,
# and the logarithms of the probabilities will serve.

# %% tags=["own-picture"] alt="Five blends that go from the cat to a cup of coffee, each titled with its two shares."
shares = [1, 0.75, 0.5, 0.25, 0]
blends = [(share * cat + (1 - share) * coffee) / 255 for share in shares]
show_images(blends, [f"cat {share:g}\ncoffee {1 - share:g}" for share in shares])
plt.show()
for belief in [0.5, 0.7, 0.99]:
    answer = torch.tensor([belief, 1 - belief]).log()
    print(f"cat {belief}: loss {functional.cross_entropy(answer, torch.tensor([0.7, 0.3])):.2f}")
judge("Mixup")

# %% [markdown]
# Matching the shares is best, and being sure is worst, so the network learns to change its mind
# gradually between one picture and the next. Since Mixup changes labels too, `Batches` takes it
# separately, as `mix=v2.MixUp(alpha=0.2, num_classes=10)`. It draws a share for each batch, usually
# near 0 or 1. The last line above is its recorded gain, which could be luck.
#
# ### Worked exercise 3: give confidence a place to stop
#
# In our first run the validation loss soared, as the network grew ever surer of its answers, wrong
# ones included. A softmax never quite reaches 1, so cross-entropy always asks for more.
# **Label smoothing** takes a share of each label, say 0.1, and spreads it evenly over all the
# classes. Work out that soft label for ten classes. Then plot the loss as the right logit pulls
# ahead of the others, with smoothing and without.
#
# > **Predict.** With smoothing, what probability for the right class gives the lowest loss?
#
# **Worked answer.** Every class gets 0.01, so the true one has 0.91.

# %% tags=["varies", "own-picture"] alt="Loss against the lead of the right logit. Ordinary cross-entropy falls for ever towards zero. With label smoothing it has a lowest point at a lead of about 4.5, and then rises."
leads = torch.linspace(0, 12, 121)
logits = torch.zeros(len(leads), 10)
logits[:, 0] = leads  # class 0 is the right one, and the other nine logits stay at zero
labels = torch.zeros(len(leads), dtype=torch.long)
for smoothing, style in [(0.0, "--"), (0.1, "-")]:
    losses = functional.cross_entropy(logits, labels, label_smoothing=smoothing, reduction="none")
    plt.plot(leads, losses, style, label=f"label_smoothing={smoothing}")
plt.gca().set(xlabel="lead of the right logit over the others", ylabel="loss")
plt.legend()
plt.show()
best = logits[losses.argmin()].softmax(dim=0)[0]
claim("the best probability is about 0.91", between(best, 0.9, 0.92))
judge("label smoothing")

# %% [markdown]
# Past a lead of about 4.5, more confidence costs more. To train with smoothing, give `fit` the
# argument `loss_function=partial(functional.cross_entropy, label_smoothing=0.1)`. The smoothed loss
# cannot fall below the target's entropy (chapter 6), here 0.50, so do not compare it with an
# ordinary one. And the model's probabilities will be too modest, which chapter 16 shows how to
# mend. Its recorded gain falls just short of the margin.
#
# ### Worked exercise 4: weight decay against L2
#
# Weight decay subtracts $\eta \lambda w$ from each weight $w$ at each step, where $\eta$ (eta) is
# the learning rate and $\lambda$ (lambda) sets the strength. An **L2 penalty** instead adds
# $\frac{\lambda}{2} w^2$ to the loss. Show that with plain SGD the two are the same. Then compare
# them under Adam, on weights whose gradients are pure noise, faint for one group and strong for
# another.
#
# > **Predict.** Adam divides each gradient by its usual size. Which group will the penalty shrink
# > faster?
#
# **Worked answer.** The slope of $w^2$ is $2w$, so the penalty adds $\lambda w$ to the gradient
# $g$. SGD subtracts $\eta$ times that, which is just what decay does. But write $\text{Adam}(g)$
# for what [Adam's rule](i_mathematics_of_training.ipynb#adam) makes of a gradient, and the two part
# company:
#
# $$
# \begin{aligned}
# \text{L2 penalty:} \quad w &\leftarrow w - \eta \, \text{Adam}(g + \lambda w), \\
# \text{weight decay:} \quad w &\leftarrow w - \eta \, (\text{Adam}(g) + \lambda w).
# \end{aligned}
# $$
#
# In PyTorch the argument is called `weight_decay` either way, but `Adam` treats it as an L2
# penalty.

# %% tags=["varies", "own-picture"] alt="Mean weight against step. With the L2 penalty, weights with faint gradients fall quickly to zero and those with strong gradients hardly move. With weight decay both groups shrink along the same curve."
torch.manual_seed(0)
_, panels = plt.subplots(1, 2, figsize=(8, 2.8), sharey=True)
gaps = []
for axes, kind, title in zip(
    panels,
    [torch.optim.Adam, torch.optim.AdamW],
    ["Adam: L2 penalty", "AdamW: weight decay"],
    strict=True,
):
    weights = torch.ones(2, 1000, requires_grad=True)
    optimizer, averages = kind([weights], lr=0.01, weight_decay=0.3), []
    for _ in range(400):
        weights.grad = torch.tensor([[0.1], [10.0]]) * torch.randn(2, 1000)
        optimizer.step()
        averages.append(weights.detach().mean(dim=1))
    faint, strong = torch.stack(averages).T
    axes.plot(faint, label="faint gradients")
    axes.plot(strong, "--", label="strong gradients")
    axes.set(title=title, xlabel="step")
    gaps.append(abs(faint[-1] - strong[-1]))
panels[0].set_ylabel("mean weight")
panels[1].legend()
plt.show()
claim("the penalty leaves the two groups far apart", above(gaps[0], 0.5))
claim("weight decay keeps them together", below(gaps[1], 0.05))
judge("L2 penalty", "weight decay")

# %% [markdown]
# The penalty wipes out the weights with faint gradients, and barely touches the rest. Weight decay
# shrinks all alike, which is the reason for `AdamW`. So a strength cannot be carried from one to
# the other: the recorded runs used 0.0005 for the penalty and 0.1 for decay, and neither gain
# clears the margin.
#
# ### Worked exercise 5: survive a wild step
#
# Now and then a batch gives an enormous gradient, and one step undoes an epoch's work.
# **Gradient clipping** sets a limit on the gradient's norm, taken over all the parameters together.
# A longer gradient is scaled down to the limit, keeping its direction. Train with SGD at the
# reckless rate of 0.5, with and without `fit`'s argument `clip_norm=0.1`.
#
# > **Predict.** Will clipping rescue the reckless run? Will a limit of 1 improve our baseline?
#
# **Worked answer.** `fit` raises an error if the loss becomes NaN, so we catch that.

# %% tags=["varies"]
from vislib.errors import VislibError


def train_recklessly(seed, clip_norm):
    torch.manual_seed(seed)
    model, batches = three_conv(), Batches(few, normalise, 64, shuffle=True)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5, momentum=0.9)
    try:
        list(fit(model, batches, optimizer, budget.epochs(4), clip_norm=clip_norm, seed=seed))
    except VislibError:  # the loss became NaN
        return np.nan
    return evaluate(model, validation).accuracy


reckless = {limit: [train_recklessly(seed, limit) for seed in SEEDS] for limit in (None, 0.1)}
for limit, results in reckless.items():
    print(
        f"clip_norm={limit}:",
        ", ".join("diverged" if np.isnan(one) else f"{one:.0%}" for one in results),
    )
claim("clipped, every run passes 20%", above(np.min(reckless[0.1]), 0.2))
claim("unclipped, none does", below(np.nan_to_num(reckless[None]).max(), 0.2))  # NaN counts as 0
judge("clipping")

# %% [markdown]
# Without clipping, the network diverges, or at best ends up guessing. With it, every run learns.
# But it is a seat belt and not an engine, and does little for a run that was going well. In a loop
# of your own, call `nn.utils.clip_grad_norm_` between `backward` and `step`.
#
# ## Exercises
#
# ### Exercise 1: Mixup
#
# Write Mixup for a batch of floating-point `pictures` and their class numbers. Blend each picture
# with the one before it in the batch, and the first with the last. Each keeps `share` of itself.
# Return the blended pictures and their soft labels, with ten columns.


# %% tags=["exercise"]
def mix_up(pictures, labels, share):
    raise NotImplementedError


check(mix_up)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `tensor.roll(1, dims=0)` moves every row down by one, and the last to the top.
# `functional.one_hot(labels, 10)` turns class numbers into rows.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def mix_up(pictures, labels, share):
#     def blend(rows):
#         return share * rows + (1 - share) * rows.roll(1, dims=0)
#
#     return blend(pictures), blend(functional.one_hot(labels, 10))
# ```
#
# The batch is already shuffled, so each picture's neighbour is as good as a random partner.
# torchvision does the same.
#
# </details>
#
# ### Exercise 2: clip by norm
#
# Given a list of gradients, one tensor for each parameter, return a list in which they are clipped
# together to a norm of at most `limit`.


# %% tags=["exercise"]
def clip_together(gradients, limit):
    raise NotImplementedError


check(clip_together)

# %% [markdown]
# <details><summary>Hint</summary>
#
# The norm is the square root of the sum of every square in every tensor. If it is too large,
# multiply all the tensors by the same factor.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def clip_together(gradients, limit):
#     norm = sum(gradient.square().sum() for gradient in gradients).sqrt()
#     factor = limit / max(norm, limit)
#     return [gradient * factor for gradient in gradients]
# ```
#
# One factor for all keeps the step's direction. Clipping each tensor, or each number, on its own
# would turn it.
#
# </details>
#
# ### Exercise 3: warm up, then glide
#
# Many large models are trained with a straight warm-up followed by a cosine. Return the share of
# the peak rate to use at `step`. It should rise in a line from 0 at step 0 to 1 at step `warm_up`,
# and then follow half a cosine wave down to 0 at step `total`.


# %% tags=["exercise"]
def warm_cosine(step, warm_up, total):
    raise NotImplementedError


check(warm_cosine)

# %% [markdown]
# <details><summary>Hint</summary>
#
# As `progress` goes from 0 to 1, `(1 + np.cos(np.pi * progress)) / 2` goes from 1 to 0. Measure the
# progress from the end of the warm-up.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def warm_cosine(step, warm_up, total):
#     if step < warm_up:
#         return step / warm_up
#     progress = (step - warm_up) / (total - warm_up)
#     return (1 + np.cos(np.pi * progress)) / 2
# ```
#
# To train with it, pass `fit` the schedule
# `torch.optim.lr_scheduler.LambdaLR(optimizer, partial(warm_cosine, warm_up=100, total=1410))`,
# where 1,410 is our 30 epochs of 47 batches.
#
# </details>
#
# ### Exercise 4: how many seeds?
#
# Runs scatter with a standard deviation of `scatter` points. Return the smallest whole number of
# seeds, for each of two recipes, at which our margin for luck is no more than `gain`.


# %% tags=["exercise"]
def seeds_needed(scatter, gain):
    raise NotImplementedError


check(seeds_needed)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Set $2 s \sqrt{2 / n}$ equal to the gain, solve for $n$, and round up.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def seeds_needed(scatter, gain):
#     return int(np.ceil(8 * (scatter / gain) ** 2))
# ```
#
# A gain half as large takes four times the seeds. Even then, a true gain of exactly that size
# clears the margin only half the time, so to be fairly sure of seeing it, double the number. For
# gains of a few tenths of a point, you will need more validation pictures as well.
#
# </details>
#
# ### Pencil questions
#
# **Question 1.** With four classes and label smoothing of 0.2, what is the target? By how much does
# the right logit lead the others when the loss is least, and what is that loss?
#
# <details><summary>Answer</summary>
#
# Each class gets 0.05, so the true one has 0.85. The loss is least when the probabilities equal the
# target. Their ratio is then 17, which takes a lead of $\log 17 = 2.8$. The loss is the target's
# entropy, 0.59.
#
# </details>
#
# **Question 2.** A gradient is (3, −4, 12). What does clipping its norm to 6.5 give? And to 20?
#
# <details><summary>Answer</summary>
#
# Its norm is $\sqrt{9 + 16 + 144} = 13$. A limit of 6.5 halves every number, to (1.5, −2, 6). A
# limit of 20 changes nothing.
#
# </details>
#
# **Question 3.** Single runs scatter with a standard deviation of 0.6 points. Over eight seeds
# each, a new trick averages 0.5 points above the baseline. What may you conclude?
#
# <details><summary>Answer</summary>
#
# The margin is $2 \times 0.6 \times \sqrt{2/8}$, or 0.6 points, so the gain could be luck. You may
# not conclude that the trick is useless either: a true gain of a whole point would fit these runs
# about as well as none.
#
# </details>
#
# ## What to read next
#
# The augmentations come from DeVries and Taylor's [Cutout](https://arxiv.org/abs/1708.04552)
# (2017), Zhang and colleagues' [Mixup](https://arxiv.org/abs/1710.09412) (2017) and Cubuk and
# colleagues' [AutoAugment](https://arxiv.org/abs/1805.09501) (2018). Loshchilov and Hutter explain
# AdamW in [Decoupled Weight Decay Regularization](https://arxiv.org/abs/1711.05101) (2017). David
# Picard tried ten thousand seeds on CIFAR-10 in [torch.manual_seed(3407) is all you
# need](https://arxiv.org/abs/2109.08203) (2021). [Chapter 13](13_training_fast.ipynb) returns to
# the whole data set, and asks how quickly it can be learnt.
