# %% [markdown]
# # 13. Training fast
#
# The usual tutorial on CIFAR-10 trains a ResNet-18 for twenty epochs, and reaches about 90%. On a
# laptop's processor that takes hours, so you could try two or three ideas in a day, and never
# afford the repeated seeds that chapter 12 asked for. The model on the first page of this book
# reaches 90%, with one extra trick at test time, in under a minute on our two processor cores,
# where the tutorial needs about three hours. (On an older processor, it is under two minutes against
# seven hours.) Where did the hours go?
#
# You will find out by measuring, and the answer comes in two halves. First we cut the hours down to
# half a minute, and lose ten points of accuracy by it. Then we keep to that half minute, ask again
# and again what it is being wasted on, and win the ten points back. The method matters more than
# the tricks, since it works on any slow program. The chapter takes a few minutes to run. Its live
# timings come from an older processor on a busy machine, so yours may be far shorter.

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
import os
import time
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import torch
from torch.nn import functional

from course import above, below, budget, check, claim, recorded, show_data, show_source
from course.diagrams import draw_network
from vislib.batches import Batches
from vislib.datasets import Splits, load_cifar10
from vislib.devices import fast_precision
from vislib.evaluation import evaluate
from vislib.models import FastNet, resnet
from vislib.models.inspection import count_flops, count_parameters
from vislib.plots import plot_shares, show_images
from vislib.preprocessing import Preprocessing

splits = budget.pictures(load_cifar10(validation_fraction=0))
normalise = Preprocessing.measure(splits.train.images)
inputs, labels = normalise(splits.train.images[:250]), splits.train.labels[:250]

# %% [markdown]
# ## Measure before you change anything
#
# We will call the tutorials' method the *textbook recipe*: ResNet-18, AdamW, batches of 64, crops
# and flips, twenty epochs. There is no need to sit through it to learn how long it takes. Every
# step does the same work, so we can time a few and multiply. These first measurements use your
# processor even if you have a GPU.


# %% tags=["varies"]
def make_step(model, optimizer, count, mixed=False, layout=torch.contiguous_format):
    model.to(memory_format=layout)
    pictures = inputs[:count].contiguous(memory_format=layout)

    def step():
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
            loss = functional.cross_entropy(model(pictures), labels[:count])
        loss.backward()
        optimizer.step()

    return step


def stopwatch(step):
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def resnet_step(**options):
    model = resnet()
    return make_step(model, torch.optim.AdamW(model.parameters(), lr=0.001), count=64, **options)


textbook_step = resnet_step()
times = [stopwatch(textbook_step) for _ in range(1 + budget.epochs(6))]
step_seconds = np.median(times[1:])
print("seconds for each step:", ", ".join(f"{seconds:.2f}" for seconds in times))
print(f"twenty epochs would take {step_seconds * 20 * 50_000 / 64 / 3600:.1f} hours")

# %% [markdown]
# (`make_step` has two options that we will come to shortly.) We left out the first step, in which
# PyTorch sets aside memory and prepares its routines. Of the rest we took the **median**, the
# middle value, which one interruption by another program cannot spoil.
#
# Why is a step so slow? People guess badly at this, and then spend a week speeding up something
# that did not matter. A **profiler** records how long each operation takes.
#
# > **Predict.** The step has convolutions, batch norms, ReLUs, sums, and an optimiser that updates
# > eleven million weights. What share of the time goes to the convolutions?

# %% tags=["varies", "own-picture"] alt="Bars for the share of a ResNet-18 step that each operation takes. The backward and forward convolutions take far more than everything else together."
os.environ["KINETO_LOG_LEVEL"] = "6"  # the profiler is otherwise very talkative


def profile(step):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profiler:
        step()
    spent = {event.key: event.self_cpu_time_total for event in profiler.key_averages()}
    slowest = sorted(spent, key=spent.get, reverse=True)[:6]
    shares = [spent[name] / sum(spent.values()) for name in slowest]
    plot_shares([name.removeprefix("aten::") for name in slowest], shares, "share of the step")
    plt.show()
    heavy = [spent[name] for name in spent if "conv" in name or name.endswith("mm")]
    print(f"convolutions and matrix products: {sum(heavy) / sum(spent.values()):.0%}")


profile(textbook_step)

# %% [markdown]
# The names are PyTorch's own, and vary between processors, but the picture is the same: the time
# goes to convolutions. If everything else became free, we would save only a small part of the wait.
# This is **Amdahl's law**: speeding up one part of a job can save no more time than that part took.
#
# So we can ignore the rest for now. The backward pass costs about twice the forward one, because it
# finds gradients for both the kernels and the inputs. That makes three times a picture's FLOPs in
# all, and the time is
#
# $$
# \text{seconds} \approx \frac{3 \times \text{FLOPs for a picture} \times \text{pictures shown}}{\text{FLOPs a second}}.
# $$
#
# That leaves three ways to go faster: quicker arithmetic, fewer FLOPs for each picture, or fewer
# pictures. From three hours to half a minute is a factor of about 300, and the three gains
# multiply. We begin with the one that leaves the recipe as it is.
#
# ## Cut the cost
#
# ### Quicker arithmetic
#
# A `float32` number takes 32 bits, and holds about seven decimal digits. A gradient that was
# estimated from one batch is not right to even two. The format **bfloat16** has the same range in
# 16 bits, and keeps between two and three digits. Recent GPUs, and some recent processors, multiply
# such numbers two or more times as fast. It is too coarse for the weights themselves, though.

# %%
for dtype in (torch.float32, torch.bfloat16):
    weight = torch.tensor(1.0, dtype=dtype)
    print(f"{dtype}: 1 + 0.001 = {(weight + 0.001).item():.4f}")

# %% [markdown]
# A small step would simply be lost. So we use **mixed precision**, where precision now means the
# number of digits: the weights stay in `float32`, and inside a `torch.autocast` block PyTorch runs
# the convolutions on 16-bit copies. The second change is to the order of the numbers in memory. A
# convolution needs all of a pixel's channels at once, and the **channels-last** layout stores them
# side by side. The tensor's shape stays as it was. `fast_precision` tells us which format is the
# quickest on this processor.

# %% tags=["varies"]
precision = fast_precision(torch.device("cpu"))
quick = {"mixed": precision == torch.bfloat16, "layout": torch.channels_last}
quick_step = resnet_step(**quick)
quick_seconds = np.median([stopwatch(quick_step) for _ in range(1 + budget.epochs(6))][1:])
print(f"{precision} and channels-last: {step_seconds / quick_seconds:.1f} times as fast")

# %% [markdown]
# Many laptops' processors have no bfloat16 instructions. On those you will see `float32` there and
# little or no gain, and your runs may take three times as long as the recorded ones below. `fit`
# has been making both changes for you since chapter 7. At best they turn three hours into one or
# two, so the recipe itself has to change.
#
# ### A smaller network
#
# ResNet-18 was designed to tell a thousand classes apart in large photographs. It has sixteen wide
# convolutions, most of which cost 75 MFLOPs each. The network that we will use comes from a
# long-running contest to train on CIFAR-10 in the shortest time, and above all from the work of
# David Page and Keller Jordan. It pools early, and has just six 3 × 3 convolutions. Ours is
# narrower than theirs, to suit a processor.

# %% tags=["varies", "own-picture"] alt="The fast network: a 2 by 2 convolution, three stages of convolution, pool and convolution that end with 128 channels at 3 pixels, a global maximum and a linear layer."
stages = [("conv, pool,\nconv", shape) for shape in ["32 × 15 × 15", "128 × 7 × 7", "128 × 3 × 3"]]
draw_network(
    [("2×2 conv", "24 × 31 × 31"), *stages, ("global\nmaximum", "128"), ("linear", "10 logits")]
)
plt.show()
for name, network in [("ResNet-18", resnet()), ("FastNet", FastNet())]:
    parameters, flops = count_parameters(network), count_flops(network)
    print(f"{name:10}{parameters:11,} parameters {flops / 1e6:6.0f} MFLOPs")

# %% [markdown]
# Every 3 × 3 convolution has batch norm and **GELU**, a ReLU with its corner rounded off. At six
# layers there is no need for shortcuts. The head takes each map's maximum, where chapter 10 took
# its mean. A picture now costs about a seventeenth of the arithmetic.
#
# ### Fewer pictures
#
# The last factor is the easiest to cut: we stop after two epochs in place of twenty. That takes
# half a minute or so. We keep AdamW and mirrored pictures, drop the crops, take batches of 250, and
# let the rate fall in a straight line to zero.
#
# This recipe, and each change that we will make to it, was trained on 45,000 pictures from three
# seeds and scored on the validation set, by `python -m benchmarks.tricks`. That takes a quarter of
# an hour, so we read its results from a file.
#
# > **Predict.** We do a 170th of the textbook's arithmetic. How much of its 90% is left?

# %%
tricks = recorded("tricks")["runs"]
scores = {name: [100 * run["accuracy_plain"] for run in runs] for name, runs in tricks.items()}
seconds = {name: np.mean([run["train_seconds"] for run in runs]) for name, runs in tricks.items()}


def report(name):
    print(
        f"{name}:",
        ", ".join(f"{score:.1f}%" for score in scores[name]),
        f"in {seconds[name]:.0f} s",
    )
    position = list(scores).index(name)
    if position > 0:
        gain = np.mean(scores[name]) - np.mean(list(scores.values())[position - 1])
        print(f"{gain:+.1f} points on the step before")


report("a small network")
scatter = np.sqrt(np.mean([np.std(three, ddof=1) ** 2 for three in scores.values()]))
print(f"believe a gain of over {2 * scatter * np.sqrt(2 / 3):.1f} points")

# %% [markdown]
# About 80%, in 38 seconds. The hours are gone, and we owe ten points. Those seconds will be our
# allowance. We will change one thing at a time, and keep each earlier change. To count, a gain must
# pass the last line, which is chapter 12's margin for luck, with the scatter estimated from all of
# this chapter's recipes. (`ddof=1` divides by one less than the number of runs, as we did there.)
#
# ## The first waste: learning only what is loud
#
# Two epochs are only a few hundred steps, so each has to count. But a weight's gradient grows with
# the input that it multiplies. A learning rate that is safe for the loudest part of the input is
# therefore far too small for the faintest. Given twenty epochs, the faint parts have time to catch
# up. How unequal are the parts of a picture?
#
# ### In the pixels
#
# Neighbouring pixels are nearly equal, and so are a pixel's red, green and blue. The twelve numbers
# in a 2 × 2 patch therefore mostly say one thing, twelve times over: how bright the patch is. Edges
# and colours live in the faint differences between them.
#
# **Whitening** evens this out. Linear algebra can find twelve patterns, called **eigenvectors**,
# that any patch is a mixture of, and whose amounts do not rise and fall together. Let us measure
# how much the amount of each pattern varies across the training pictures. `unfold` cuts out the
# patches, and `transpose` swaps two axes so that each patch becomes a row. (`.T` does the same to a
# matrix, and `@` is the matrix product.) `double` changes to `float64`, since we are after very
# small numbers. `eigh` does the linear algebra, and we take it on trust, but we will check its
# result.

# %% tags=["varies", "own-picture"] alt="Twelve small patterns of four coloured pixels, from uniform grey to coloured chequers, and a chart of their strengths, which fall over a hundred times from the first to the last."
sample = normalise(splits.train.images[:2000])
# Cut the pictures into 2 × 2 patches, and give each a row of twelve numbers.
patches = functional.unfold(sample, 2, stride=2).transpose(1, 2).reshape(-1, 12).double()
together = patches.T @ patches / len(patches)  # how much each pair of the twelve moves together
squares, patterns = torch.linalg.eigh(together)  # a column for each pattern, the faintest first
strengths, patterns = squares.flip(0).sqrt(), patterns.flip(1)

show_images(0.5 + patterns.T.reshape(12, 3, 2, 2).clamp(-0.5, 0.5), range(1, 13), columns=12)
plt.figure(figsize=(6.5, 2.2))
plt.semilogy(range(1, 13), strengths, "o")
plt.gca().set(xlabel="pattern", ylabel="standard deviation", xticks=range(1, 13))
plt.show()

whitened = patches @ patterns / strengths
claim("the first is over a hundred times the last", above(strengths[0] / strengths[-1], 100))
claim("whitened, all are equally strong", below((whitened.std(dim=0) - 1).abs().max(), 0.02))

# %% [markdown]
# The first pattern is plain brightness. Then come overall colours and grey edges, and last the
# coloured edges and chequers, of which the faintest is over a hundred times weaker. Divide each
# pattern by its strength, and all twelve speak equally loudly.
#
# Matching a pattern against every patch is a convolution, so the patterns, divided by their
# strengths, become the kernels of the network's first layer, which we set once and never train.
# (`FastNet` boosts the very faintest a little less, as they are mostly noise.) We include each
# one's negative too, making 24, since GELU would throw away half of the signal.

# %%
report("whitening")

# %% [markdown]
# Over two points are back, from a layer that learns nothing. But it cures only the first layer's
# input, and six more layers follow.
#
# ### In every layer
#
# The same trouble returns inside the network. Write a layer's gradient as a matrix, with a row for
# each kernel. Such a matrix can also be split into separate patterns, and their strengths are
# called its **singular values**. A few are large, so a step mostly changes the layer in a few ways,
# and leaves the others waiting. Adam gives each *weight* a step size of its own, but these patterns
# are spread across all the weights, so it cannot separate them.
#
# The **Muon** optimiser whitens the step. Splitting the matrix exactly would be too slow, so it
# uses a short cut called the Newton-Schulz method. Divide the matrix by its norm, so that no
# singular value is above 1. Then a few matrix products turn each singular value $x$ into
# $3.4445x - 4.775x^3 + 2.0315x^5$, and leave the patterns themselves alone. A small $x$ more than
# triples, and a large one lands between 0.7 and 1.2. Muon does this three times.

# %% tags=["varies", "own-picture"] alt="Singular values of one layer's gradient, on a logarithmic scale. As it comes, they fall steeply from the first to the last. After Muon's treatment most lie close to 1."
from vislib.muon import orthogonalise

torch.manual_seed(0)
untrained = FastNet()
untrained.whiten(sample)
functional.cross_entropy(untrained(inputs), labels).backward()
kernels = [weight for weight in untrained.body.parameters() if weight.ndim == 4]
gradient = kernels[2].grad.flatten(1)  # keep the first axis, and lay the rest out as a row

before = torch.linalg.svdvals(gradient / gradient.norm())
after = torch.linalg.svdvals(orthogonalise(gradient).float())
plt.semilogy(before, "--", label="the gradient, divided by its norm")
plt.semilogy(after, label="Muon's step")
plt.gca().set(xlabel="pattern, strongest first", ylabel="singular value")
plt.legend()
plt.show()
show_source(orthogonalise)
narrowing = (before[0] / before[-1]) / (after[0] / after[-1])
claim("the range narrows by a factor of more than three", above(narrowing, 3))

# %% [markdown]
# (A matrix whose singular values are all 1 is called orthogonal, which is why the function is
# called `orthogonalise`.) Muon treats the kernels' steps in this way, and leaves the biases and the
# last layer to SGD with momentum. Before each step, our version also rescales each layer's kernels
# to a fixed norm. Batch norm hides that from the later layers, and it means that the learning rate
# alone decides how far the kernels turn.

# %%
report("Muon")

# %% [markdown]
# That is the largest gain in the chapter, from a few lines of code. Label smoothing, from chapter
# 12's worked exercises, spreads a share of each label over all the classes, so that the network
# stops growing ever surer of what it knows. It costs no time, so we add it too, with a share of
# 0.2.

# %%
report("label smoothing")

# %% [markdown]
# Half a point could be luck, but it is free, so it stays.
#
# ## The second waste: work that teaches little
#
# We are at 87%, and the steps are now well used. What the network lacks is more of them. The
# allowance is fixed, so we must find work in an epoch that it can do without.
#
# ### Detail that it cannot use yet
#
# A convolution's work grows with the picture's area. Early in training the network is learning
# coarse things, which survive shrinking, so we use the trick from chapter 11: a first epoch at 17
# pixels and a second at 25. By area they should cost a quarter and a little over half. By the clock
# it is more like a half and three quarters, since the optimiser, for one, takes just as long as
# before. The odd sizes are deliberate. The first layer takes off one pixel, and 16 and 24 can then
# be halved three times with nothing left over. The time that we save pays for most of a third
# epoch, at the full size.

# %%
report("small pictures")

# %% [markdown]
# That too could be luck, but it keeps within the allowance.
#
# ### Pitfall: timing the wrong thing
#
# If small pictures are so cheap, why not use them throughout? The recipe that we are working
# towards is `cifar10-90`, and `replace` makes a changed copy of it. (`shares=()` switches off a
# trick that comes next.) `train_recipe` hands its parts to the same `fit` as ever.

# %% tags=["varies"]
from vislib.experiments import train_recipe
from vislib.recipes import RECIPES

recipe = RECIPES["cifar10-90"]
hasty = replace(recipe, epochs=2, sizes=(17, 17), shares=())
train, validation, _ = budget.pictures(load_cifar10())
history = train_recipe(hasty, Splits.without_test(train, validation), seed=0).metrics["history"]
claim("it falls far short at full size", below(history[-1]["validation_accuracy"], 0.75))

# %% [markdown]
# Those epochs were quick, and the training accuracy looks healthy. But this network has never seen
# a picture at its real size, and does far worse than the one that we started with. Anyone can make
# an epoch quicker by learning less in it. The fair measure of speed is the **time to a given
# accuracy**, on pictures that the model did not train on.
#
# So the last epochs must be at full size, and they need a saving of another kind.
#
# ### Pictures that it already knows
#
# After one epoch, the network is already sure of many pictures. Their gradients are small, yet each
# costs as much as any other. A good student revises what they got wrong. We can measure how well a
# picture is known by its **margin**: how far the right class's logit leads the best of the others.
# A mistake has a negative margin. (This is no relation to our margin for luck.)

# %%
from vislib.hardest import margins

logits = torch.tensor([[5.0, 1.0, 0.0], [2.0, 1.5, 0.0], [1.0, 0.0, 3.0]])
print(margins(logits, torch.tensor([0, 0, 0])))

# %% [markdown]
# Running the network just to find the margins would eat up the saving. But training works out each
# picture's logits anyway, so we note the margin then, and let it grow a little stale. Each later
# epoch takes only the pictures with the lowest margins: 60% of them at first, and 35% by the end. A
# recipe lists these fractions as its `shares`. With epochs so short, we can afford six in place of
# three: one at 17 pixels, two at 25 and three at full size.
#
# > **Predict.** Many pictures will now be seen just once or twice, and the odd ones six times. Will
# > that help or hurt?

# %%
report("hardest pictures")

# %% [markdown]
# It helps, by nearly a point. (Be careful on your own data. A picture with the wrong label always
# looks hard, so if many of your labels are wrong, this trick will study those most of all.)
#
# But we have taken 42 seconds where we allowed 38, and there is nothing left that we want to leave
# out. Could the same convolutions be done with less work?
#
# ### Multiplications that it can skip
#
# Sliding a kernel of three numbers over four inputs gives two outputs, and takes six
# multiplications. In 1980 Shmuel Winograd showed that four are enough.

# %% tags=["varies"]
a, b, c, d = signal = torch.tensor([3.0, 1.0, 4.0, 1.5])
u, v, w = kernel = torch.tensor([2.0, -1.0, 0.5])

mixed_signal = torch.stack([a - c, b + c, c - b, b - d])
mixed_kernel = torch.stack([u, (u + v + w) / 2, (u - v + w) / 2, w])
p, q, r, s = mixed_signal * mixed_kernel  # the four multiplications

outputs = torch.stack([p + q + r, q - r - s])
direct = functional.conv1d(signal[None], kernel[None, None])[0]  # each None adds an axis
print(outputs)
claim("four multiplications give the same as six", below((outputs - direct).abs().max(), 1e-5))

# %% [markdown]
# It looks a poor bargain, with all those additions. But a layer mixes each kernel once for the
# whole batch, and each input once for all its kernels, so with many channels the mixing is a small
# part of the work. Larger pieces save more. In two dimensions, a tile of 4 × 4 outputs takes 36
# multiplications in place of 144, and one of 8 × 8 takes 100 in place of 576.
#
# There is a catch: a larger tile mixes in larger numbers, which then have to cancel, so rounding
# errors grow. `vislib` uses tiles of up to 8 in `float32`, but only 4 in `bfloat16`. Here is one of
# our network's layers done both ways, on your processor.

# %% tags=["varies"]
from vislib.models.winograd import winograd

maps = torch.randn(250, 128, 7, 7).contiguous(memory_format=torch.channels_last)
kernels = torch.randn(128, 128, 3, 3)
ways = {
    "direct": lambda: functional.conv2d(maps, kernels, padding=1),
    "Winograd": lambda: winograd(maps, kernels),
}
for name, way in ways.items():
    print(f"{name:9}{1000 * min(stopwatch(way) for _ in range(5)):5.0f} ms")

exact, mixed = (way() for way in ways.values())
claim("they agree to a thousandth", below((mixed - exact).norm() / exact.norm(), 1e-3))

# %% [markdown]
# The multiplications fell five times. The time falls by much less, since the mixing moves all those
# numbers through memory. In a layer with few channels, that costs more than it saves. So `vislib`
# trains this way only where we measured a gain: on a processor, in layers with small maps and many
# channels. The trick should change only the time. In these runs, with bfloat16, it saves a little;
# in `float32`, it saves about a third.

# %%
report("Winograd")

# %% [markdown]
# ## The ten points, repaid
#
# We are back within the allowance, and still over a point short. That point comes after training.
# We show the network each picture and its mirror image, and average the two sets of logits. Their
# mistakes partly cancel. This is called **test-time augmentation**, and unlike the accident of
# chapter 12, it is deliberate and the same every time. It doubles the cost of using the model, so
# say so when you report a score. Here is every step together.

# %% tags=["own-picture"] alt="Two charts with a row for each trick. Validation accuracy climbs step by step from about 80 percent to 90, while the training time stays between 30 and 45 seconds."
climb = scores | {"mirror average": [100 * run["accuracy"] for run in tricks["Winograd"]]}
durations = [*seconds.values(), seconds["Winograd"]]
table = np.array(list(climb.values()))

_, (left, right) = plt.subplots(1, 2, figsize=(8, 3.2), sharey=True, width_ratios=[2, 1])
left.plot(table.mean(axis=1), list(climb), "k|-", linewidth=1, markersize=10, label="mean")
left.plot(table, list(climb), "C0o", alpha=0.45, markersize=4)[0].set_label("one seed")
left.set(xlabel="validation accuracy (%)")
left.legend()
right.bar_label(right.barh(list(climb), durations), fmt="%.0f", padding=3)
right.set(xlabel="seconds of training")
right.invert_yaxis()
plt.show()

# %% [markdown]
# We have gained ten points in about the same time, and they were not evenly shared. Muon, whitening
# and the mirror average give most of them. The hardest pictures add nearly a point, which is more
# than luck would explain, though they also took a few seconds longer. Winograd's method wins those
# seconds back, and its change in accuracy is luck, as it should be. Label smoothing and small
# pictures each gain about half a point, which is too little for three seeds to confirm. We keep
# them because they are cheap, but we do not claim to have proved them.
#
# Each figure is what a trick adds *to the ones before it*, and another order would share out the
# credit differently. Whitening and Muon attack the same trouble, so whichever comes second has less
# left to cure. We also tuned the later settings on these same validation pictures, and tried only
# four for AdamW, so the gains are a little flattering.
#
# Now train it yourself. Our choices are made, so `cifar10-90` learns from all 50,000 pictures,
# which is why we loaded them with `validation_fraction=0`, and at last we look at the test set.
# When the sizes run out it uses the full size, and when the shares run out it repeats the last.

# %% tags=["varies"]
print(f"sizes {recipe.sizes}, shares {recipe.shares}")
run = train_recipe(replace(recipe, epochs=budget.epochs(recipe.epochs)), splits, seed=0)

metrics = run.metrics
print(f"test accuracy: {metrics['test_accuracy']:.1%} with the mirror average")
print(f"{metrics['test_accuracy_plain']:.1%} without, after {metrics['train_seconds']:.0f} s")
claim("it reaches about 90%", above(metrics["test_accuracy"], 0.89))
training_accuracy = metrics["history"][-1]["accuracy"]
claim("training accuracy ends below it", below(training_accuracy, metrics["test_accuracy"]))

# %% [markdown]
# Seeds differ by a few tenths of a point, around a mean a little above 90%, so one run may land on
# either side of it.
#
# The training accuracy may look alarming, since it is *lower* than the test accuracy. But from the
# second epoch on, it is measured only on the hardest pictures.
#
# Now we can say where the hours went. The small network does a seventeenth of the arithmetic for
# each picture, and removing the two wastes lets the work of two epochs do for twenty. That would
# make 170 times. Quicker arithmetic, less what a small network loses to its other operations,
# brings it to nearly 280.
#
# ## The price of four more points
#
# What would more than our allowance buy? The speed contest that gave us our network aims at 94%,
# which is about what Andrej Karpathy scored when he tried labelling these pictures himself. On a
# GPU, Keller Jordan's record recipe gets there in under three seconds. We rewrote it from his
# description and ran it on our two cores, as a rival.
#
# Our `cifar10-94` keeps all the tricks, and gets from 90% to 94% in three more steps. First the
# network grows, to stages of 64, 192 and 384 channels, the last two with shortcuts. Then it trains
# for sixteen epochs in place of six, with settings to suit. A network of that size begins to overfit
# in that time, so the pictures are also shifted and their light is varied. Last, like the record
# recipe, it is scored on the average of six views: the picture and two one-pixel shifts of it, each
# also mirrored. Here is one recorded run for each step, with chapter 7's margin for luck.
#
# > **Predict.** Which step gains the most?

# %%
small, larger, longer = (
    recorded(name)["runs"][0]
    for name in ("cifar10-90-float32", "larger_network", "cifar10-94-float32")
)
for name, accuracy in [
    ("cifar10-90, one view", small["test_accuracy_plain"]),
    ("a larger network", larger["test_accuracy_plain"]),
    ("longer, with augmentation", longer["test_accuracy_plain"]),
    ("six views", longer["test_accuracy"]),
]:
    print(f"{name:27}{accuracy:.1%} ± {2 * np.sqrt(accuracy * (1 - accuracy) / 10_000):.1%}")

# %% [markdown]
# Each step gains more than the margin, and the larger network gains most, at over two points. One
# seed is too few to rank the other two. But look at the prices. The first step multiplies the work
# for each picture by over three, and the second shows over three times as many pictures. The third
# costs no training at all, though every answer then takes six times as long.
#
# The whole recipe takes between six and seven minutes, and `vislib train cifar10-94 --out runs/best`
# will repeat it. This chart sets its recorded runs beside the book's others.


# %% tags=["own-picture"] alt="Test accuracy against training time on a logarithmic axis. Our two recipes lie to the upper left, the record recipe a little to the right of our 94 percent one, chapter 11's ResNets at 88 and 91 percent, and the textbook recipe far to the right at 90 percent."
def mean_of(name):
    runs = recorded(name)["runs"]
    return [np.mean([run[key] for run in runs]) for key in ("train_seconds", "test_accuracy")]


rival = recorded("cifar10-94")["rival"]
points = {
    name: mean_of(name) for name in ["resnet-10", "resnet-18-augmented", "cifar10-90", "cifar10-94"]
}
points["record recipe"] = [rival["seconds"], rival["test_accuracy"]]
points["textbook (estimated)"] = [recorded("cifar10-90")["rival"]["seconds"], 0.90]  # as reported

for name, (duration, accuracy) in points.items():
    print(f"{name:24}{accuracy:6.1%} {duration:7,.0f} s")
    plt.semilogx(duration, 100 * accuracy, "C0o" if name.startswith("cifar10") else "C1s")
    align = "right" if name in ("cifar10-94", "textbook (estimated)") else "left"
    plt.text(duration, 100 * accuracy, f"  {name}  ", ha=align, va="center")
plt.gca().set(xlabel="seconds of training on two processor cores", ylabel="test accuracy (%)")
plt.gca().xaxis.set_major_formatter("{x:,.0f}")
plt.show()

# %% [markdown]
# Each mark on the time axis is ten times the one before. The two ResNets are chapter 11's, scored
# on one view; the larger already borrows Muon, small pictures and the hardest pictures. The
# textbook's time is scaled from some steps, as ours was at the start, and its 90% is what tutorials
# report.
#
# The last four points cost about ten times as long as the first ninety. We had hoped to reach 94%
# in half the record recipe's time, and we failed. It already has most of these tricks, and with
# bfloat16 ours takes about as long, though it ends half a point higher. (Its author reports 94.0%,
# which our rewrite just misses.) We tried several more ideas that sounded promising, such as
# strides in place of pools, and none of them helped. Stopping after thirteen epochs saved a fifth
# of the time, but ended just under 94%. Most ideas fail, which is the best reason to make trying
# one cheap.
#
# ## Recap
#
# Time a few steps, profile one, and attack what is largest. Training time is the work for each
# picture, times the pictures shown, over the speed of the arithmetic. Cutting all three is easy,
# and costs accuracy. To win it back, look for waste. Whitening and Muon let faint patterns be
# learnt as quickly as strong ones. Small pictures first, hard pictures later and Winograd's method
# make room for more steps. Judge every change by the time to a given accuracy, over several seeds.
#
# ## Worked exercises
#
# Try each task, and make your prediction, before you read its answer.
#
# ### Worked exercise 1: where does the time go now?
#
# We have changed so much that our first profile is out of date. Make a step of `FastNet` with
# `make_step` and `recipe.optimizer`, and give it to `profile`.
#
# > **Predict.** Will convolutions and matrix products take a larger share than before, or a
# > smaller?
#
# **Worked answer.** One step runs first, to warm up.

# %% tags=["varies", "own-picture"] alt="The same bars for the fast network. The time is now spread over more operations, such as pooling, beside the convolutions."
fast = FastNet()
fast.whiten(sample)
small_step = make_step(fast, recipe.optimizer(fast), count=250, **quick)
small_step()
profile(small_step)

# %% [markdown]
# Names that end in `mm` are matrix products, which is how Muon and Winograd's method show up. Even
# with those counted in, the heavy arithmetic has a smaller share than before on our processor.
# Pooling and the other light operations have no FLOPs in our count, and they have become a real
# part of the bill. By Amdahl's law, quicker convolutions would now gain us less.
#
# If you repeat this on a GPU, there is a trap. PyTorch queues the work and returns at once, so a
# stopwatch measures only the queueing. Call `torch.cuda.synchronize()` before you read the clock.
#
# ### Worked exercise 2: what makes a picture hard?
#
# Find the margins of the first 5,000 training pictures under the finished model. Show the eight
# largest above the eight smallest.
#
# > **Predict.** Would you hesitate over the same pictures as the network?
#
# **Worked answer.** `topk(8)` finds the eight largest values, and their `indices`.

# %% tags=["data-picture"] alt="The eight training pictures with the largest margins, above the eight with the most negative ones, each with its class and margin."
some = splits.train.subset(slice(5000))
result = evaluate(run.model, Batches(some, run.preprocessing))
leads = margins(result.logits, result.labels)
chosen = torch.cat([leads.topk(8).indices, leads.topk(8, largest=False).indices])
titles = [f"{some.classes[some.labels[index]]}\n{leads[index]:+.1f}" for index in chosen]
show_data("cifar10", some.images[chosen], titles, columns=8)

# %% [markdown]
# In CIFAR-10, the easy pictures tend to be clear and typical. The hard ones tend to be dim, oddly
# framed or on the border between two classes, and a person may hesitate over them too.
#
# ### Worked exercise 3: what does whitening leave behind?
#
# The **correlation** of two quantities is 1 if they rise and fall in perfect step, −1 if one falls
# as the other rises, and 0 if there is no such tendency either way. `np.corrcoef` gives it for each
# pair. Find it for two neighbouring pixels in `patches`, and for the last two patterns in
# `whitened`. Then try those two again without their signs.
#
# > **Predict.** After whitening, does one pattern's amount tell you anything about another's?
#
# **Worked answer.** The first two columns of `patches` are the red of two neighbours.

# %% tags=["varies"]
neighbours = np.corrcoef(patches[:, 0], patches[:, 1])[0, 1]
amounts = np.corrcoef(whitened[:, -2], whitened[:, -1])[0, 1]
unsigned = np.corrcoef(whitened[:, -2].abs(), whitened[:, -1].abs())[0, 1]
print(f"two pixels: {neighbours:.2f}, two patterns: {amounts:z.2f}")
print(f"the same two patterns, without their signs: {unsigned:.2f}")
claim("the patterns' amounts are uncorrelated", below(abs(amounts), 0.01))
claim("without their signs, they are correlated", above(unsigned, 0.3))

# %% [markdown]
# The amounts are *uncorrelated*, and that is all that whitening promises. They are not independent,
# which would mean that one tells us nothing at all about the other. In a smooth patch both are near
# zero, and in a busy one both tend to be far from it, though in either direction.
#
# ### Worked exercise 4: does the ranking hold on another machine?
#
# `recorded("cifar10-90-float32")` and `recorded("cifar10-94-float32")` hold the same two races on an
# older processor, which has no bfloat16. The rivals' times are scaled from a few steps. Print ours
# beside theirs.
#
# > **Predict.** With bfloat16 we drew level with the record recipe. Will we now win or lose?
#
# **Worked answer.** `mean_of` gives our time and accuracy.

# %%
for name, other in [("cifar10-90", "textbook"), ("cifar10-94", "record recipe")]:
    duration, accuracy = mean_of(f"{name}-float32")
    theirs = recorded(f"{name}-float32")["rival"]["seconds"]
    print(f"{name}: {accuracy:.1%} in {duration:,.0f} s, against the {other}'s {theirs:,.0f} s")

# %% [markdown]
# Everything is slower there, but now we are ahead of the record recipe. The credit goes to
# Winograd's large tiles: given those, the record recipe would be a little quicker than ours.
#
# ## Exercises
#
# ### Exercise 1: is it worth speeding up?
#
# The profiler says that one operation takes `share` of a step, as a fraction, and you know how to
# make that operation `factor` times as fast. Return how many times as fast the whole step will be.


# %% tags=["exercise"]
def overall_speed_up(share, factor):
    raise NotImplementedError


check(overall_speed_up)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Call the old time 1. How much of it is untouched, and what does the rest become?
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def overall_speed_up(share, factor):
#     return 1 / (1 - share + share / factor)
# ```
#
# This is Amdahl's law. Make a tenth of the step a hundred times as fast, and the whole gains
# just 11%.
#
# </details>
#
# ### Exercise 2: price a recipe
#
# Return a recipe's cost, measured in full epochs of 32-pixel pictures. Take the cost of a picture
# to be in proportion to its area. `sizes` gives the side in each of the first epochs, and the later
# ones use 32. `shares` gives the fraction of the pictures that each epoch uses, and its last value
# repeats. You may assume that it has at least one.


# %% tags=["exercise"]
def cost_in_epochs(epochs, sizes, shares):
    raise NotImplementedError


check(cost_in_epochs)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Loop over the epochs. In each, find the side and the share, and add `share * (side / 32) ** 2`.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def cost_in_epochs(epochs, sizes, shares):
#     total = 0
#     for epoch in range(epochs):
#         side = sizes[epoch] if epoch < len(sizes) else 32
#         share = shares[min(epoch, len(shares) - 1)]
#         total += share * (side / 32) ** 2
#     return total
# ```
#
# By this measure, the six epochs of `cifar10-90` cost as much as two ordinary ones. Try to spend
# that better: `replace(recipe, sizes=..., shares=...)` makes a changed copy. Use `load_cifar10()`,
# which has a validation split, and judge by that.
#
# </details>
#
# ### Exercise 3: Muon, exactly
#
# `left, values, right = torch.linalg.svd(matrix, full_matrices=False)` splits a matrix into its
# patterns and its singular values, so that `left @ torch.diag(values) @ right` is the matrix again.
# (`torch.diag` puts the values down the diagonal of a matrix of zeros.) Return the matrix that has
# the same patterns, but with every singular value equal to 1.


# %% tags=["exercise"]
def even_out(matrix):
    raise NotImplementedError


check(even_out)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Multiplying by a diagonal matrix of ones changes nothing.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def even_out(matrix):
#     left, _, right = torch.linalg.svd(matrix, full_matrices=False)
#     return left @ right
# ```
#
# Run `stopwatch(lambda: even_out(gradient))` a few times, and then the same with `orthogonalise`,
# to see why Muon settles for less.
#
# </details>
#
# ### Pencil questions
#
# **Question 1.** A layer has 3 × 3 kernels, 128 channels in and 128 out, and output maps of 8 × 8.
# How many multiplications does one picture's forward pass take directly? How many does it take as a
# single Winograd tile, leaving out the mixing?
#
# <details><summary>Answer</summary>
#
# There are 128 × 128 = 16,384 pairs of channels. Directly, each pair takes 9 × 64 = 576, which makes
# about 9.4 million. As one tile, each takes one for each of the 10 × 10 inputs that the tile reads,
# which makes about 1.6 million.
#
# </details>
#
# **Question 2.** Two singular values of a gradient are 0.01 and 0.5, so one is fifty times the other.
# What is their ratio after one step of $3.4445x - 4.775x^3 + 2.0315x^5$?
#
# <details><summary>Answer</summary>
#
# The small one becomes 0.034, since its higher powers are tiny. The large one becomes
# 1.722 − 0.597 + 0.063, or about 1.19. That is 35 times the other. From here the large one can only
# stay near 1, while the small one goes on tripling until it is near 1 too.
#
# </details>
#
# ## What to read next
#
# David Page's series *How to Train Your ResNet* (2018 and 2019), with its code in
# [cifar10-fast](https://github.com/davidcpage/cifar10-fast), is the model for this chapter. Keller
# Jordan describes his recipe in [94% on CIFAR-10 in 3.29 Seconds on a Single
# GPU](https://arxiv.org/abs/2404.00498) (2024), and Muon in [a
# post](https://kellerjordan.github.io/posts/muon/) of the same year. Lavin and Gray brought
# Winograd's method to CNNs in [Fast Algorithms for Convolutional Neural
# Networks](https://arxiv.org/abs/1509.09308) (2015). [Chapter 14](14_weather_from_a_folder.ipynb)
# leaves ready-made data sets behind, and starts from a folder of photos.
