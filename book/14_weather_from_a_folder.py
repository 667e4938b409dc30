# %% [markdown]
# # 14. Weather from a folder
#
# CIFAR-10 came to us cleaned, cut to size and split, with 50,000 pictures to learn from. Your own
# project will begin with a folder of a thousand photos, if you are lucky, of every size and from
# who knows where. A popular tutorial takes such a folder, of four kinds of weather, and aims to
# name 95% of them correctly. Its score comes and goes: the same code may reach the target in one
# run, and fall well short in the next. Which run should you believe?
#
# In this chapter you will load a folder of photos, find the copies hiding in it, and split it
# fairly. You will train the tutorial's network, see why its score comes and goes, and replace it
# with a smaller one and a better way of measuring. The chapter runs in five to fifteen minutes,
# and downloads 91 MB the first time.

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
from collections import Counter
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import skimage.data
import torch
from PIL import Image
from torch import nn
from torch.nn import functional

from course import above, between, budget, check, claim, expect_learning, show_data
from vislib import load_image
from vislib.folders.weather import weather_folder
from vislib.plots import plot_confusion, plot_history, plot_shares, show_images

folder = weather_folder()
print(sorted(path.name for path in folder.iterdir() if path.is_dir()))

# %% [markdown]
# ## A folder for each class
#
# The photos are Gbeminiyi Ajayi's Multi-class Weather Dataset (2018, under the CC BY 4.0 licence).
# We have laid them out in the usual way, with one folder for each class, so that labelling a photo
# just means putting it in the right place. torchvision's `ImageFolder` turns that into a data set
# of the kind that you met in chapter 5. We hand it our `load_image`, which turns phone photos
# upright. (A `Counter` counts how often each value occurs.)

# %% tags=["varies"]
from torchvision.datasets import ImageFolder

dataset = ImageFolder(folder, loader=load_image)
classes = dataset.classes
print(dataset.class_to_idx)
print(len(dataset), "photos:", Counter(classes[label] for label in dataset.targets))

# %% tags=["data-picture"] alt="Three photos of each of the four classes: cloudy, rain, shine and sunrise."
starts = [dataset.targets.index(label) for label in range(4)]  # where each class begins
examples = []
for step in (0, 7, 14):
    examples += [dataset.samples[start + step] for start in starts]  # each is (path, label)
titles = [classes[label] for _, label in examples]
show_data("weather", [Path(path) for path, _ in examples], titles, columns=4)

# %% [markdown]
# ## Pitfall: names in another order
#
# A model knows its classes only by number, and `ImageFolder` numbers them in alphabetical order.
# Some tutorials get the names for those numbers by listing the folders again with `glob`, Python's
# search for file names, which gives them in whatever order the disk prefers. To see the damage on
# any disk, we try all 24 possible orders on a *perfect* model, one that always gives the right
# number. Others cut each name out of its path at the last backslash, which only Windows uses.

# %% tags=["data"]
from itertools import permutations
from pathlib import PurePosixPath, PureWindowsPath

right_names = Counter(sum(np.array(order) == classes) for order in permutations(classes))
for count, orders in sorted(right_names.items(), reverse=True):
    print(f"{count} of the 4 classes rightly named: {orders} of the 24 orders")

for path in [PureWindowsPath("weather", "rain"), PurePosixPath("weather", "rain")]:
    after_backslash = str(path).split("\\")[-1]
    print(f"{path} after its last backslash is {after_backslash!r}; its .name is {path.name!r}")

# %% [markdown]
# Only one order in 24 is right, and nine get every name wrong. The loss and the accuracy, which use
# numbers, look as good as ever, while every rainy day is announced as a sunrise. Such code often
# works on its author's computer, whose disk happens to list in order. The last two lines show the
# other mistake: away from Windows there is no backslash, so the "name" is the whole path. A path's
# `.name` is right everywhere. Better still, take the names from the data set's own `classes`, and
# save them with the model.
#
# ## What is in the files
#
# Your counts may differ from ours by a few photos, and so may the splits below. Before trusting a
# folder, look at what is really in it. Opening a file with Pillow reads only its first few bytes,
# so this is quick.

# %% tags=["varies"]
kinds, sizes = Counter(), []
for path, _ in dataset.samples:
    with Image.open(path) as picture:
        kinds[f"named {Path(path).suffix:5} are {picture.format:4} in mode {picture.mode}"] += 1
        sizes.append(picture.size)
for kind, count in kinds.most_common():
    print(f"{count:5} {kind}")
print("smallest:", min(sizes, key=np.prod), " largest:", max(sizes, key=np.prod))

# %% [markdown]
# Some of these "JPEGs" are PNGs or GIFs. Some are grey (mode L), use a palette (P) or have a
# transparency channel (RGBA). A loader that assumed three channels would crash partway through the
# first epoch. `load_image` makes them all RGB.
#
# The sizes matter too. Decoding a photo of several megapixels, only to shrink it, can take longer
# than training on it, and `ImageFolder` does so in every epoch. We will do it once. `read_weather`
# keeps the central square of each photo at the size that we ask for. Averaging the photos of each
# class gives a first impression of the task.

# %% tags=["own-picture"] alt="The average photo of each class. Cloudy and rain are both grey, shine is blue and sunrise is orange with a bright centre."
from vislib.datasets import ImageSet
from vislib.folders.weather import read_weather

photos = read_weather(224)
pixels, labels = photos.values, photos.labels
show_images([pixels[labels == label].float().mean(dim=0) / 255 for label in range(4)], classes)
plt.show()

# %% [markdown]
# Colour alone should find most sunrises. Telling cloud from rain will need texture.
#
# ## Pitfall: the same photo twice
#
# Photos gathered from the web repeat. A file that is an exact copy of another is easy to find,
# since it has the same bytes. But the same picture also turns up resized, trimmed, mirrored or
# brightened, and then no byte is the same. To catch those, `vislib` shrinks every photo to a
# thumbnail, stretches and slides likely pairs until they line up, and asks whether their fine
# detail agrees. Here is its likeness score, which is near 1 for the same picture and near 0 for
# another.

# %% tags=["own-picture"] alt="A rocket on its launch pad, a small copy, a trimmed copy and a cup of coffee. The two copies have a high likeness to the first picture, and the coffee has none."
from vislib.folders.duplicates import likeness_once_aligned, thumbnail

rocket = Image.fromarray(skimage.data.rocket())
others = {
    "shrunk": rocket.resize((120, 80)),
    "trimmed": rocket.crop((20, 15, 625, 420)),
    "another photo": Image.fromarray(skimage.data.coffee()),
}
likeness = {
    name: likeness_once_aligned(thumbnail(rocket), thumbnail(other))
    for name, other in others.items()
}
titles = ["original", *(f"{name}: {value:.1f}" for name, value in likeness.items())]
show_images([rocket, *others.values()], titles)
plt.show()

# %% [markdown]
# `read_weather` has already done this for the whole folder. It gives each photo a *group* number,
# which a photo shares with its copies and near copies.

# %% tags=["varies"]
groups = photos.groups
different_files = {Path(path).read_bytes() for path, _ in dataset.samples}  # a set has no repeats
print(f"{len(dataset)} files, of which {len(different_files)} are different files")
different_pictures = groups.unique()  # each group number once
print(f"and about {round(len(different_pictures), -1)} are different pictures")

# %% [markdown]
# About one photo in seven repeats another. If a random split puts one copy in the training set and
# its twin in the test set, the model is being examined on a question whose answer it has seen. This
# is called a **leak**.
#
# The cure is to split the groups, so that copies travel together. While we are at it, we should
# make the split **stratified**, which means that each class is divided in the same proportions.
# With so few photos, chance could otherwise leave the test set short of rain. `deal` does both. It
# deals the groups out like cards, and returns the number of the part that each photo went to. Here
# are twelve photos of two classes, dealt into two equal parts. The first two are copies.

# %%
from vislib.splitting import accuracy_interval, deal

example_labels = torch.tensor([0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1])
example_groups = torch.tensor([0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10])
print(deal(example_labels, example_groups, shares=[0.5, 0.5]).tolist())

# %% [markdown]
# The two copies went to the same part, and each part got three photos of each class. To measure the
# leak, we need a model that is quick enough to try on many splits. The simplest one memorises the
# training photos, and answers with the label of whichever is closest, pixel by pixel. It is called
# the **nearest neighbour** classifier. We shrink the photos to 8 × 8, and `torch.cdist` gives the
# distance between every pair. In the code, `~` swaps `True` and `False`, and `argmin` finds where
# the smallest value is.
#
# > **Predict.** We will split in two ways, ignoring the copies and keeping them together. How much
# > higher will the first score be: a tenth of a point, or several points?

# %% tags=["varies"]
tiny = functional.adaptive_avg_pool2d(pixels.float(), 8).flatten(1)
distances = torch.cdist(tiny, tiny)


def nearest_neighbour_score(groups, seed):
    is_test = deal(labels, groups, [0.85, 0.15], seed) == 1
    to_training = distances[is_test][:, ~is_test]  # a row for each test photo
    answers = labels[~is_test][to_training.argmin(dim=1)]
    return (answers == labels[is_test]).float().mean().item()


no_groups = torch.arange(len(labels))  # each photo on its own
leaky = np.mean([nearest_neighbour_score(no_groups, seed) for seed in range(50)])
fair = np.mean([nearest_neighbour_score(groups, seed) for seed in range(50)])
print(f"mean of 50 splits: {leaky:.0%} with copies on both sides, {fair:.0%} with them together")

# %% tags=["varies"]
claim("the leak flatters the score by over a point", above(leaky - fair, 0.01))

# %% [markdown]
# Those points are an illusion, since tomorrow's sky will not be a copy of anything. Your own photos
# leak in the same way whenever you take several shots of one scene. Now we make the split that the
# rest of the book will use: part 0 is 70% for training, part 1 is 15% for validation, and part 2 is
# 15% for the test. An `ImageSet` holds pictures with their labels, as the CIFAR-10 splits did, and
# `budget.photos` changes nothing in your run.

# %% tags=["varies"]
parts = deal(labels, groups, [0.7, 0.15, 0.15])
everything = ImageSet(pixels, labels, classes)
train, validation, test = (budget.photos(everything.subset(parts == part)) for part in range(3))
for part, name in enumerate(["training", "validation", "test"]):
    print(f"{name:10} {labels[parts == part].bincount().tolist()}")

# %% [markdown]
# ## A transform for each split
#
# With so few photos, augmentation matters. The tutorial changes each training photo's colours a
# little, and *shears* it, which slants it sideways. The rocket can stand in for a weather photo.

# %% tags=["own-picture"] alt="The rocket photograph four times, each slanted and tinted a little differently."
from torchvision.transforms import v2

vary = v2.Compose([v2.ColorJitter(0.2, 0.2, 0.2), v2.RandomAffine(degrees=0, shear=10)])
torch.manual_seed(0)
show_images([vary(rocket) for _ in range(4)])
plt.show()

# %% [markdown]
# Validation photos must be left as they are, or the score will be both lower and different every
# time. Chapter 12 showed what that costs, and here is how it happens. PyTorch's `random_split`
# divides a data set into `Subset`s, which copy nothing. Each only remembers which items are its
# own, so all of them share one transform. The cure is to give each split a data set of its own.

# %%
from torch.utils.data import Subset, random_split

first, second = random_split(ImageFolder(folder), [0.85, 0.15])
first.dataset.transform = vary  # meant for training only
print("the second split is augmented too:", second.dataset.transform is vary)

first = Subset(ImageFolder(folder, transform=vary), first.indices)
second = Subset(ImageFolder(folder), second.indices)
print("and with a data set for each:", second.dataset.transform is vary)

# %% [markdown]
# Our photos are in memory already, so we use `Batches`, and only the training batches get an
# `augment`. The tutorial normalises with the means and deviations of ImageNet, a large collection
# of everyday photos, and so will we for now.

# %%
from vislib.augment import one_by_one
from vislib.batches import Batches
from vislib.preprocessing import Preprocessing

as_imagenet = Preprocessing(224, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))
training_batches = Batches(train, as_imagenet, 32, shuffle=True, augment=one_by_one(vary))
validation_batches = Batches(validation, as_imagenet, 32)

# %% [markdown]
# ## The tutorial's network
#
# The network has four convolutions with 5 × 5 kernels and no padding, then heavy dropout (0.7) and
# a single linear layer. Its one new idea is **weight normalisation**. Each kernel $w$ is stored as
# two parameters, a direction $v$ and a length $g$:
#
# $$
# w = g \, \frac{v}{\lVert v \rVert}.
# $$
#
# Here $\lVert v \rVert$ is the norm of $v$, as in chapter 11. Gradient descent can then change what
# a kernel looks for without changing how strongly it answers. Batch norm rescales each channel
# anyway, so after a convolution it helps little, but you will meet the idea in networks that have
# no batch norm. To use it, wrap a layer: `weight_norm(nn.Conv2d(3, 12, 5))`, from
# `torch.nn.utils.parametrizations`. The table shows such a layer as *Parametrized*.

# %%
from vislib.models.inspection import layer_table
from vislib.models.weather import small_cnn, weight_norm_cnn

print(layer_table(weight_norm_cnn(), (3, 224, 224)))

# %% [markdown]
# We train it as the tutorial does, with SGD and a cosine schedule. The tutorial also clips the
# gradient, not by its norm as in chapter 12's worked exercises, but by value: any number in it that
# is beyond a limit is cut back to that limit. A **hook** is a function that PyTorch calls for us at
# a certain moment, and this one runs just before each step. The limit, like the strength of the
# augmentation, is our own choice. This is the slow cell of the chapter, and takes most of its time.

# %% tags=["varies", "own-picture"] alt="Loss and accuracy of the tutorial's network over 20 epochs. Validation accuracy soon nears 90 percent, and then jumps up and down from one epoch to the next."
from vislib.schedules import make_schedule
from vislib.training import fit


def clip(optimizer, args, kwargs):  # PyTorch passes these three, and we need none of them
    nn.utils.clip_grad_value_(tutorial.parameters(), 1.0)


torch.manual_seed(0)
tutorial, epochs = weight_norm_cnn(), budget.epochs(20)
optimizer = torch.optim.SGD(tutorial.parameters(), lr=1e-4, momentum=0.9, weight_decay=5e-4)
optimizer.register_step_pre_hook(clip)
schedule = make_schedule("cosine", optimizer, epochs * len(training_batches))
history = list(
    fit(
        tutorial,
        training_batches,
        optimizer,
        epochs,
        schedule=schedule,
        validation=validation_batches,
        seed=0,
    )
)
plot_history(history)
plt.show()
late = [epoch.validation_accuracy for epoch in history[-12:]]
print("validation, last epochs:", " ".join(f"{100 * accuracy:.1f}" for accuracy in late))
print(f"training accuracy: {history[-1].accuracy:.1%}")
expect_learning(history)
claim("it passes 85%", above(max(late), 0.85))
claim("its score swings by over a point", above(max(late) - min(late), 0.01))

# %% [markdown]
# ## Why 95% comes and goes
#
# The score settles somewhere near 90%, but it swings from one epoch to the next. There are about
# 170 validation photos, so one photo is 0.6 points. Some lie near the border between two classes,
# and an epoch's changes to the weights can tip several across. Stop at a lucky epoch, and you have
# a point or two more without a better model. Let the copies leak, and you can gain a little more.
#
# Then there is luck in the choice of photos. Imagine a model that is right on exactly 95% of all
# the weather photos in the world, and draw many test sets of 170 for it. We need no model to try
# this: for each photo, we toss a coin that comes up "right" 95 times in 100. NumPy's `binomial`
# tosses the coins and counts the right answers. The 2.5th and 97.5th **percentiles** are the values
# that 2.5% and 97.5% of the scores fall below, so nearly all the scores lie between them.
#
# > **Predict.** How often will this 95% model score at least 95%?

# %% tags=["own-picture"] alt="Scores of a model whose true accuracy is 95 percent. On 170 photos they spread from about 90 to 99 percent, and on 1,000 photos from about 93 to 97."
random = np.random.default_rng(0)
for count, style in [(170, "C0o-"), (1000, "C1-")]:
    scores = 100 * random.binomial(count, 0.95, size=100_000) / count
    values, times = np.unique(scores, return_counts=True)
    plt.plot(values, times / times.max(), style, markersize=4, label=f"{count:,} test photos")
    low, high = np.percentile(scores, [2.5, 97.5])
    print(f"{count:5} photos: 95% or more in {np.mean(scores >= 95):.0%} of test sets,", end=" ")
    print(f"and nearly always between {low:.0f}% and {high:.0f}%")
plt.gca().set(xlabel="measured accuracy (%)", ylabel="how often (1 is commonest)", xlim=(88, 100))
plt.legend()
plt.show()

# %% [markdown]
# About half the time. A run that scores 97% and one that scores 93% may well have equally good
# models. In real life we reason the other way round, from one measured score to the true accuracies
# that could easily have produced it. That range is a **confidence interval**. We use 95% intervals,
# which contain the true accuracy for 95 test sets in 100, and we print them with the word
# "probably". Chapter 7's "give or take" was a rough one, which goes wrong near 100%, so from now on
# we use a more careful formula, Wilson's.

# %%
for count in (170, 1000, 10_000):
    low, high = accuracy_interval(0.95, count)
    print(f"95% of {count:6,} photos: the true accuracy is probably {low:.1%} to {high:.1%}")

# %% [markdown]
# To *show* that a model reaches 95%, then, the whole interval must lie above it. That takes two
# things: a true accuracy that is comfortably higher, and a measurement on many more than 170
# photos.
#
# ## A smaller network
#
# Look back at the layer table. Nine tenths of the parameters are in the last layer, which has
# separate weights for each of 50 × 50 positions. It must learn "sun at the top left" and "sun at
# the top right" as different facts, from a few hundred sunny photos. And its convolutions see
# patches only about 30 pixels wide, too small to show the shape of a cloud.
#
# Chapter 10 has the cure for both. Global average pooling asks *whether* a feature is there,
# wherever it is. Shrinking the maps early lets the last convolution see most of the picture, and
# saves most of the work. Skies have little fine detail, so we also go down to 96 pixels.

# %% tags=["own-picture"] alt="The small CNN: four convolutions that go from 16 channels at 48 pixels to 128 channels at 6 pixels, then a global average and a linear layer with four logits."
from course.diagrams import draw_network
from vislib.models.inspection import count_flops, count_parameters

stages = [("pool\nconv", shape) for shape in ["32 × 24 × 24", "64 × 12 × 12", "128 × 6 × 6"]]
ending = [("global\naverage", "128"), ("linear", "4 logits")]
draw_network([("conv\nstride 2", "16 × 48 × 48"), *stages, *ending])
plt.show()
for name, network, size in [("tutorial", weight_norm_cnn(), 224), ("small", small_cnn(), 96)]:
    flops = count_flops(network, (3, size, size))
    print(f"{name:8} {count_parameters(network):8,} parameters {flops / 1e6:5.0f} MFLOPs")

# %% [markdown]
# For augmentation we mirror each photo and shift it by whole pixels. We leave the colours alone,
# because here colour *is* the answer: darken a bright day enough and it becomes a dull one.
# Augmentation should change only what does not matter. The optimiser is Muon, from chapter 13, with
# the settings in `small_cnn_optimizer`.

# %%
from functools import partial

from vislib.augment import random_shift
from vislib.evaluation import evaluate
from vislib.models.views import MirrorAverage
from vislib.recipes import small_cnn_optimizer


def train_small(pictures, seed):
    torch.manual_seed(seed)
    model, normalise = small_cnn(), Preprocessing.measure(pictures.images)
    shift, epochs = partial(random_shift, pixels=8), budget.epochs(40)
    batches = Batches(pictures, normalise, 32, shuffle=True, flip=True, augment=shift)
    optimizer = small_cnn_optimizer(model)
    schedule = make_schedule("one-cycle", optimizer, epochs * len(batches))
    expect_learning(list(fit(model, batches, optimizer, epochs, schedule=schedule, seed=seed)))
    return model, normalise


def score(model, normalise, pictures):
    return evaluate(MirrorAverage(model), Batches(pictures, normalise))


# %% [markdown]
# `MirrorAverage` is chapter 13's test-time augmentation: it averages the logits for each photo and
# for its mirror image. Notice that we have changed the training as well as the network, so we
# cannot credit any gain to the network alone. The recipe `weather-cnn` gives the tutorial's network
# a better optimiser and schedule, and it still falls short, at 93.5% in the book's benchmark.
#
# ## Cross-validation
#
# A network that trains in seconds lets us measure properly. Put the test photos aside, and deal all
# the others into five parts, called **folds**. Train on four folds and score the fifth, and do that
# five times, so that each fold is held out once. This is **cross-validation**. Every photo gets an
# answer from a model that never saw it, and the score rests on 950 photos instead of 170.

# %% tags=["varies"]
small = ImageSet(read_weather(96).values, labels, classes, [file.path for file in photos.files])
known = small.subset(parts != 2)
folds = deal(known.labels, groups[parts != 2], [1, 1, 1, 1, 1])

results = []
for fold in range(5):
    fold_model, fold_normalise = train_small(budget.photos(known.subset(folds != fold)), seed=fold)
    results.append(score(fold_model, fold_normalise, known.subset(folds == fold)))
    print(f"fold {fold + 1}: {results[-1].accuracy:.1%}")

confusion = sum(result.confusion for result in results)
accuracy = (confusion.trace() / confusion.sum()).item()  # the trace is the sum of the diagonal
low, high = accuracy_interval(accuracy, len(groups[parts != 2].unique()))
print(f"all folds: {accuracy:.1%}, probably {low:.1%} to {high:.1%}")
claim("the small CNN scores about 96% over the five folds", between(accuracy, 0.945, 0.98))

# %% [markdown]
# Single folds still swing by a few points, just as the coin tosses said they would, but the total
# is much steadier, at about 96%. The book's benchmark repeats it over all the photos with three
# seeds, and gets between 96% and 97% each time.
#
# Have we reached the tutorial's target, then? Probably, but we have not shown it. The interval, for
# which we counted groups because a copy is not new evidence, reaches down to 94% or 95%, and just
# where it starts is the luck of the run. We also chose the network's settings by
# this same cross-validation, which flatters it a little. What we can report is "about 96%, give or
# take a point or so".
#
# The five confusion matrices, added up, show where the remaining mistakes are.

# %% tags=["varies", "own-picture"] alt="The confusion matrix over five folds. Nearly all photos are on the diagonal, and most of the others are in the row or the column for cloudy."
plot_confusion(confusion, classes)
plt.show()
mistakes = confusion.sum() - confusion.trace()
print(f"{confusion[0, 2] + confusion[2, 0]} of {mistakes} mistakes mix up cloudy and shine")
about_cloud = confusion[0, 1:].sum() + confusion[1:, 0].sum()
claim("most mistakes involve the cloudy class", above(about_cloud / mistakes, 0.5))

# %% tags=["varies", "data-picture"] alt="Photos labelled cloudy that the model called shine, and the reverse. Skies with both cloud and blue could have either label."
mixed_up, titles = [], []
for fold, result in enumerate(results):
    paths = known.subset(folds == fold).paths
    for path, truth, answer in zip(paths, result.labels, result.predictions, strict=True):
        if {classes[truth], classes[answer]} == {"cloudy", "shine"}:
            mixed_up.append(path)
            titles.append(f"labelled {classes[truth]}")
if mixed_up:
    show_data("weather", mixed_up[:12], titles[:12], columns=4)

# %% [markdown]
# Picture white clouds in a blue sky. Is that cloudy, or shine? The collection has such skies under
# both labels. When classes overlap, no model can reach 100%, and the last points are better won by
# deciding what the labels mean than by changing the network.
#
# ## The final model
#
# Cross-validation scores a *method*, and leaves us with five models. For the one to keep, we train
# once more on all five folds. Then we open the test set, once.

# %% tags=["varies"]
model, normalise = train_small(budget.photos(known), seed=0)
result = score(model, normalise, small.subset(parts == 2))
low, high = accuracy_interval(result.accuracy, len(groups[parts == 2].unique()))
print(f"test accuracy: {result.accuracy:.1%}, probably {low:.1%} to {high:.1%}")
claim("the final model passes 91% on the test", above(result.accuracy, 0.91))

# %% [markdown]
# Expect anything from 93% to 99%. The seed or the processor's rounding can move it by a photo or
# two, and the choice of test photos moves it more: with another deal of the same photos, this
# network got under 95%. (We chose its settings under that deal, so most of these photos helped to
# choose them.) One small test cannot settle the question either way. Report it as it comes, with its
# interval, since trying other seeds or deals until it passed would make it worthless.
#
# Finally we save the model with its classes and preprocessing, load it again, and ask about a photo
# that is not in the collection at all.

# %% tags=["varies", "own-picture"] alt="The rocket photograph, taken against a deep blue evening sky, and the model's probability for each kind of weather."
import tempfile

from vislib.prediction import probabilities
from vislib.runs import Run, load_run, save_run

place = tempfile.mkdtemp()  # to keep it, name a folder such as "runs/weather"
save_run(Run(model, classes, normalise, "small_cnn", mirror=True), place)

run = load_run(place)
show_images([rocket])
plot_shares(run.classes, probabilities(run, [rocket])[0], "the model's probability")
plt.show()

# %% [markdown]
# A clear evening with floodlights is none of our four classes, but the model has to pick one.
# Chapter 16 returns to that. Try the view from your own window, with `load_image("window.jpg")` in
# place of `rocket`.
#
# ## Recap
#
# A folder for each class is all the labelling that `ImageFolder` needs, but look at the files
# first, and decode them only once. Keep copies together when you split, stratify by class, and
# augment only the training photos. On 170 photos, a score of 95% could mean anything from 91% to
# 98%, so use cross-validation and quote an interval. A small network with global average pooling
# scores about 96% for a fiftieth of the arithmetic, and is quick enough to measure properly. Even
# so, a thousand photos are too few to be sure that it is above 95%.
#
# ## Exercises
#
# ### Exercise 1: count the leak
#
# Given each photo's group number, and a mask that is `True` for the test photos, return how many
# test photos share a group with a photo that is *not* in the test set.


# %% tags=["exercise"]
def count_leaked(groups, is_test):
    raise NotImplementedError


check(count_leaked)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `torch.isin(a, b)` says, for each element of `a`, whether it occurs in `b`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def count_leaked(groups, is_test):
#     return torch.isin(groups[is_test], groups[~is_test]).sum().item()
# ```
#
# `count_leaked(groups, parts == 2)` is 0 for our split. Try it on `torch.rand(len(groups)) < 0.15`.
#
# </details>
#
# ### Exercise 2: weight normalisation
#
# `direction` has the shape of a convolution's weight, (kernels, channels, height, width), and
# `length` has one number for each kernel. Return the weight in which each kernel points the way of
# its direction, and has its length as its norm.


# %% tags=["exercise"]
def normalised_weight(direction, length):
    raise NotImplementedError


check(normalised_weight)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `direction.flatten(1)` has a row for each kernel. To multiply each kernel by a number of its own,
# give the numbers the shape (kernels, 1, 1, 1).
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def normalised_weight(direction, length):
#     norms = direction.flatten(1).norm(dim=1)
#     return direction * (length / norms).view(-1, 1, 1, 1)
# ```
#
# Doubling `direction` changes nothing. Only `length` can make a kernel stronger.
#
# </details>
#
# ### Exercise 3: an interval without a formula
#
# The **bootstrap** imitates new test sets by drawing from the one that we have. `right` is a NumPy
# array with 1 for each right answer and 0 for each wrong one. Draw 2,000 test sets of the same size
# from it, *with replacement*, so that a photo can be drawn twice. Return the 2.5th and 97.5th
# percentiles of their accuracies.


# %% tags=["exercise"]
def bootstrap_interval(right):
    raise NotImplementedError


check(bootstrap_interval)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `np.random.default_rng().choice(right, size=(2000, len(right)))` draws them all at once, one test
# set to a row.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def bootstrap_interval(right):
#     test_sets = np.random.default_rng(0).choice(right, size=(2000, len(right)))
#     return np.percentile(test_sets.mean(axis=1), [2.5, 97.5])
# ```
#
# The same trick gives an interval for any score, such as one class's precision. It fails when every
# answer is right, since then so is every draw.
#
# </details>
#
# ### Pencil questions
#
# **Question 1.** A model is right on 80% of new photos, and on every copy of a training photo. Of
# its 200 test photos, 30 are such copies. What score should you expect?
#
# <details><summary>Answer</summary>
#
# It gets the 30 copies, and 136 of the other 170. That is 166 out of 200, or 83%, so the leak adds
# three points.
#
# </details>
#
# **Question 2.** A model gets all of 20 test photos right. What margin does chapter 7's formula
# give? How often would a model whose true accuracy is 90% do as well?
#
# <details><summary>Answer</summary>
#
# With $a = 1$ the formula gives a margin of zero, as if perfection were certain. Yet a 90% model
# gets all twenty right with a probability of $0.9^{20}$, about one time in eight. That is why we
# use Wilson's interval, which here reaches down to 84%.
#
# </details>
#
# **Question 3.** A kernel has the direction $v = (3, 4)$ and the length $g = 10$. What are its
# weights? What are they if $v$ is doubled, or if $g$ is?
#
# <details><summary>Answer</summary>
#
# The norm of $v$ is 5, so the weights are (6, 8). Doubling $v$ doubles its norm too, and changes
# nothing. Doubling $g$ gives (12, 16).
#
# </details>
#
# ## What to read next
#
# Björn Barz and Joachim Denzler found that CIFAR-10 leaks too, in [Do We Train on Test
# Data?](https://arxiv.org/abs/1902.00423) (2019). Weight normalisation is from Tim Salimans and
# Diederik Kingma's [paper](https://arxiv.org/abs/1602.07868) (2016). The [next
# chapter](15_transfer_and_distillation.ipynb) gets more from the same photos, by starting from a
# network that has already seen a million others.
