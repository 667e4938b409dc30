# %% [markdown]
# # 15. Transfer and distillation
#
# Our weather network began by knowing nothing. From 780 photos it had to discover edges, textures
# and colours before it could start on clouds. A child shown five photos of each kind of weather
# would do well at once, because the child has been looking at the world for years. Can a network
# bring its experience to a new task too?
#
# It can, and this is how most image classifiers are really made. In this chapter you will download
# a trained network, reuse it in two ways, and measure how many photos it saves you. Then you will
# make a large model teach a small one. The chapter runs in three to seven minutes, and downloads
# 240 MB of weights the first time.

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
import math

import matplotlib.pyplot as plt
import numpy as np
import skimage.data
import timm
import torch
from PIL import Image
from torch.nn import functional

from course import above, between, budget, check, claim, expect_learning, recorded, show_source
from vislib.batches import Batches
from vislib.datasets import ImageSet, Splits
from vislib.evaluation import evaluate
from vislib.folders.weather import read_weather
from vislib.models.inspection import count_flops, count_parameters
from vislib.plots import plot_history, plot_shares, show_images
from vislib.schedules import make_schedule
from vislib.splitting import accuracy_interval, deal
from vislib.training import fit

photos = read_weather(224)
classes, parts = photos.layout.classes, deal(photos.labels, photos.groups, [0.7, 0.15, 0.15])


def weather(pixels):
    """Chapter 14's split, with its parts named train, validation and test."""
    everything = ImageSet(pixels, photos.labels, classes)
    return Splits(*(budget.photos(everything.subset(parts == part)) for part in range(3)))


large = weather(photos.values)
medium, small = weather(read_weather(128).values), weather(read_weather(96).values)

# %% [markdown]
# ## A network that has seen a million photos
#
# **ImageNet** is a collection of 1.3 million photos in 1,000 classes, most of them animals and
# household objects. Training on it takes days on a GPU, but it need be done only once, because the
# weights can be shared. A network with such weights is called **pretrained**. The `timm` library
# offers over a thousand of them by name. We start with a ResNet-18, the network of chapter 11 in
# its form for large photos.
#
# The weights expect pictures prepared just as they were in training, so we take the means and
# deviations from the model, and do not measure our own. (`budget.download()` is `True`, unless you
# have chosen to work offline.) `[None]` adds a batch axis, and `topk(5)` gives the five largest
# values with their positions.

# %% tags=["varies", "own-picture"] alt="ResNet-18's five likeliest ImageNet classes for the cat photograph. The leading ones are all kinds of cat."
from vislib.models.backbones import preprocessing_for

resnet18 = timm.create_model("resnet18.tv_in1k", pretrained=budget.download()).eval()
normalise = preprocessing_for(resnet18)
cat = normalise.pixels(Image.fromarray(skimage.data.chelsea()))[None]  # a batch of one
with torch.no_grad():
    probabilities = resnet18(normalise(cat))[0].softmax(dim=0)
best = probabilities.topk(5)

imagenet = timm.data.ImageNetInfo()
names = [imagenet.index_to_description(index).split(",")[0] for index in best.indices.tolist()]
plot_shares(names, best.values, "the model's probability")
plt.show()
claim("it sees a cat", above(probabilities[281:286].sum(), 0.8))  # ImageNet's five house cats

# %% [markdown]
# It knows its cats, but none of its 1,000 classes is "cloudy" or "sunrise". What use is it to us?
# Look at the kernels of its first layer, each drawn as a tiny colour picture.

# %% tags=["own-picture"] alt="The 64 kernels of the first layer. Most are stripes at various angles and spacings, and the others are patches of opposed colours."
kernels = resnet18.conv1.weight.detach()
largest = kernels.abs().amax(dim=(1, 2, 3), keepdim=True)  # of each kernel
show_images(0.5 + kernels / (2 * largest), columns=16)  # so that zero is grey
plt.show()

# %% [markdown]
# These are edge and colour detectors, like those that we made by hand in chapter 3. There is
# nothing about cats in them. Later layers combine them into textures and parts, and only the very
# last layer is tied to ImageNet's classes. Reusing the rest for another task is called **transfer
# learning**.
#
# ## A frozen backbone
#
# The simplest way is to cut off the last layer, and leave everything before it, the backbone,
# exactly as it is. We say that it is **frozen**. Each photo then turns into a list of numbers, its
# features, and all that we train is a new linear layer on those. Since the backbone never changes,
# each photo goes through it only once. `timm_model` makes the same call to `timm` as above, but
# leaves off the last layer unless you give it a number of `classes`. `evaluate` gathers whatever a
# model puts out, so here its `logits` are the features.

# %% tags=["varies"]
from vislib.models.backbones import timm_model


def extract(name, splits):
    """The named backbone's features for the training photos, and for the validation photos."""
    backbone = timm_model(name=name, pretrained=budget.download())
    both = [Batches(split, preprocessing_for(backbone), 16) for split in splits[:2]]
    return [evaluate(backbone, batches).logits for batches in both]


resnet_features = extract("resnet18.tv_in1k", large)
print("training and validation:", [tuple(rows.shape) for rows in resnet_features])

# %% [markdown]
# A photo of 150,528 numbers has become 512. We normalise those as we would pixels, and train a
# linear model on them as in chapter 7. `train_linear` is that, with some weight decay. It takes
# a second or less.

# %% tags=["varies"]
from vislib.folders.head import train_linear


def linear_accuracy(features):
    """Train on the weather's training photos, and return the validation accuracy."""
    training, held_out = features
    mean, std = training.mean(dim=0), training.std(dim=0) + 0.01  # so that we never divide by zero
    layer, _ = train_linear((training - mean) / std, large.train.labels, classes=4, decay=0.1)
    right = layer((held_out - mean) / std).argmax(dim=1) == large.validation.labels
    return right.float().mean().item()


frozen = linear_accuracy(resnet_features)
print(f"frozen ResNet-18: {frozen:.1%}")
claim("a linear layer on frozen features passes 88%", above(frozen, 0.88))

# %% [markdown]
# That is within a few points of chapter 14's network, with no convolution trained on weather at
# all. Let us try two stronger backbones. ResNet-50 is a deeper ResNet. DINOv2 is a *vision
# transformer*, which cuts a picture into patches and lets every patch draw on every other, in place
# of convolutions. It learned from 142 million photos with no labels, by being asked to give similar
# features for different crops of the same photo. We need not know its insides to use it: pixels go
# in, and features come out.

# %% tags=["varies"]
DINO = "vit_small_patch14_dinov2.lvd142m"
dino_features = extract(DINO, large)
print(f"frozen ResNet-50: {linear_accuracy(extract('resnet50.a1_in1k', large)):.1%}")
print(f"frozen DINOv2: {linear_accuracy(dino_features):.1%}")

# %% [markdown]
# Remember that these are scores on 170 photos, which cannot separate models a point or two apart.
# We will come to a better comparison shortly.
#
# ## Pitfall: frozen, but still changing
#
# To keep a backbone frozen inside a larger model, people switch off its gradients with
# `requires_grad_(False)`. The optimiser then leaves it alone.
#
# > **Predict.** We do that, put the model in training mode, and pass some photos through it with no
# > optimiser anywhere. Will it give the same features for the cat afterwards?

# %% tags=["varies"]
probe = timm_model(name="resnet18.tv_in1k", pretrained=budget.download()).requires_grad_(False)
before = probe.eval()(normalise(cat))
probe.train()
for images in large.train.images[:80].split(8):
    probe(normalise(images))
after = probe.eval()(normalise(cat))
change = ((after - before).norm() / before.norm()).item()
print(f"the cat's features changed by {change:.0%}")
claim("the frozen backbone changed", above(change, 0.1))

# %% [markdown]
# They have changed a great deal. Batch norm updates its running means and deviations whenever it is
# in training mode, and no gradient is involved. A backbone is frozen only if it also stays in
# `eval` mode. Extracting the features beforehand, as we did, avoids the trap.
#
# ## Fine-tuning
#
# A frozen backbone's features were shaped by another task, and a linear layer can only weigh them.
# It cannot ask for new ones. So the second kind of transfer is to give the network a new last
# layer, and then go on training *all* of it on our photos. This is **fine-tuning**.
#
# It is ordinary training, with two differences. It needs only a few epochs. And the learning rate
# is about a tenth of what we would use from scratch, since large steps would wipe out what we came
# for. The one-cycle schedule helps here, as it starts gently, while the new layer is still random
# and its gradients are mostly noise. To save time we use pictures of 128 pixels.

# %% tags=["varies", "own-picture"] alt="Loss and accuracy over six epochs of fine-tuning. Validation accuracy is high from the first epoch, and ends in the high nineties."
from functools import partial

from vislib.augment import random_shift

torch.manual_seed(0)
tuned = timm_model(classes=4, name="resnet18.tv_in1k", pretrained=budget.download())
shift, epochs = partial(random_shift, pixels=12), budget.epochs(6)
batches = Batches(medium.train, normalise, 32, shuffle=True, flip=True, augment=shift)
optimizer = torch.optim.AdamW(tuned.parameters(), lr=0.0004, weight_decay=0.05, fused=True)
schedule = make_schedule("one-cycle", optimizer, epochs * len(batches))
validation = Batches(medium.validation, normalise)
history = list(
    fit(tuned, batches, optimizer, epochs, schedule=schedule, validation=validation, seed=0)
)
plot_history(history)
plt.show()
print(f"fine-tuned: {history[-1].validation_accuracy:.1%}")
expect_learning(history)
claim("fine-tuning passes 94%", above(history[-1].validation_accuracy, 0.94))

# %% [markdown]
# Validation accuracy is high after a single epoch. It may dip while the learning rate is at its
# peak, but it settles as the steps shrink.
#
# To rank these methods we need cross-validation, which would take too long here. So the next
# numbers are not from this run. They are read from a file that the book's benchmark wrote (`python
# -m benchmarks.weather`), with five folds over all the photos and three seeds. Its frozen models
# may also read features from the middle of the backbone, and the others are scored with the mirror
# average. The last one, the student, is explained later in the chapter.

# %%
results = recorded("weather")
methods = {
    "small CNN, from scratch": "weather-small",
    "frozen ResNet-18": "frozen resnet18.tv_in1k",
    "frozen ResNet-50": "frozen resnet50.a1_in1k",
    "frozen DINOv2": "frozen vit_small_patch14_dinov2.lvd142m",
    "fine-tuned ResNet-18": "weather-resnet18",
    "small CNN, as a student": "distilled",
}
for title, name in methods.items():
    low, high = results[name]["interval"]
    print(f"{title:24} {results[name]['accuracy']:.1%}, probably {low:.1%} to {high:.1%}")

# %% [markdown]
# The intervals overlap, and it is tempting to conclude that we cannot tell the methods apart. But
# overlap is not a test. Each interval allows for the luck of drawing easy or hard photos, and all
# these methods had the *same* photos, in the same folds. A hard photo pulls every score down
# together, and leaves the differences alone.
#
# So we compare like with like, seed by seed, and look at the differences themselves. This is a
# **paired comparison**, and chapter 12 gave us the rule for it. Take away each method's mean and
# each seed's, measure the scatter $s$ of what is left, and believe a difference only if it is
# larger than $2 s \sqrt{2 / n}$.

# %% tags=["varies", "own-picture"] alt="Each method's recorded gain over the small CNN, with a dot for each seed and a grey band for luck. DINOv2 and the fine-tuned ResNet-18 lie far to the right of the band. The frozen ResNet-18 and the student lie within about half a point of zero."
by_seed = 100 * np.array([results[name]["by_seed"] for name in methods.values()])
method_count, seed_count = by_seed.shape
luck = by_seed - by_seed.mean(axis=1, keepdims=True)
luck -= luck.mean(axis=0)
scatter = np.sqrt((luck**2).sum() / ((method_count - 1) * (seed_count - 1)))
margin = 2 * scatter * np.sqrt(2 / seed_count)

others, gains = list(methods)[1:], by_seed[1:] - by_seed[0]
figure, axes = plt.subplots(figsize=(7.5, 3))
axes.axvspan(-margin, margin, color="0.88", label="a mean in here could be luck")
axes.plot(gains, others, "C0o", alpha=0.45, markersize=4)[0].set_label("one seed")
axes.plot(gains.mean(axis=1), others, "k|", markersize=12, label="mean of three")
axes.set(xlabel="recorded gain over the small CNN (points)", ylim=(len(others) - 0.5, -0.5))
figure.legend(loc="outside upper center", ncols=3)
plt.show()
print(f"believe a difference of over {margin:.1f} points")
gain = dict(zip(others, gains.mean(axis=1), strict=True))
lead = min(gain["frozen DINOv2"], gain["fine-tuned ResNet-18"]) - max(0, gain["frozen ResNet-18"])
claim("DINOv2 and fine-tuning lead by over twice the margin", above(lead, 2 * margin))

# %% [markdown]
# Now there is an order. Fine-tuning lifts the same ResNet-18 from about 96% to about 98%, which
# roughly halves its mistakes and is far beyond the margin. A frozen DINOv2 does about as well with
# no fine-tuning, so a better backbone can be worth as much as more training. Both clearly beat the
# small CNN. The rule has its limit, though: it allows for the luck of the seeds and the folds, so
# it ranks the methods on these photos. On skies from another camera, the gaps could be different.
#
# ## How many photos do you need?
#
# A point or two may not seem much of a reward. But weather is an easy task, and we have 780
# training photos. Collecting and labelling is the expensive part of most projects, so let us see
# what happens with fewer. We will try a task about objects too: CIFAR-10's birds, cats, horses and
# trucks, enlarged to the sizes that our models expect.

# %% tags=["varies"]
from torchvision.transforms.v2.functional import resize

from vislib.datasets import load_cifar10

four = load_cifar10().only(["bird", "cat", "horse", "truck"])


def objects(size):
    """The first 400 training, 200 validation and 200 test pictures, enlarged."""
    parts = []
    for split, count in [(four.train, 400), (four.validation, 200), (four.test, 200)]:
        some = budget.photos(split.subset(slice(count)))
        parts.append(ImageSet(resize(some.images, [size, size]), some.labels, some.classes))
    return Splits(*parts)


large_objects, small_objects = objects(224), objects(96)
resnet_object_features = extract("resnet18.tv_in1k", large_objects)
dino_object_features = extract(DINO, large_objects)

# %% [markdown]
# With two photos of each class, our linear model would have to estimate 512 means, 512 deviations
# and over 2,000 weights from eight photos. There is a simpler way to use features, with nothing to
# train. Photos of similar things have features that point in similar directions. So scale each
# photo's features to a norm of 1, which `functional.normalize` does to each row, and average those
# of each class to get its *centre*. A new photo belongs to the class whose centre points most
# nearly its own way. This is the **nearest centre** classifier. To measure "most nearly", scale
# both to a norm of 1, multiply them element by element, and add up. The result is their **cosine
# similarity**, which is 1 for the same direction and 0 for directions at right angles. For two
# lists of features $a$ and $b$, with norms $\lVert a \rVert$ and $\lVert b \rVert$, it is
#
# $$
# \frac{\sum_i a_i b_i}{\lVert a \rVert \, \lVert b \rVert}.
# $$


# %%
def similarity_to_centres(known, labels, new):
    """A row for each new photo and a column for each class, like logits."""
    known, new = functional.normalize(known), functional.normalize(new)
    centres = torch.stack([known[labels == label].mean(dim=0) for label in range(4)])
    return new @ functional.normalize(centres).T


def centre_accuracy(features, splits, chosen):
    """The validation accuracy, when only the chosen training photos are known."""
    training, held_out = features
    similarity = similarity_to_centres(training[chosen], splits.train.labels[chosen], held_out)
    return (similarity.argmax(dim=1) == splits.validation.labels).float().mean().item()


# %% [markdown]
# For each number of photos we draw three different samples, and give the same sample to every
# method. The small CNN is trained by its recipe from chapter 14, with extra epochs for tiny samples
# so that it gets a fair number of steps.

# %%
from dataclasses import replace

from vislib.experiments import train_recipe
from vislib.recipes import RECIPES


def sample(labels, each, seed):
    """The positions of `each` random photos from every class."""
    torch.manual_seed(seed)
    order = torch.randperm(len(labels))
    return torch.cat([order[labels[order] == label][:each] for label in range(4)])


def small_cnn_accuracy(pictures, validation, seed, loss_function=None):
    steps_an_epoch = math.ceil(len(pictures) / 32)
    epochs = budget.epochs(max(40, 150 // steps_an_epoch))  # about 150 steps, or more
    # `replace` makes a copy of the recipe with these two settings changed.
    recipe = replace(RECIPES["weather-small"], epochs=epochs, loss_function=loss_function)
    splits = Splits.without_test(pictures)
    run = train_recipe(recipe, splits, seed, report=lambda epoch: None)  # print nothing
    return evaluate(run.model, Batches(validation, run.preprocessing)).accuracy


def compare(splits, resnet, dino, each):
    """The mean accuracy in percent of the small CNN and of two frozen backbones."""
    scores = []
    for seed in budget.seeds(3):
        chosen = sample(splits.train.labels, each, seed)
        scratch = small_cnn_accuracy(splits.train.subset(chosen), splits.validation, seed)
        by_centre = [centre_accuracy(features, splits, chosen) for features in (resnet, dino)]
        scores.append([scratch, *by_centre])
    return 100 * np.mean(scores, axis=0)


# %% [markdown]
# > **Predict.** With five photos of each class, how far ahead of the small CNN will a frozen
# > backbone be? Will the answer be the same for both tasks?

# %% tags=["varies", "own-picture"] alt="Validation accuracy against photos in each class. For weather, the three curves lie close together. For objects, both frozen backbones are far above the small CNN at every number of photos, with DINOv2 highest."
counts, curves = [2, 5, 20, 60], {}
tasks = [
    ("weather", small, resnet_features, dino_features),
    ("objects", small_objects, resnet_object_features, dino_object_features),
]
lines = [("small CNN", "x--"), ("frozen ResNet-18", "o-"), ("frozen DINOv2", "^-")]
figure, panels = plt.subplots(1, 2, figsize=(8, 3.2), sharey=True)
print(f"{'photos in each class':25}", *(f"{each:4}" for each in counts))
for axes, (task, splits, resnet, dino) in zip(panels, tasks, strict=True):
    curves[task] = np.array([compare(splits, resnet, dino, each) for each in counts])
    for column, (name, style) in enumerate(lines):
        axes.semilogx(counts, curves[task][:, column], style, label=name)
        print(f"{task}, {name:16}", *(f"{score:3.0f}%" for score in curves[task][:, column]))
    axes.set_xticks(counts, counts)
    axes.minorticks_off()
    axes.set(title=task, xlabel="training photos in each class")
panels[0].set_ylabel("validation accuracy (%)")
panels[0].legend()
plt.show()
on_weather, on_objects = curves["weather"], curves["objects"]
weather_lead = (on_weather[:2, 1] - on_weather[:2, 0]).mean()  # ResNet-18's, with 2 and 5 photos
object_lead = (on_objects[:2, 1] - on_objects[:2, 0]).mean()
claim("on weather, ResNet-18 is about level or a little ahead", between(weather_lead, -6, 15))
claim("on objects, it is over 25 points ahead", above(object_lead, 25))
claim("DINOv2 with 2 photos beats the CNN with 60", above(on_objects[0, 2], on_objects[3, 0]))

# %% [markdown]
# The two charts tell different stories. On weather, transfer saves few photos. With a handful, the
# backbones are a little ahead of the small CNN or a little behind, since even a new network learns
# this task quickly. ResNet-18's curve then flattens, at or below what its linear layer reached. A
# centre is only an average, which more photos soon cease to move, while a trained layer goes on
# learning which features matter. So when photos are plentiful, train the layer.
#
# On objects, transfer changes everything: DINOv2 with two photos of each class beats the small CNN
# with sixty. Shape is hard to learn, and the backbone has learned it already. Most real tasks are
# like the second one. (These scores are for small samples and 200 or fewer validation photos, so
# read only the large gaps.)
#
# ## Distillation
#
# Transfer has a price, which you pay each time that you use the model.

# %%
from vislib.models.weather import small_cnn

for name, model, size in [("ResNet-18", tuned, 128), ("small CNN", small_cnn(), 96)]:
    flops = count_flops(model, (3, size, size))
    print(f"{name}: {count_parameters(model):10,} parameters, {flops / 1e6:5.0f} MFLOPs")

# %% [markdown]
# On a camera that runs from a battery, that difference matters. **Distillation** tries to get the
# best of both: a large model, the **teacher**, answers questions, and a small one, the **student**,
# is trained to give the same answers.
#
# Why should that beat the true labels? A label says only "cloudy". The teacher might say "cloudy,
# though a little like shine, and hardly like rain", which tells the student more about each photo.
# A trained teacher's second choices have tiny probabilities, so we bring them out by dividing the
# logits by a temperature, as in chapter 6. Here is a photo that the teacher is less sure about than
# most.

# %% tags=["varies", "own-picture"] alt="The teacher's probabilities for one training photo at temperatures 1 and 3. At 1 nearly everything is on one class, and at 3 the other classes become visible."
teacher_logits = evaluate(tuned, Batches(medium.train, normalise)).logits
confidence = teacher_logits.softmax(dim=1).amax(dim=1)
example = teacher_logits[confidence.argsort()[len(confidence) // 20]]
for offset, temperature in [(-0.2, 1), (0.2, 3)]:
    shares = (example / temperature).softmax(dim=0).tolist()
    plt.bar(np.arange(4) + offset, shares, width=0.4, label=f"temperature {temperature}")
plt.xticks(range(4), classes)
plt.gca().set(xlabel="class", ylabel="the teacher's probability")
plt.legend()
plt.show()

# %% [markdown]
# At a temperature of 1, the answer is little more than a label. At 3 the favourite is the same, but
# we can see which of the other classes the photo resembles. Such a row is a soft label, like
# Mixup's in chapter 12's worked exercises, and cross-entropy accepts it. If the teacher says 0.8
# cloudy and 0.2 shine, the student's loss is $-0.8 \log p_\text{cloudy} - 0.2 \log p_\text{shine}$,
# which is least when the student says the same. It is chapter 6's KL divergence from the teacher's
# answer, plus the teacher's entropy, which the student cannot change. So the training loop needs no
# change. We put the teacher's logits where the labels were, and pass another loss.

# %% tags=["varies"]
from vislib.distillation import distillation_loss

show_source(distillation_loss)
lessons = ImageSet(small.train.images, teacher_logits, classes)
student = small_cnn_accuracy(lessons, small.validation, seed=0, loss_function=distillation_loss)
print(f"student, on validation: {student:.1%}")
claim("the student passes 93%", above(student, 0.93))
claim("in the record it gains under a point", between(gain["small CNN, as a student"], 0, 1))

# %% [markdown]
# One run on 170 photos cannot say whether that beats learning from the labels, so look back at the
# student's row in the chart of recorded gains. It gains about half a point or less, which is four
# photos or so, and close to the margin of luck. It stays about a point short of its teacher. The
# teacher has all but memorised these photos, so its answers say little more than the labels did.
#
# The teacher can do something that labels cannot, however: it can answer for photos that nobody has
# labelled. Suppose that you had gathered our 400 pictures of objects, but had the patience to label
# only five of each class. Make a teacher from those twenty, with DINOv2's nearest centres, and let
# it answer for all 400. Similarities lie between −1 and 1, too close together for softmax to pick a
# clear favourite, so we multiply them by 30 to serve as logits.

# %% tags=["varies"]
pool, held_out = small_objects.train, small_objects.validation
labelled = sample(pool.labels, 5, seed=0)
alone = small_cnn_accuracy(pool.subset(labelled), held_out, seed=0)
teacher = centre_accuracy(dino_object_features, small_objects, labelled)
pool_features = dino_object_features[0]
answers = 30 * similarity_to_centres(pool_features[labelled], pool.labels[labelled], pool_features)
answered = ImageSet(pool.images, answers, pool.classes)
taught = small_cnn_accuracy(answered, held_out, seed=0, loss_function=distillation_loss)
print(f"small CNN on 20 labelled pictures:  {alone:.0%}")
print(f"teacher on the same 20:             {teacher:.0%}")
print(f"small CNN taught on all 400:        {taught:.0%}")
claim("the taught student gains over ten points", above(taught - alone, 0.1))

# %% [markdown]
# From the same twenty labels, the student does far better than it could alone. It is still well
# short of its teacher, since 400 pictures are too few to learn shapes from. But unlabelled photos
# are cheap, and you can give it as many as you like.
#
# We have made all our choices, so we can open the test set for the weather model that we would keep
# if size were no object. The recorded folds included these photos, so take this as a last check,
# not as fresh evidence. As in chapter 14, the interval counts a group of copies only once.

# %% tags=["varies"]
from vislib.models.views import MirrorAverage

accuracy = evaluate(MirrorAverage(tuned), Batches(medium.test, normalise)).accuracy
low, high = accuracy_interval(accuracy, len(photos.groups[parts == 2].unique()))
print(f"test accuracy with the mirror average: {accuracy:.1%}, probably {low:.1%} to {high:.1%}")
claim("the fine-tuned model passes 93% on the test", above(accuracy, 0.93))

# %% [markdown]
# ## Recap
#
# A pretrained backbone turns photos into features that suit many tasks. Start by freezing it and
# training a linear layer, which takes seconds. With only a handful of photos, take the nearest
# centre. Fine-tune, with a small learning rate, when you have more photos or they are unlike the
# ones that it learned from. Use the backbone's own normalisation, and remember that batch norm
# changes in training mode. To rank methods, compare them on the same photos, and do not go by
# whether their intervals overlap. Distillation trains a small model on a large one's answers, and
# helps most when there are unlabelled photos to ask about.
#
# ## Exercises
#
# ### Exercise 1: really frozen
#
# Write a function that freezes a module, so that neither an optimiser nor the photos passing
# through it can change it.


# %% tags=["exercise"]
def freeze(module):
    raise NotImplementedError


check(freeze)

# %% [markdown]
# <details><summary>Hint</summary>
#
# There are two things to switch off. One is the gradients, and the other is batch norm's running
# averages.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def freeze(module):
#     module.requires_grad_(False)
#     module.eval()
# ```
#
# Calling `train()` on a model that contains this module undoes the second line, and most training
# loops do so in every epoch. `fit` leaves frozen batch norm as it is.
#
# </details>
#
# ### Exercise 2: two learning rates
#
# The new last layer has everything to learn, and the backbone very little. An optimiser can take a
# list of dictionaries, such as `[{"params": [...], "lr": 0.1}, ...]`, to give each group of
# parameters its own rate. Return such a list for a ResNet, in which `model.fc` learns at `rate` and
# everything else at a tenth of it.


# %% tags=["exercise"]
def two_rates(model, rate):
    raise NotImplementedError


check(two_rates)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `model.named_parameters()` gives pairs of a name and a parameter. The last layer's names start
# with `"fc."`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def two_rates(model, rate):
#     rest = [weight for name, weight in model.named_parameters() if not name.startswith("fc.")]
#     return [
#         {"params": rest, "lr": rate / 10},
#         {"params": list(model.fc.parameters()), "lr": rate},
#     ]
# ```
#
# To try it, give `two_rates(tuned, 0.003)` to `AdamW` in the fine-tuning cell, in place of
# `tuned.parameters()`.
#
# </details>
#
# ### Exercise 3: search by picture
#
# Features can find photos as well as classify them. Given a matrix with one row of features for
# each photo, and the features of a query, return the positions of the `count` most similar rows,
# best first. Measure by cosine similarity.


# %% tags=["exercise"]
def most_similar(features, query, count):
    raise NotImplementedError


check(most_similar)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `features.norm(dim=1, keepdim=True)` gives the norm of each row, `@` multiplies and adds, and
# `topk(count).indices` finds the largest.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def most_similar(features, query, count):
#     rows = features / features.norm(dim=1, keepdim=True)
#     return (rows @ (query / query.norm())).topk(count).indices
# ```
#
# With `rows = dino_features[0]`, try
# `show_images(large.train.images[most_similar(rows, rows[400], 6)])`. This is how a search by
# picture works.
#
# </details>
#
# ### Pencil questions
#
# **Question 1.** A photo's features are (3, 4), and two classes have their centres along (10, 0)
# and (1, 1). Which class is chosen by cosine similarity? Which would win if we multiplied and added
# without scaling to a norm of 1?
#
# <details><summary>Answer</summary>
#
# The similarities are $30 / (5 \times 10) = 0.6$ and $7 / (5\sqrt{2}) = 0.99$, so the second is
# chosen. Without the scaling the first would win, by 30 to 7, merely for being long.
#
# </details>
#
# **Question 2.** A teacher's two logits are 0 and $\log 81$. What soft labels does it give at
# temperatures of 1, 2 and 4?
#
# <details><summary>Answer</summary>
#
# Dividing a logarithm by 2 takes a square root, so the ratio of 81 becomes 9, and then 3. The
# labels are about (0.01, 0.99), then (0.1, 0.9), and then (0.25, 0.75).
#
# </details>
#
# ## What to read next
#
# Jason Yosinski and colleagues measure which layers carry over in [How Transferable Are Features in
# Deep Neural Networks?](https://arxiv.org/abs/1411.1792) (2014). Distillation is from Hinton,
# Vinyals and Dean's [Distilling the Knowledge in a Neural
# Network](https://arxiv.org/abs/1503.02531) (2015), and DINOv2 from [Oquab and
# colleagues](https://arxiv.org/abs/2304.07193) (2023). The [last
# chapter](16_looking_inside_and_shipping.ipynb) asks whether a model with a good score deserves
# your trust.
