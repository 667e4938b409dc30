# %% [markdown]
# # 16. Looking inside, and shipping
#
# You have a model that scores 96%, and a friend wants to use it. Before you hand it over, there are
# questions that the score cannot answer. What does it get wrong? Is it looking at the sky, or at
# something beside the point? When it says that it is 99% sure, is it? And what will it do with a
# photo of a cat?
#
# In this chapter you will learn a way to answer each of those, and then pack the model into a file
# that runs without PyTorch. At the end you will do the whole job, from a folder of your own photos
# to a report, in one line. The chapter runs in one to three minutes.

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

# %% [markdown]
# First we train chapter 14's small CNN again, by its recipe, as we did in chapter 15.

# %% tags=["varies"]
import tempfile
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import skimage.data
import torch
from PIL import Image
from torch.nn import functional

from course import above, below, budget, check, claim, show_data
from vislib.batches import Batches
from vislib.datasets import ImageSet, Splits, load_cifar10
from vislib.evaluation import evaluate
from vislib.experiments import train_recipe
from vislib.folders.weather import load_weather, weather_folder
from vislib.plots import show_images
from vislib.recipes import RECIPES

splits = load_weather(96)
train, validation = budget.photos(splits.train), budget.photos(splits.validation)
classes = train.classes


def train_on(pictures, epochs):
    recipe = replace(RECIPES["weather-small"], epochs=budget.epochs(epochs))
    run = train_recipe(recipe, Splits.without_test(pictures), seed=0, report=lambda epoch: None)
    run.model.cpu()
    return run


run = train_on(train, epochs=40)
model, normalise = run.model, run.preprocessing
result = evaluate(model, Batches(validation, normalise), device="cpu")
print(f"validation accuracy: {result.accuracy:.1%}")

# %% [markdown]
# ## The worst mistakes
#
# Begin with the photos on which the loss is highest. Those are the ones for which the model gave
# least probability to the true class. We look at validation photos, since whatever we learn here
# will shape our next choices.

# %% tags=["varies"]
losses = functional.cross_entropy(result.logits, result.labels, reduction="none")  # one a photo
confidences = result.logits.softmax(dim=1).amax(dim=1)
worst = losses.argsort(descending=True)[:6]
verdicts = [
    f"{classes[result.labels[index]]}, called\n"
    f"{classes[result.predictions[index]]} ({confidences[index]:.0%})"
    for index in worst
]
share = (losses[worst].sum() / losses.sum()).item()
print(*(verdict.replace("\n", " ") for verdict in verdicts), sep="\n")
print(f"these 6 of {len(losses)} photos make {share:.0%} of the loss")
claim("six photos make over a third of the loss", above(share, 1 / 3))

# %% tags=["varies", "data-picture"] alt="The six validation photos with the highest loss, each with its label and the model's answer."
show_data("weather", validation.subset(worst).paths, verdicts, columns=3)

# %% [markdown]
# A handful of photos makes much of the loss, so they repay a close look. Sort such photos into
# three heaps. Some labels are *wrong*, and the model has found a slip in your data. Some photos are
# *ambiguous*, like the white clouds in a blue sky of chapter 14. And some are *real mistakes*,
# which no person would make. If those have something in common, such as night or fog, you know
# which photos to collect next. Ten minutes spent like this usually gains more than an hour of
# tuning.
#
# ## Feature maps
#
# To see what a network makes of a picture, we can watch the feature maps between its layers. Our
# model is an `nn.Sequential`, so `model[:3]` is a network made of its first three parts. Each row
# shows the rocket photo, and then the six most active channels after one of the four convolutions.

# %% tags=["varies", "own-picture"] alt="The rocket photograph beside six feature maps from each of four convolutions. The first row looks like the photo, with its towers and lights. Each later row is coarser, and the last is a few blobs."
rocket = normalise.pixels(Image.fromarray(skimage.data.rocket()))
panels, titles = [], []
for number, stop in enumerate([1, 3, 5, 7], start=1):
    maps = model[:stop](normalise(rocket[None]))[0].detach()
    strongest = maps[maps.mean(dim=(1, 2)).topk(6).indices]
    panels += [rocket, *(strongest / strongest.amax(dim=(1, 2), keepdim=True))]
    titles += ["", f"conv {number}", *[""] * 5]
show_images(panels, titles, columns=7)
plt.show()

# %% [markdown]
# The first maps are filtered copies of the photo, which pick out a colour or an edge. With each
# layer they get coarser and harder to name. The last ones, 6 × 6 in size, say only roughly *where*
# the network found each of its 128 patterns. That "where" is thrown away by the global average that
# comes next, but we can put it to use.
#
# ## Grad-CAM
#
# Which places spoke for the answer? Call the last feature maps $A_1, A_2, \ldots$. Some of them
# count in favour of a class and some against it. We can tell which from the gradient of that
# class's logit: averaged over map $k$, it gives a number $w_k$ that says how much the logit would
# rise if that map were a little brighter. Weight each map by its number, add them up, and keep what
# is positive:
#
# $$
# \text{heat} = \operatorname{ReLU}\Big(\sum_k w_k A_k\Big).
# $$
#
# This is **Grad-CAM**, short for gradient-weighted class activation map. It is easiest to judge
# where we know the right answer, so we try it on chapter 15's ImageNet network, with a picture that
# holds two things. A `timm` model lets us run its backbone (`forward_features`) and its head
# (`forward_head`) separately, and the last maps lie between them.

# %% tags=["varies", "own-picture"] alt="A cat beside a cup of coffee, and two heat maps. The map for tabby glows over the cat, and the map for espresso glows over the cup."
from vislib.gradcam import grad_cam, overlay
from vislib.models.backbones import preprocessing_for, timm_model

# Asking for 1,000 classes keeps ImageNet's own last layer.
resnet = timm_model(1000, "resnet18.tv_in1k", pretrained=budget.download()).eval()
prepare = preprocessing_for(resnet)
two_photos = [Image.fromarray(photo) for photo in (skimage.data.chelsea(), skimage.data.coffee())]
pair = torch.cat([prepare.pixels(photo) for photo in two_photos], dim=2)  # side by side
inputs = prepare(pair[None])


def heat_map(label):
    maps = resnet.forward_features(inputs)  # 1 x 512 x 7 x 14
    logit = resnet.forward_head(maps)[0, label]
    [gradient] = torch.autograd.grad(logit, maps)  # like backward, but it returns the gradient
    weights = gradient.mean(dim=(2, 3), keepdim=True)  # one number for each map
    heat = (weights * maps).sum(dim=1, keepdim=True).relu().detach()  # one map of 7 x 14
    heat = functional.interpolate(heat, inputs.shape[2:], mode="bilinear")[0, 0]  # enlarged
    return heat / (heat.max() + 1e-12)  # never divide by zero


tabby, espresso = heat_map(281), heat_map(967)  # their numbers among ImageNet's classes
show_images([pair, overlay(pair, tabby), overlay(pair, espresso)], ["photo", "tabby", "espresso"])
plt.show()
claim("the heat for tabby is on the left", above(tabby[:, :224].sum() / tabby.sum(), 2 / 3))
claim("for espresso it is on the right", above(espresso[:, 224:].sum() / espresso.sum(), 2 / 3))

# %% [markdown]
# The same picture gives a different map for each question. `vislib`'s `grad_cam` does the same sum,
# and finds the last maps by itself, so that it works on any of our CNNs.

# %%
print(
    "the same:", torch.allclose(grad_cam(resnet, inputs, torch.tensor([281]))[0], tabby, atol=1e-4)
)

# %% [markdown]
# The maps are coarse. They show roughly where the evidence was, and not what it was. They are best
# at one thing: raising the alarm when a model is looking at the wrong place altogether.
#
# ## Pitfall: right for the wrong reason
#
# Suppose that all your rain photos came from one webcam, which prints its logo in a corner. Let us
# stage that, by stamping a small mark on every rain photo in both the training and the validation
# set. Half as many epochs are enough this time.
#
# > **Predict.** What will the validation score say about this model? And what will the model say
# > about a dry day that has the mark?

# %% tags=["varies"]
RAIN = classes.index("rain")


def stamp(images):
    """Add a magenta square with a white border."""
    marked = images.clone()
    marked[..., 16:32, 16:32] = 255
    marked[..., 19:29, 19:29] = torch.tensor([255, 0, 255], dtype=torch.uint8).reshape(3, 1, 1)
    return marked


def with_webcam(pictures):
    images, is_rain = pictures.images.clone(), pictures.labels == RAIN
    images[is_rain] = stamp(images[is_rain])
    return ImageSet(images, pictures.labels, classes)


def called_rain(images):
    answers = fooled.model(fooled.preprocessing(images)).argmax(dim=1)
    return (answers == RAIN).float().mean().item()


fooled = train_on(with_webcam(train), epochs=20)
score = evaluate(fooled.model, Batches(with_webcam(validation), fooled.preprocessing), device="cpu")
rain, dry = validation.only(["rain"]).images, validation.only(["cloudy", "shine", "sunrise"]).images
print(f"validation accuracy: {score.accuracy:.1%}")
print(f"called rain: {called_rain(rain):.0%} of rain photos without the mark")
print(f"             {called_rain(stamp(dry)):.0%} of other photos with it")
claim("it scores well", above(score.accuracy, 0.9))
claim("it misses most rain that has no mark", below(called_rain(rain), 0.5))
claim("it calls many other photos rain if they have it", above(called_rain(stamp(dry)), 1 / 3))

# %% [markdown]
# The score is about as good as ever, and the model is useless. It misses most real rain, and the
# mark is often enough to make a dry day rainy. It has learned the mark, which was much easier than
# learning rain. No split could have warned us, because the validation photos share the flaw. Would
# Grad-CAM have? We stamp the rocket photo, and ask for the evidence for rain.

# %% tags=["varies", "own-picture"] alt="The rocket photograph with a small square mark near its top left corner, and the heat map for rain. The glow covers that whole quarter of the picture, most of which is sky."
marked = stamp(rocket)
heat = grad_cam(fooled.model, fooled.preprocessing(marked[None]), torch.tensor([RAIN]))[0]
show_images([marked, overlay(marked, heat)], ["with the mark", "Grad-CAM for rain"])
plt.show()
in_quarter, on_mark = heat[:48, :48].sum() / heat.sum(), heat[16:32, 16:32].sum() / heat.sum()
print(f"{in_quarter:.0%} of the heat is in the top left quarter, and {on_mark:.0%} is on the mark")
claim("over half of the heat is in the mark's quarter", above(in_quarter, 0.5))
claim("little of it is on the mark itself", below(on_mark, 0.2))

# %% [markdown]
# The heat is gathered in one corner, which should make us suspicious: why would rain be only there?
# But about nine tenths of it lies outside the mark, mostly on the sky, and the hottest point need
# not be on the mark at all. Someone who did not know our trick might conclude that the model reads
# the sky.
#
# The map cannot do better. It is drawn from the last feature maps, which have only 6 × 6 places,
# and each place has a receptive field (chapter 10) 73 pixels wide, in a picture of 96. Every place
# that can see the mark may respond to it, and Grad-CAM paints the place that responded, not the
# pixels that it responded to.
#
# So treat a heat map as a guess, and test the guess by changing the picture. Taking something away
# to see whether it mattered is called an **ablation**. We paint over the mark with the picture's
# average colour, and then instead over all the rest of that glowing quarter.

# %% tags=["varies", "own-picture"] alt="The marked rocket photograph three times, with the model's probability of rain. It is high for the whole picture, low with the mark covered, and still high with the sky around the mark covered."
average = marked.float().mean(dim=(1, 2), keepdim=True).byte()
no_mark, no_sky = marked.clone(), marked.clone()
no_mark[:, 16:32, 16:32] = average
no_sky[:, :48, :48] = average
trials = torch.stack([marked, no_mark, stamp(no_sky)])

chances = fooled.model(fooled.preprocessing(trials)).softmax(dim=1)[:, RAIN].tolist()
changes = ["nothing covered", "the mark covered", "the sky around it covered"]
titles = [f"{change}\n{chance:.0%} rain" for change, chance in zip(changes, chances, strict=True)]
show_images(trials, titles)
plt.show()
claim("with the mark covered, it no longer says rain", below(chances[1], 0.5))
claim("with the sky around it covered, it still does", above(chances[2], 0.5))

# %% [markdown]
# That settles it. The sky that took most of the heat hardly matters, and the mark decides the
# answer. The first exercise turns this test into a map of its own.
#
# What the model did is called **shortcut learning** (no relation to a ResNet's shortcuts), and it
# happens in earnest: models meant to find pneumonia in X-rays have learned to recognise the
# hospital instead. When you take your own photos, vary the background, the light and the camera
# *within* every class.
#
# ## Cover it up yourself
#
# Hiding part of a picture is called *occlusion*, and you can try it by hand on chapter 1's CIFAR-10
# network. The paint is the average colour of its training pictures, and among the sample pictures
# are a cat and a horse.
#
# > **Predict.** Which will cost the cat more, a stripe across its eyes or one along the bottom? And
# > does the horse need its hooves?
#
# <p class="live-note" data-widget="cover"><i>In the book's web pages, you can paint over a photo
# here and watch the answer change. That does not run in a notebook or on paper. To build the pages,
# use <code>python tasks.py book</code>.</i></p>
#
# Covering both eyes can halve the cat's probability, while a stripe along the bottom costs nothing.
# The horse is a warning. A stripe across its hooves makes the network *surer* that it is a horse,
# and one along its body turns it into an airplane. Paint does not only take something away. It also
# adds a shape with edges of its own, which may look like the ground, or like a wing. So cover the
# same part in more than one way before you trust the result.
#
# ## Can you believe its confidence?
#
# A model is **calibrated** if, of all the answers that it gives with 80% confidence, about 80% are
# right, and likewise for every other level. To check, sort the answers into bins by confidence, and
# plot each bin's accuracy. That takes thousands of pictures, so we borrow CIFAR-10's test set and
# the model from chapter 1.
#
# If the confidences are off, there is a simple repair. Divide all the logits by one temperature,
# chosen to give the least loss on held-out pictures. The largest logit stays the largest, so no
# answer changes. That would be a job for the validation set, but this model trained on it. So we
# divide the test set: the pictures at even positions choose the temperature, and those at odd
# positions draw the chart. A curve above the diagonal is too modest, and one below it is too sure.

# %% tags=["varies", "own-picture"] alt="Accuracy against confidence. As trained, the model's curve lies well above the diagonal. With a fitted temperature it lies close to the diagonal."
from vislib.calibration import fit_temperature
from vislib.runs import PRETRAINED_CIFAR10, load_run

cifar = load_run(PRETRAINED_CIFAR10)
pictures = budget.pictures(load_cifar10()).test
logits = evaluate(cifar.model, Batches(pictures, cifar.preprocessing)).logits
temperature = fit_temperature(logits[::2], pictures.labels[::2])

gaps = {}
for name, divisor, style in [("as trained", 1, "s--"), ("with temperature", temperature, "o-")]:
    shares = (logits[1::2] / divisor).softmax(dim=1)
    confidence = shares.amax(dim=1)
    right = (shares.argmax(dim=1) == pictures.labels[1::2]).float()
    bins = confidence.argsort().chunk(10)  # least confident first, cut into ten equal pieces
    said = np.array([confidence[one].mean().item() for one in bins])
    got = np.array([right[one].mean().item() for one in bins])
    plt.plot(100 * said, 100 * got, style, label=name)
    gaps[name] = np.abs(said - got).mean()
    print(f"{name}: confidence {confidence.mean():.0%}, accuracy {right.mean():.0%}")
plt.plot([20, 100], [20, 100], "k:", label="perfectly calibrated")
plt.gca().set(xlabel="mean confidence in the bin (%)", ylabel="accuracy in the bin (%)")
plt.legend()
plt.show()
print(f"temperature: {temperature:.2f}")
gap_left = gaps["with temperature"] / gaps["as trained"]
claim("the temperature removes most of the gap", below(gap_left, 1 / 3))

# %% [markdown]
# This model is too modest: when it says 60%, it is right far more often than that. It was trained
# with chapter 12's label smoothing: its target was 82% for the true class and 2% for each of the
# others, instead of 100% and 0%. So it needs a temperature below 1. Networks trained for a long
# time without that usually err the other way, and need a temperature above 1. In either case, a
# softmax's output is not a probability that you can bet on until you have checked it.
#
# ## A photo of none of the classes
#
# Calibration holds only for photos like the ones that it was measured on.
#
# > **Predict.** We show the weather model four things that are not weather. Will its probabilities
# > be near 25% each?

# %% tags=["varies", "own-picture"] alt="A cat, a cup of coffee, a brick wall and random noise, each titled with a kind of weather and a confidence. The confidences are far above 25 percent."
from vislib.prediction import probabilities

noise = np.random.default_rng(0).integers(256, size=(96, 96, 3), dtype=np.uint8)
strangers = [skimage.data.chelsea(), skimage.data.coffee(), skimage.data.brick(), noise]
strangers = [Image.fromarray(photo).convert("RGB") for photo in strangers]
sureness, answers = probabilities(run, strangers).max(dim=1)  # the largest, and where it is
titles = [f"{classes[answer]}: {sure:.0%}" for answer, sure in zip(answers, sureness, strict=True)]
show_images([normalise.pixels(picture) for picture in strangers], titles)
plt.show()
claim("it is over 90% sure about something that is not weather", above(sureness.max(), 0.9))

# %% [markdown]
# Softmax shares 100% among the classes that it has, and "none of these" is not one of them. The
# model was never shown a cat, so nothing taught it to hesitate. Refusing answers of low confidence
# is still worthwhile, but it will not catch these. If strange photos can reach your model, add a
# class called `other` and fill it with as wide a variety as you can. The last exercise tries
# another defence.
#
# ## Shipping
#
# Your friend may not want to install PyTorch, or may want the model in a phone or a web page.
# **ONNX** is a file format that holds both a network's weights and its list of operations, and ONNX
# Runtime is a small program that runs such files almost anywhere. To write one, PyTorch follows an
# example batch through the model and notes down each operation. At its simplest, that is
# `torch.onnx.export(model, (example_batch,), "model.onnx")`. Our `export_onnx` makes that call,
# lets the batch be of any size, adds the classes and the preprocessing as notes, and tries the file
# before saving it.

# %% tags=["varies"]
from vislib.export import export_onnx

scratch = Path(tempfile.mkdtemp())
export_onnx(run, scratch / "weather.onnx")
print(f"{(scratch / 'weather.onnx').stat().st_size / 1e3:.0f} kB")

# %% [markdown]
# Here is your friend's whole program. It needs Pillow, NumPy and ONNX Runtime, and nothing else.
# Most of it is preprocessing, which is where shipped models usually go wrong. The notes are in
# **JSON**, a text form that `json.loads` turns back into lists and dictionaries.

# %%
import json

import numpy as np
import onnxruntime
from PIL import Image, ImageOps

session = onnxruntime.InferenceSession(scratch / "weather.onnx")
notes = session.get_modelmeta().custom_metadata_map
names, steps = json.loads(notes["classes"]), json.loads(notes["preprocessing"])


def ask_onnx(picture):
    upright = ImageOps.exif_transpose(picture).convert("RGB")
    size, method = (steps["size"], steps["size"]), Image.Resampling.BICUBIC
    if steps["padded"]:  # all of it, between grey bars
        square = ImageOps.pad(upright, size, method, color="gray")
    elif steps["whole"]:  # all of it, squashed
        square = upright.resize(size, method)
    else:  # its middle
        square = ImageOps.fit(upright, size, method)
    values = (np.asarray(square) / 255 - steps["mean"]) / steps["std"]
    batch = values.transpose(2, 0, 1)[None].astype(np.float32)  # HWC to CHW, and a batch of one
    outputs = session.run(["logits"], {"pictures": batch})  # the names that export_onnx gave them
    logits = outputs[0][0]  # the first output, for the first picture
    shares = np.exp(logits - logits.max())  # chapter 6's stable softmax
    return shares / shares.sum()


# %% [markdown]
# Back on our side, we compare its answers with PyTorch's.

# %%
photos = [Image.fromarray(image.permute(1, 2, 0).numpy()) for image in validation.images]
theirs = np.array([ask_onnx(photo) for photo in photos + strangers])
ours = probabilities(run, photos + strangers).numpy()
print(names)
print("every probability agrees to three decimal places:", np.abs(theirs - ours).max() < 5e-4)

# %% [markdown]
# Always make that comparison, from the picture to the answer. Swapped colour channels or a
# forgotten normalisation raise no error, and only make the model worse.
#
# ## Your own folder, start to finish
#
# Now you know every step, and `train_folder` takes them for you. It checks the files, groups the
# copies, makes a stratified split, and extracts features with a frozen DINOv2. It trains a linear
# layer, and chooses the weight decay and the temperature on the validation photos. Then it scores
# photos that it did not learn from, and writes a report.
#
# To show it at work we make a folder as untidy as a real one: 50 photos of each kind of weather,
# with a broken download, a stray note, and one photo filed under two classes.

# %% tags=["varies"]
import shutil

example = Path(tempfile.mkdtemp())
for name in classes:
    (example / name).mkdir()
    for path in sorted((weather_folder() / name).iterdir())[:50]:
        shutil.copy(path, example / name)
(example / "rain" / "broken.jpg").write_text("<html>Page not found</html>")
(example / "notes.txt").write_text("Remember to photograph some snow.")
_ = shutil.copy(example / "cloudy" / "cloudy1.jpg", example / "shine")

# %% [markdown]
# **To use your own photos, put their folder in place of `example` in the next cell.** It is only
# read, never changed. Give each class a folder, with thirty or more varied photos if you can. Five
# is the least that it accepts.

# %% tags=["varies"]
from vislib.folders.training import train_folder
from vislib.models.backbones import DEFAULT_BACKBONE

mine = example  # for your own photos: mine = "~/Pictures/my-photos"
out = Path(tempfile.mkdtemp())  # to keep it, name a folder such as Path("runs/mine")
backbone = DEFAULT_BACKBONE if budget.download() else None  # None trains from scratch
final = train_folder(Path(mine).expanduser(), out, backbone=backbone, progress=False)

if final.metrics["test_accuracy"] is not None:  # when there is no score, a note says why
    low, high = final.metrics["test_interval"]
    print(f"accuracy: {final.metrics['test_accuracy']:.0%}, probably {low:.0%} to {high:.0%}")
print(*final.metrics["notes"], sep="\n")
for photo in json.loads((out / "photos.json").read_text()):
    if "skipped" in photo:
        print(f"skipped {photo['path']}: {photo['skipped']}")
print("saved:", ", ".join(sorted(path.name for path in out.iterdir())))

# %% [markdown]
# A test of 30 photos would be too small to say much, so `train_folder` used cross-validation, and
# every photo counts towards that score. Run `print(out / "report.html")`, and open that file in a
# browser (on Colab, download it first). It has each class's score, the confusion matrix, the worst
# mistakes with their Grad-CAM maps, and the training photos whose labels look wrong. Read it with
# this chapter's questions in mind.
#
# We saw that confidence does not notice a stranger. So this run also remembers its training photos'
# features, and `vislib predict` marks a photo as *unfamiliar* if it is not near enough to those of
# any one class. `vislib demo` opens a page on which to try that with your webcam. From a terminal:
#
# ```text
# vislib train my-photos --out runs/mine
# vislib predict runs/mine new-photos
# vislib demo runs/mine
# vislib export runs/mine mine.onnx
# ```
#
# ## Recap
#
# A score is where checking begins. Look at the photos with the highest loss. A shortcut that runs
# through all your photos will not show in any split, so use Grad-CAM to see roughly where the model
# looks, and then cover things up to learn what it really depends on. Fit a temperature before you
# believe a confidence, and do not believe it at all for photos unlike the training ones. Ship the
# preprocessing and the class names with the weights, and compare the shipped model's answers with
# the original's.
#
# ## Exercises
#
# ### Exercise 1: cover it up
#
# We covered the mark because we knew where it was. When you do not know, cover one patch of the
# picture at a time, and see how far the logit falls. `inputs` is one normalised picture of shape
# (channels, height, width), whose sides are multiples of `patch`. Set each patch in turn to zero,
# which is the average colour. Return a matrix with the fall in the logit of class `label` for each
# patch.


# %% tags=["exercise"]
def occlusion_map(model, inputs, label, patch):
    raise NotImplementedError


check(occlusion_map)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Loop over rows and columns of patches. Start each time from a fresh `inputs.clone()`, and give the
# model a batch of one with `[None]`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def occlusion_map(model, inputs, label, patch):
#     whole = model(inputs[None])[0, label].item()
#     falls = torch.zeros(inputs.shape[1] // patch, inputs.shape[2] // patch)
#     for row, column in np.ndindex(falls.shape):
#         covered = inputs.clone()
#         top, left = row * patch, column * patch
#         covered[:, top : top + patch, left : left + patch] = 0
#         falls[row, column] = whole - model(covered[None])[0, label].item()
#     return falls
# ```
#
# Try `occlusion_map(fooled.model, fooled.preprocessing(marked), RAIN, 16)`. The mark's patch stands
# far above all the others. The price of this sharper map is that it runs the model once for every
# patch, where Grad-CAM runs it once in all.
#
# </details>
#
# ### Exercise 2: calibration in one number
#
# The **expected calibration error** sums up our chart in one number. We used bins of equal *size*,
# but it is more usual to use bins of equal *width*: with 5 bins, confidences from 0 up to 0.2,
# above 0.2 up to 0.4, and so on to 1. For each bin that is not empty, take the distance between its
# mean confidence and its accuracy. Return the mean of those distances, weighted by the number of
# answers in each bin. `right` holds 1.0 or 0.0 for each answer.


# %% tags=["exercise"]
def calibration_error(confidence, right, bins):
    raise NotImplementedError


check(calibration_error)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `(confidence * bins).ceil()` numbers each answer's bin, and `.unique()` of that lists the bins in
# use. A distance is never negative.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def calibration_error(confidence, right, bins):
#     numbers, total = (confidence * bins).ceil(), 0
#     for number in numbers.unique():
#         inside = numbers == number
#         total += inside.sum() * abs(confidence[inside].mean() - right[inside].mean())
#     return total / len(confidence)
# ```
#
# Without the absolute value, a model that is too sure in one bin and too modest in another would
# look perfect.
#
# </details>
#
# ### Exercise 3: I have never seen anything like this
#
# A photo of none of the classes often has features that are far from those of every training photo.
# Given the training photos' features and some new photos' features, one photo to a row, return each
# new photo's distance to its nearest training photo.


# %% tags=["exercise"]
def strangeness(known, new):
    raise NotImplementedError


check(strangeness)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `torch.cdist(new, known)` has a row for each new photo and a column for each known one.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def strangeness(known, new):
#     return torch.cdist(new, known).amin(dim=1)
# ```
#
# To use it, choose a limit that 95% of your validation photos stay under, and refuse to answer
# above it. Take the features from a pretrained backbone, as in chapter 15: `evaluate(backbone,
# batches).logits`. Our small CNN has learned to notice only what tells one weather from another.
#
# </details>
#
# ### Pencil questions
#
# **Question 1.** Two feature maps have three places each: $A_1 = (2, 1, 0)$ and $A_2 = (0, 3, 1)$.
# A class's logit gives them the weights 1 and −0.5. Find Grad-CAM's heat. Why is the place with the
# most activity cold?
#
# <details><summary>Answer</summary>
#
# The weighted sum is (2, −0.5, −0.5), and the ReLU leaves (2, 0, 0). Most of the activity in the
# middle place is in a map that counts against this class.
#
# </details>
#
# **Question 2.** A model with two classes gives every answer with 90% confidence, and is right 75%
# of the time. Which temperature calibrates it, and what does that do to its accuracy?
#
# <details><summary>Answer</summary>
#
# One probability is 9 times the other, so the logits are $\log 9$ apart. We want 75% and 25%, a
# ratio of 3, and $\log 3$ is half of $\log 9$, so the temperature is 2. The larger logit stays the
# larger, so the accuracy is still 75%.
#
# </details>
#
# ## What to read next
#
# Grad-CAM is from [Selvaraju and colleagues](https://arxiv.org/abs/1610.02391) (2016), and the
# temperature from Guo and colleagues' [On Calibration of Modern Neural
# Networks](https://arxiv.org/abs/1706.04599) (2017). Robert Geirhos and colleagues collect
# cautionary tales, the X-rays among them, in [Shortcut Learning in Deep Neural
# Networks](https://arxiv.org/abs/2004.07780) (2020).
#
# The book began with a picture as a table of numbers. The best thing to do next is to choose
# something that you would like a computer to recognise, and go and photograph it.
