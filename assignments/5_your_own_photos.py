# %% [markdown]
# # Assignment 5: Your own photos, audited
#
# With a pretrained network, a classifier for your own photos takes a few lines, and it will
# probably report a fine score. Should anyone believe it? In this assignment you will collect the
# photos, train the classifier, and then examine it as a doubtful customer would. Has it seen the
# answers? Which classes does it fail on? Does it know when it is guessing? You need chapters 14 to
# 16, an hour with a camera, and an evening or two. The marks are for the audit, so a poor
# classifier that is honestly measured can earn them all.
#
# Replace each `YOUR CODE HERE` and the `raise` below it with your code, and each `YOUR ANSWER HERE`
# with a short paragraph. Use only NumPy and any function that a task names, and leave the arrays
# that you are given as they were. The check after each task tries a case or two, and marking tries
# more, so read each task for what it promises. Marking skips the cells that begin with `#
# Experiment`, so your functions must not use names that are made there. It also restores any given
# code that you change. It has none of your photos, so touch them only in experiments.
#
# There are 50 marks: 38 for code and 12 for written answers.

# %% tags=["setup"]

# %%
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import skimage.data
import torch
from PIL import Image

from assignments.checking import expect, run_now
from course import budget
from vislib.evaluation import infer
from vislib.folders.head import train_linear
from vislib.folders.layout import find_layout
from vislib.folders.photos import read_photos
from vislib.folders.weather import weather_folder
from vislib.models.backbones import preprocessing_for, timm_model
from vislib.plots import plot_confusion, show_images
from vislib.splitting import accuracy_interval

# %% [markdown]
# ## Your photos
#
# Choose three to five classes that are easy to mix up, such as kinds of leaf, of coin or of bread.
# For each class, find at least twenty different scenes, with another object, place or light in
# each, and take two or three shots of every scene. Put each class in a folder of its own, inside
# one folder, and type that folder's path as `FOLDER` below.
#
# **Hand in no photos.** A notebook keeps every picture that it shows, and so whoever gets the file
# gets those too. For that reason, this one shows none. It saves its galleries in `runs/audit`,
# beside the notebook, for you to open and keep to yourself. If you show a photo or print its name
# in a cell of your own, clear that output before you hand in. Do not photograph people, documents
# or screens, and remember that a phone's photos often record where they were taken. To use Colab,
# you must upload them to Google.
#
# With no folder named, the notebook uses a part of chapter 14's weather photos, which lets you
# start at once. Ask your lecturer whether you may hand that in. The first run downloads chapter
# 15's ResNet-18 (47 MB), and the weather photos if it needs them (91 MB).


# %%
def read_some(folder, preprocessing, most):
    """Up to `most` photos of each class, in the order of their names."""
    layout = find_layout(folder)
    by_class = [[one for one in layout.photos if one.label == name] for name in layout.classes]
    chosen = [photo for members in by_class for photo in members[:most]]
    photos = read_photos(replace(layout, photos=chosen), preprocessing, progress=False)
    print(f"Read {len(photos.files)} of {len(layout.photos)} photos.", end=" ")
    print(f"{len(photos.unreadable)} could not be opened.")
    return photos.values, photos.labels.numpy(), layout.classes


def save_gallery(name, pictures, titles, columns):
    path = Path("runs", "audit", f"{name}.png")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure = show_images(pictures, titles, columns)
    figure.savefig(path)
    plt.close(figure)  # so that the notebook never holds it
    print(f"Open {path} to see them.")


# %%
# Experiment: read the photos, and turn each into the 512 features of a frozen ResNet-18.
FOLDER = None  # for example, "photos/leaves"
MOST = 100  # photos of each class

pretrained = budget.download()
backbone = timm_model(name="resnet18.tv_in1k", pretrained=pretrained)
preprocessing = preprocessing_for(backbone, size=128)
pixels, labels, classes = read_some(FOLDER or weather_folder(), preprocessing, MOST)
features = infer(backbone, map(preprocessing, pixels.split(32))).numpy()
print(dict(zip(classes, np.bincount(labels).tolist(), strict=True)))

# %% [markdown]
# ## Leaks
#
# Two shots of one scene are hardly two pieces of evidence, so the audit begins by finding them.
# Here the **likeness** of two photos is chapter 15's cosine similarity between their features,
# which is 1 for the same photo, and lower the more they differ. Two photos are *linked* if their
# likeness is at least some threshold. As a camera pans, the first shot may be linked to the second
# and the second to the third, although the first and the third are not. All three belong in one
# group.
#
# ### Task 1: groups of near copies (6 marks)
#
# `likeness` is a symmetric matrix, with a row and a column for each photo. Two photos are in the
# same group if a chain of links, however long, leads from one to the other. Return an array of
# integers with each photo's group number, which is the position of that group's first photo. A
# photo with no links is a group on its own.


# %%
def group_copies(likeness, threshold):
    # BEGIN SOLUTION
    groups = np.arange(len(likeness))
    for photo, row in enumerate(likeness):
        touched = np.append(groups[row >= threshold], groups[photo])
        groups[np.isin(groups, touched)] = touched.min()
    return groups
    # END SOLUTION


# %% name="groups" marks=6
@run_now
def check_group_copies():
    likeness = np.array([[1, 0.2, 0.9], [0.2, 1, 0.1], [0.9, 0.1, 1]])
    expect(group_copies, likeness, 0.8, gives=[0, 1, 0])
    chain = np.array([[1, 0.1, 0.9], [0.1, 1, 0.9], [0.9, 0.9, 1]])
    expect(group_copies, chain, 0.8, gives=[0, 0, 0])
    # BEGIN HIDDEN TESTS
    from scipy.sparse.csgraph import connected_components

    random = np.random.default_rng(0)
    for count, threshold in [(1, 0.5), (12, 2.0), (40, 63 / 64), (40, 60 / 64), (90, 63 / 64)]:
        # Sixty-fourths are exact, and neighbours in a shuffled row make long chains.
        places = random.permutation(np.cumsum(random.choice([1, 1, 1, 1, 3, 6], count)))
        likeness = 1 - np.abs(places[:, None] - places) / 64
        _, parts = connected_components(likeness >= threshold)
        expected = (parts[:, None] == parts).argmax(axis=1)
        expect(group_copies, likeness, threshold, gives=expected)
    # END HIDDEN TESTS


# %% [markdown]
# No threshold suits every folder, so choose yours by looking. The gallery shows the six weakest
# links, with each pair of photos one above the other. If those are still shots of one scene, lower
# `THRESHOLD`. A few links between different scenes do little harm, as long as no group grows large.
# It helps that you know how many scenes there were. Choose before you see any score.

# %%
# Experiment: the groups at several thresholds, and the links that yours makes.
THRESHOLD = 0.92 if pretrained else 0.99999  # to random weights, all photos look alike

directions = features / np.linalg.norm(features, axis=1, keepdims=True)
likeness = directions @ directions.T
likeness = (likeness + likeness.T) / 2  # rounding may have left it a little lopsided
for threshold in sorted({0.8, 0.85, 0.9, 0.95, 0.99, THRESHOLD}):
    _, sizes = np.unique(group_copies(likeness, threshold), return_counts=True)
    print(f"threshold {threshold:<4}: {len(sizes):4} groups, the largest of {sizes.max()} photos")

groups = np.asarray(group_copies(likeness, THRESHOLD))
links = sorted(np.argwhere(np.triu(likeness >= THRESHOLD, 1)), key=lambda pair: likeness[*pair])
if links:
    pairs = np.array(links[:6])
    titles = [f"{likeness[*pair]:.3f}" for pair in pairs] + [""] * len(pairs)
    save_gallery("links", pixels[pairs.T.flatten()], titles, columns=len(pairs))

# %% [markdown]
# ### Question A: your photos and your threshold (3 marks)
#
# Say what your classes are and how the photos were taken (for the weather, as far as you can tell),
# and what you saw that settled your threshold. What goes wrong if it is too high, and what if it is
# too low? Name something besides the subject that could give a class away in your photos, and which
# no grouping would cure.

# %% [markdown] name="question_a" marks=3
# All the figures in this scheme are for the 400 weather photos. A threshold of 0.92 makes 370
# groups, the largest of 6 photos, although most of its weakest links join different skies. At 0.8,
# one group swallows over half of the photos.
#
# - 1 mark: the classes, the numbers of scenes and shots, and a threshold chosen from the pairs or
#   from the known number of scenes, and not from the accuracy.
# - 1 mark: too high, and shots of one scene are parted, so they can leak. Too low, and chains join
#   different scenes into a few huge groups, which cannot be shared out evenly.
# - 1 mark: something that goes with a class in all its scenes, such as a table, a camera, a time of
#   day or a website's watermark. It is on both sides of any split, so only new photos expose it.

# %% [markdown]
# We have too few photos to waste any, so we will use cross-validation. The folds must keep each
# group whole, and should each get a fair share of every class. It is like packing suitcases: put
# the bulky things in first, and let the small ones fill the gaps.
#
# ### Task 2: folds that keep groups whole (6 marks)
#
# Return an array of integers with each photo's fold, from 0 to `count - 1`. Group numbers are any
# whole numbers from 0 up. Place the groups from the largest to the smallest, and among those of one
# size, the lowest group number first. A group's class is the label of its first photo. Put the
# group in the fold that so far has the fewest photos with that label. If several tie, take the one
# with the fewest photos of any label, and then the lowest fold number. A group may hold several
# labels. In counting a fold's photos, use each photo's own label.


# %%
def assign_folds(groups, labels, count):
    # BEGIN SOLUTION
    folds = np.zeros(len(groups), dtype=int)
    held = np.zeros((count, labels.max() + 1), dtype=int)
    numbers, sizes = np.unique(groups, return_counts=True)
    for number in numbers[np.argsort(-sizes, kind="stable")]:
        own = labels[groups == number]
        fold = min(range(count), key=lambda one: (held[one, own[0]], held[one].sum()))
        folds[groups == number] = fold
        held[fold] += np.bincount(own, minlength=held.shape[1])
    return folds
    # END SOLUTION


# %% name="folds" marks=6
@run_now
def check_assign_folds():
    groups, labels = np.array([0, 1, 1, 1, 4, 5]), np.array([0, 0, 0, 0, 0, 1])
    expect(assign_folds, groups, labels, 2, gives=[1, 0, 0, 0, 1, 1])
    expect(assign_folds, np.array([7, 2, 5, 3]), np.array([1, 0, 1, 0]), 2, gives=[1, 0, 0, 1])
    # BEGIN HIDDEN TESTS
    random = np.random.default_rng(0)
    for size, classes, count in [(3, 2, 5), (30, 2, 2), (80, 3, 4), (150, 5, 5)]:
        groups = 3 * random.integers(size, size=size)
        strays = random.random(size) < 0.3
        labels = np.where(strays, random.integers(classes, size=size), groups // 3 % classes)
        expected = np.full(size, -1)
        for _, group in sorted({(-np.sum(groups == one), one) for one in groups}):
            kin = labels == labels[groups == group][0]
            loads = [(sum(kin[expected == one]), sum(expected == one)) for one in range(count)]
            expected[groups == group] = loads.index(min(loads))
        expect(assign_folds, groups, labels, count, gives=expected)
    # END HIDDEN TESTS


# %% [markdown]
# ### Task 3: an answer for every photo (5 marks)
#
# `classify(known_features, known_labels, new_features)` trains a new classifier on the known
# photos, and returns a row of logits for each new one. Call it once for each fold number that
# occurs in `folds`, to answer that fold's photos from all the others. Return the logits as one
# array, with a row for each photo in the original order. Fold numbers may have gaps, and a class
# may be missing from `labels`, so let `classify` decide how many columns there are.


# %%
def held_out_logits(features, labels, folds, classify):
    # BEGIN SOLUTION
    rows = {}
    for fold in np.unique(folds):
        new = folds == fold
        logits = classify(features[~new], labels[~new], features[new])
        rows.update(zip(np.flatnonzero(new), logits, strict=True))
    return np.array([rows[photo] for photo in range(len(folds))])
    # END SOLUTION


# %% name="held_out" marks=5
@run_now
def check_held_out_logits():
    def add_known(known_features, known_labels, new_features):
        return new_features + [known_features.sum(), known_labels.sum()]

    features, labels = np.array([[1.0], [10], [100]]), np.array([0, 1, 1])
    expected = [[11, 2], [111, 11], [110, 101]]
    expect(held_out_logits, features, labels, np.array([0, 1, 0]), add_known, gives=expected)
    # BEGIN HIDDEN TESTS
    random, calls = np.random.default_rng(0), []

    def by_totals(known_features, known_labels, new_features):
        calls.append(len(new_features))
        return new_features @ known_features.T @ np.eye(6)[known_labels]

    for numbers in [[0, 1], [0, 1, 2, 3, 4], [1, 2, 7]]:
        features, labels = random.normal(size=(40, 3)), random.integers(4, size=40)
        folds = random.choice(numbers, 40)
        expected = (features @ features.T * (folds[:, None] != folds)) @ np.eye(6)[labels]
        calls.clear()
        expect(held_out_logits, features, labels, folds, by_totals, gives=expected)
        assert len(calls) == len(numbers), "Call `classify` once for each fold that occurs."
    # END HIDDEN TESTS


# %% [markdown]
# A photo is **leaked** if another photo of its group is in a different fold, since the classifier
# that answers it has then learned from its twin.
#
# ### Task 4: measure the leak (4 marks)
#
# `right` is `True` for each photo that was answered correctly. Return three numbers between 0 and
# 1: the share of the photos that are leaked, the accuracy on those, and the accuracy on the others.
# An accuracy on no photos is `np.nan`, which stands for "not a number".


# %%
def measure_leak(groups, folds, right):
    # BEGIN SOLUTION
    leaked = ((groups[:, None] == groups) & (folds[:, None] != folds)).any(axis=1)
    accuracies = [right[which].mean() if which.any() else np.nan for which in (leaked, ~leaked)]
    return leaked.mean(), *accuracies
    # END SOLUTION


# %% name="leak" marks=4
@run_now
def check_measure_leak():
    groups, right = np.array([0, 0, 2, 3, 4]), np.array([True, True, True, False, False])
    expect(measure_leak, groups, np.array([0, 1, 0, 1, 0]), right, gives=(2 / 5, 1, 1 / 3))
    expect(measure_leak, groups, np.array([0, 0, 1, 1, 0]), right, gives=(0, np.nan, 3 / 5))
    # BEGIN HIDDEN TESTS
    random = np.random.default_rng(0)
    for size, count in [(30, 2), (60, 3), (90, 5)]:
        groups, folds = 7 * random.integers(size // 2, size=size), random.integers(count, size=size)
        right = random.random(size) < 0.6
        spread = np.array([len(set(folds[groups == group])) > 1 for group in groups])
        expected = spread.mean(), right[spread].mean(), right[~spread].mean()
        expect(measure_leak, groups, folds, right, gives=expected)
    pair = np.array([True, False])
    expect(measure_leak, np.array([5, 5]), np.array([2, 1]), pair, gives=(1, 0.5, np.nan))
    # END HIDDEN TESTS


# %% [markdown]
# Now for the classifier, which is chapter 15's linear layer on frozen features. We make five folds,
# and put fold 0 away as the test set. The other four are for the audit. We cross-validate on them
# twice: with your folds, and with careless ones, which treat every photo as a group of its own.
#
# > **Predict.** What share of your photos will the careless folds leak, and how many points of
# > accuracy will that be worth?

# %%
# Experiment: the same photos and the same classifier, in careless folds and in fair ones.


def classify(known_features, known_labels, new_features):
    mean, deviation = known_features.mean(axis=0), known_features.std(axis=0) + 0.01
    known, new = (
        torch.tensor((rows - mean) / deviation) for rows in (known_features, new_features)
    )
    layer, _ = train_linear(known.float(), torch.tensor(known_labels), len(classes), decay=0.1)
    return layer(new.float()).detach().numpy()


folds = np.asarray(assign_folds(groups, labels, 5))
assert len(set(folds)) == 5, "There are fewer than five groups. Raise THRESHOLD."
print("Photos of each class in each fold, of which none should be 0:")
print(np.array([np.bincount(labels[folds == fold], minlength=len(classes)) for fold in range(5)]))

audit, test = np.flatnonzero(folds != 0), np.flatnonzero(folds == 0)
careless = np.asarray(assign_folds(np.arange(len(audit)), labels[audit], 4))
outcomes = {}
for name, dealt in [("careless", careless), ("fair", folds[audit])]:
    logits = held_out_logits(features[audit], labels[audit], dealt, classify)
    right = logits.argmax(axis=1) == labels[audit]
    share, on_leaked, on_others = measure_leak(groups[audit], dealt, right)
    outcomes[name] = right.mean(), share
    print(f"{name}: accuracy {right.mean():.1%}, with {share:.0%} of {len(audit)} photos leaked")
    if share:
        print(f"  {on_leaked:.1%} on the leaked photos, and {on_others:.1%} on the others")

# %% [markdown]
# ### Question B: what the leak was worth (3 marks)
#
# Report both accuracies, and their difference as a number of photos. Which would you tell a
# customer, and how much does the difference show? A classmate says that the fair folds must be free
# of leaks, since `measure_leak` gives 0 for them. What is wrong with that argument?

# %% [markdown] name="question_b" marks=3
# The careless folds leak 11% of the weather photos, and both kinds of fold score about 93%, a photo
# apart. Expect a larger gap from a student with several shots of every scene.
#
# - 1 mark: both accuracies, and the fair one for the customer, whose photos will be of new scenes.
# - 1 mark: a conclusion of the right strength. A few photos either way could come from dealing the
#   folds differently, and a classifier that is nearly always right has little to gain from a leak.
# - 1 mark: it is circular. The folds were made from the same groups that measure them, so the
#   answer is 0 whatever the threshold, and twins that the likeness missed still leak.

# %% [markdown]
# ## Errors
#
# From here on, we use the answers from the fair folds. One accuracy can hide a class that is nearly
# always missed, so we take it apart.
#
# ### Task 5: the confusion matrix (3 marks)
#
# Return a square array of counts, with a row for each true class and a column for each predicted
# one. There are `count` classes, and some may not occur.


# %%
def count_confusion(labels, predictions, count):
    # BEGIN SOLUTION
    confusion = np.zeros((count, count), dtype=int)
    np.add.at(confusion, (labels, predictions), 1)
    return confusion
    # END SOLUTION


# %% name="confusion" marks=3
@run_now
def check_count_confusion():
    expect(count_confusion, np.array([0, 0, 1]), np.array([0, 1, 1]), 2, gives=[[1, 1], [0, 1]])
    # BEGIN HIDDEN TESTS
    random = np.random.default_rng(0)
    for present, count in [([0, 1, 2], 3), ([0, 2], 5), ([1], 2)]:
        labels, predictions = random.choice(present, (2, 50))
        expected = np.eye(count)[labels].T @ np.eye(count)[predictions]
        expect(count_confusion, labels, predictions, count, gives=expected)
    # END HIDDEN TESTS


# %% [markdown]
# A class's **recall** is the share of its photos that were found. But ten shots of one easy scene
# should not outvote a single shot of a hard one, nor make us ten times as sure. So each group gets
# one vote.
#
# ### Task 6: recall, with a vote for each group (5 marks)
#
# Keep only the photos whose true class is `label`. For each group, find the share of its kept
# photos that were predicted correctly. The recall is the mean of these shares. Return it, and the
# low and high ends of its interval. Those come from chapter 14's `accuracy_interval(recall, n)`,
# where `n` is the number of votes. If the class has no photos, we know nothing, so return `np.nan`,
# 0 and 1.


# %%
def recall_by_group(labels, predictions, groups, label):
    # BEGIN SOLUTION
    own = labels == label
    votes = [np.mean(predictions[own & (groups == one)] == label) for one in np.unique(groups[own])]
    if not votes:
        return np.nan, 0, 1
    return np.mean(votes), *accuracy_interval(np.mean(votes), len(votes))
    # END SOLUTION


# %% name="recall" marks=5
@run_now
def check_recall_by_group():
    labels, predictions = np.array([0, 0, 0, 0, 1]), np.array([0, 0, 0, 1, 0])
    groups = np.array([0, 0, 0, 3, 4])
    expect(recall_by_group, labels, predictions, groups, 0, gives=(0.5, 0.09453, 0.90547))
    # BEGIN HIDDEN TESTS
    random = np.random.default_rng(0)
    labels, groups = random.integers(3, size=90), 2 * random.integers(25, size=90)
    predictions = np.where(random.random(90) < 0.6, labels, random.integers(4, size=90))
    for label in range(3):
        own = labels == label
        shots = np.bincount(groups[own])
        recall = np.average(predictions[own] == label, weights=1 / shots[groups[own]])
        expected = recall, *accuracy_interval(recall, np.count_nonzero(shots))
        expect(recall_by_group, labels, predictions, groups, label, gives=expected)
    expect(recall_by_group, labels, predictions, groups, 3, gives=(np.nan, 0, 1))
    # END HIDDEN TESTS


# %%
# Experiment: where the mistakes are, and the twelve that were made with most confidence.
logits = held_out_logits(features[audit], labels[audit], folds[audit], classify)
truths, predictions = labels[audit], logits.argmax(axis=1)
plot_confusion(count_confusion(truths, predictions, len(classes)), classes)
plt.show()
recalls = {}
for label, name in enumerate(classes):
    recalls[name], low, high = recall_by_group(truths, predictions, groups[audit], label)
    print(f"{name:15} recall {recalls[name]:4.0%}, probably {low:.0%} to {high:.0%}")

surest_first = torch.tensor(logits).softmax(dim=1).amax(dim=1).argsort(descending=True).tolist()
if worst := [one for one in surest_first if predictions[one] != truths[one]][:12]:
    titles = [f"{classes[truths[one]]},\ncalled {classes[predictions[one]]}" for one in worst]
    save_gallery("mistakes", pixels[audit[worst]], titles, columns=4)

# %% [markdown]
# ### Question C: the mistakes (3 marks)
#
# Which class has the lowest recall, what is it taken for, and how sure can you be that it is really
# the hardest? Open the gallery, and sort its mistakes by their likely cause, in words and with
# counts. What photos would you collect next? (If there are no mistakes, say how low each recall
# could still be, and which photos you would take to find some.)

# %% [markdown] name="question_c" marks=3
# Cloudy has the lowest recall, 86% (76% to 92%), and is mostly called shine. But shine's 90% (81%
# to 95%) is too close to rank them. Several mistakes are blue skies with clouds, which fit both
# labels.
#
# - 1 mark: the class and its commonest confusion, read along the row, with a judgement that uses
#   the intervals. With a few dozen scenes in a class, the order is usually in doubt.
# - 1 mark: causes with counts, which tell a doubtful label or an overlap between classes from a
#   clear photo that the classifier got wrong.
# - 1 mark: a plan that follows from those causes, with new scenes and not more shots of old ones.

# %% [markdown]
# ## Confidence
#
# An answer's **confidence** is its softmax probability. As in chapter 16, we repair it by dividing
# the logits by a temperature. This time you will find that temperature yourself.
#
# ### Task 7: the temperature (4 marks)
#
# Return whichever of `candidates` gives the least mean loss when the logits are divided by it. A
# photo's loss is minus the logarithm of its true class's softmax probability. No two candidates
# tie. A small temperature can take the logits into the thousands, where `np.exp` overflows and a
# probability rounds to 0, and your losses must still be correct. Chapter 6's first exercise shows
# how.


# %%
def best_temperature(logits, labels, candidates):
    # BEGIN SOLUTION
    def loss(temperature):
        scaled = logits / temperature
        totals = np.logaddexp.reduce(scaled, axis=1)
        return np.mean(totals - scaled[np.arange(len(labels)), labels])

    return min(candidates, key=loss)
    # END SOLUTION


# %% name="temperature" marks=4
@run_now
def check_best_temperature():
    # It is right three times in four, and at a temperature of 2 it says about 73%.
    logits, labels = np.array([[2.0, 0]] * 4), np.array([0, 0, 0, 1])
    expect(best_temperature, logits, labels, np.array([0.001, 1, 2, 4]), gives=2)
    # BEGIN HIDDEN TESTS
    random = np.random.default_rng(0)
    cases = []
    for classes, scale, offset in [(2, 0.4, 0), (3, 3.0, 0), (5, 1.5, 3000)]:
        honest = random.normal(0, 2, (200, classes))
        labels = (honest + random.gumbel(size=honest.shape)).argmax(axis=1)
        logits = scale * honest + offset * random.normal(size=(200, 1))
        cases.append((logits, labels, random.permutation([0.001, *np.geomspace(0.2, 6, 12)])))
    one_blunder = np.array([[1.0, 0]] * 199 + [[0, 1000]])
    cases.append((one_blunder, np.zeros(200, dtype=int), np.array([0.5, 0.1, 1])))
    for logits, labels, candidates in cases:
        tensors = [(torch.tensor(logits / one), torch.tensor(labels)) for one in candidates]
        least = np.argmin([torch.nn.functional.cross_entropy(*pair) for pair in tensors])
        expect(best_temperature, logits, labels, candidates, gives=candidates[least])
    # END HIDDEN TESTS


# %% [markdown]
# A classifier need not answer every time. It can **abstain** when its confidence is below a
# cut-off, and leave that photo to a person. The share that it does answer is its **coverage**. We
# want as much coverage as we can get, while the answers that it gives are accurate enough.
#
# ### Task 8: when to abstain (5 marks)
#
# A photo is answered if its confidence is at least the cut-off, so photos of equal confidence are
# answered together or not at all. Of the values in `confidence`, find the lowest cut-off at which
# the accuracy on the answered photos is at least `target`. Return it and its coverage. If there is
# none, return `np.inf` and 0. Beware that the accuracy can fall and rise again as the cut-off
# drops.


# %%
def choose_cut_off(confidence, right, target):
    # BEGIN SOLUTION
    for cut_off in np.unique(confidence):
        answered = confidence >= cut_off
        if right[answered].mean() >= target:
            return cut_off, answered.mean()
    return np.inf, 0
    # END SOLUTION


# %% name="cut_off" marks=5
@run_now
def check_choose_cut_off():
    confidence, right = np.array([0.6, 0.9, 0.5, 0.8]), np.array([True, True, False, True])
    expect(choose_cut_off, confidence, right, 0.9, gives=(0.6, 0.75))
    expect(choose_cut_off, confidence, ~right, 0.9, gives=(np.inf, 0))
    # BEGIN HIDDEN TESTS
    # Where an accuracy equals its target, both are exact in binary.
    for sixteenths, answers, target, expected in [
        ([15, 14, 13, 12, 11, 10], [0, 1, 1, 1, 0, 0], 0.75, (12 / 16, 4 / 6)),
        ([15, 14, 13, 12, 11, 10, 9], [1, 0, 1, 1, 1, 0, 0], 0.78, (11 / 16, 5 / 7)),
        ([15, 12, 12, 12, 9], [1, 1, 0, 1, 0], 1.0, (15 / 16, 1 / 5)),
        ([15, 12, 12, 12, 9], [1, 1, 0, 1, 0], 0.7, (12 / 16, 4 / 5)),
        ([16, 16, 16, 8], [1, 0, 1, 0], 0.9, (np.inf, 0)),
        ([9, 10, 11, 12], [1, 0, 0, 1], 0.5, (9 / 16, 1)),
    ]:
        for seed in range(3):
            order = np.random.default_rng(seed).permutation(len(answers))
            confidence, right = np.array(sixteenths)[order] / 16, np.array(answers, bool)[order]
            expect(choose_cut_off, confidence, right, target, gives=expected)
    # END HIDDEN TESTS


# %% [markdown]
# Set `TARGET` to the accuracy that a user of your classifier would need. The temperature and the
# cut-off are both chosen on the audit's photos.

# %%
# Experiment: the temperature, and the trade between coverage and accuracy.
TARGET = 0.98


def confidence_of(logits, temperature):
    return torch.tensor(logits / temperature).double().softmax(dim=1).amax(dim=1).numpy()


temperature = best_temperature(logits, truths, np.geomspace(0.25, 4, 41))
confidence, right = confidence_of(logits, temperature), predictions == truths
print(f"accuracy {right.mean():.1%}, mean confidence {confidence_of(logits, 1).mean():.1%}")
print(f"at a temperature of {temperature:.2f}, mean confidence {confidence.mean():.1%}")
cut_off, coverage = choose_cut_off(confidence, right, TARGET)
print(f"for {TARGET:.0%} accuracy: a cut-off of {cut_off:.3f}, with a coverage of {coverage:.0%}")

masks = [confidence >= one for one in np.unique(confidence)]
plt.plot([100 * mask.mean() for mask in masks], [100 * right[mask].mean() for mask in masks])
plt.axhline(100 * TARGET, color="grey", linestyle=":", label="target")
plt.gca().set(xlabel="coverage (%)", ylabel="accuracy on the answered photos (%)")
plt.legend()
plt.show()

# %% [markdown]
# Once you have finished choosing, run the last cell. It trains on all four of the audit's folds,
# and tries your temperature and cut-off on the test photos. The test score earns no marks. We also
# show it eight strangers, such as a cat and a brick wall. Unless those are among your classes, it
# ought to abstain on them all.

# %%
# Experiment: the test set, once.
test_logits = classify(features[audit], truths, features[test])
test_right = test_logits.argmax(axis=1) == labels[test]
answered = confidence_of(test_logits, temperature) >= cut_off
for name, which in [("all", np.full(len(test), True)), ("answered", answered)]:
    if votes := len(np.unique(groups[test][which])):
        low, high = accuracy_interval(test_right[which].mean(), votes)
        print(f"{name}: {test_right[which].sum()} right of {which.sum()},", end=" ")
        print(f"or {test_right[which].mean():.1%}, probably {low:.0%} to {high:.0%}")
print(f"coverage: {answered.mean():.0%}")

subjects = ["brick", "cat", "coffee", "grass", "gravel", "moon", "page", "rocket"]
strangers = [
    preprocessing.pixels(Image.fromarray(getattr(skimage.data, one)())) for one in subjects
]
strange_features = infer(backbone, [preprocessing(torch.stack(strangers))]).numpy()
strange_logits = classify(features[audit], truths, strange_features)
fooled = np.flatnonzero(confidence_of(strange_logits, temperature) >= cut_off)
print(f"It answers {len(fooled)} of the {len(subjects)} strangers.")
for one in fooled:
    print(f"  {subjects[one]} is called {classes[strange_logits[one].argmax()]}")

# %% [markdown]
# ### Question D: what you can promise (3 marks)
#
# Was your classifier too sure or too modest before the temperature? The cut-off met its target on
# the audit's photos: why is that no promise, and what does the test add? End with two or three
# sentences for a customer, on how well it works and where it should not be trusted.

# %% [markdown] name="question_d" marks=3
# It is too modest, with a temperature of about 0.7. A cut-off of 0.84 reaches 98% with a coverage
# of 84%. On the test it gets 75 of 80 right, and all 68 that it answers (94% to 100%). It also
# answers four of the eight strangers.
#
# - 1 mark: too sure if the temperature is above 1, and too modest if it is below. Credit "about
#   right" for one near 1, and doubt about a temperature that rests on hardly any mistakes.
# - 1 mark: the cut-off was put at the last point where those very photos met the target, so it
#   fits their luck. The test is a fair trial, but its interval is too wide to confirm a high
#   target.
# - 1 mark: the test's accuracy with its interval and coverage, the kind of photo that it holds for,
#   and a warning that abstaining cannot be relied on to catch photos of none of the classes.

# %% tags=["claims"]
from course import above, below, between, claim, equal

claim("the threshold makes about 370 groups", between(len(set(groups)), 360, 380))
claim("careless folds leak about a tenth", between(outcomes["careless"][1], 0.07, 0.15))
for name, (score, _) in outcomes.items():
    claim(f"{name} folds score about 93%", between(score, 0.91, 0.95))
claim("cloudy has the lowest recall", equal(min(recalls, key=recalls.get), "cloudy"))
claim("it is too modest", below(temperature, 0.9))
claim("the cut-off covers about 84%", between(coverage, 0.75, 0.92))
claim("the test accuracy is about 94%", between(test_right.mean(), 0.9, 0.98))
claim("some strangers get past the cut-off", above(len(fooled), 0))

# %% [markdown]
# ## Handing in
#
# Restart the kernel, run every cell, and save the notebook with its outputs. Scroll through it for
# any photo, and any name or path that you would rather keep private. Hand in that one `.ipynb`
# file, named after you, without your photos or the `runs` folder. On Colab, choose *File*,
# *Download*, *Download .ipynb*.
