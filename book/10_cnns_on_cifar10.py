# %% [markdown]
# # 10. CNNs on CIFAR-10
#
# Digits are kind to a network: one stroke, on a blank ground, in the middle of the picture. Now we
# return to photographs, where the MLP of chapter 7 needed a million and a half weights to tell
# birds from planes five times in six. This time we want all ten classes of CIFAR-10, where cats
# must be told from dogs and trucks from cars, and the colour of the background is little help. How
# far can a network built from convolutions get?
#
# In this chapter you will build two CNNs, the second with three kinds of layer that most modern
# networks use. You will learn to read a network's shapes, watch it train, and find out which
# classes it confuses. The chapter runs in three to ten minutes.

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
import matplotlib.pyplot as plt
import numpy as np
import skimage.data
import torch
from PIL import Image
from torch import nn

from course import above, budget, check, claim, expect_learning, show_data, show_source
from course.diagrams import draw_network
from vislib.batches import Batches
from vislib.datasets import load_cifar10
from vislib.evaluation import evaluate
from vislib.plots import plot_confusion, plot_history, plot_shares, show_images
from vislib.preprocessing import Preprocessing
from vislib.schedules import make_schedule
from vislib.training import fit

splits = budget.pictures(load_cifar10())
classes = splits.train.classes
normalise = Preprocessing.measure(splits.train.images)
validation = Batches(splits.validation, normalise)

# %% [markdown]
# ## A layer of learned kernels
#
# In chapter 8 a small CNN beat the linear model easily, so let us look more closely at why. The
# layer below takes 3 channels and has 32 kernels, each 3 × 3 and spanning all the input channels.
# Each kernel makes one feature map, and those maps are the 32 channels of the output. Let us pass
# the cat through it, and then a cat that has been moved five pixels. In comparing the two, we skip
# the columns that `roll` wraps round and those next to an edge. (`...` in an index stands for all
# the earlier axes.)

# %%
cat = normalise.pixels(Image.fromarray(skimage.data.chelsea()))  # bytes, 3 x 32 x 32
cat_batch = normalise(cat).reshape(1, 3, 32, 32)

layer = nn.Conv2d(in_channels=3, out_channels=32, kernel_size=3, padding=1)
print("weights:", tuple(layer.weight.shape), " output:", tuple(layer(cat_batch).shape))

moved_first = layer(cat_batch.roll(5, dims=3))
moved_after = layer(cat_batch).roll(5, dims=3)
assert torch.allclose(moved_first[..., 6:-1], moved_after[..., 6:-1], atol=1e-5)
print("Moving the picture just moves the feature maps.")

# %% [markdown]
# This is chapter 3's equivariance, the property that the MLP lacked. Whatever a kernel learns to
# find in one place, it finds in every place. It is also economical. With 27 weights and a bias for
# each kernel, this layer has 896 parameters, where a linear layer with as many inputs and outputs
# would have a hundred million.
#
# ## Three convolutions
#
# One layer of 3 × 3 kernels can find only tiny things, such as edges and spots of colour. A face is
# an arrangement of arrangements of those, so we add a third stage to chapter 8's two, each again a
# convolution, a pool and a ReLU. As the maps get smaller we can afford more of them, and so the
# network gradually trades *where* for *what*.

# %% tags=["own-picture"] alt="A diagram of the three-convolution network. Three stages shrink the picture from 32 to 4 pixels while the channels grow to 128, and two linear layers give ten logits."
one_conv = "conv\npool, ReLU"
draw_network(
    [
        ("picture", "3 × 32 × 32"),
        (one_conv, "32 × 16 × 16"),
        (one_conv, "64 × 8 × 8"),
        (one_conv, "128 × 4 × 4"),
        ("flatten", "2,048"),
        ("linear, ReLU\ndropout", "512"),
        ("linear", "10 logits"),
    ]
)
plt.show()

# %% [markdown]
# The convolutional part is called the **body** or **backbone**, and the small MLP that turns its
# features into logits is the **head**. Here is the code, from `vislib`. The star in `*layers`
# passes the items of a list as separate arguments.

# %%
from vislib.models.classic import three_conv

show_source(three_conv)

# %% [markdown]
# Whenever you meet a new network, make a table of each layer's output shape and parameters. Most
# mistakes in building one are mistakes about shapes.

# %%
from vislib.models.inspection import layer_table

print(layer_table(three_conv()))

# %% [markdown]
# Follow the shapes down. Each padded convolution keeps the size and changes the channels, each pool
# halves the size, and $128 \times 4 \times 4$ explains the 2,048. Now look at the last column. The
# three convolutions have under 100,000 parameters between them, and more than nine tenths of the
# network is in one linear layer. We will do something about that later.
#
# ## How much does a unit see?
#
# Each value in a feature map, which we also call a unit, depends on only a patch of the input
# picture, called its **receptive field**. After the first convolution the patch is 3 pixels wide.
# Pooling widens it a little, but more importantly it doubles the distance between neighbouring
# values, so that every later layer reaches twice as far. We can measure the field with autograd.
# Pick one position in a layer's output, take its gradient with respect to the *picture*, and see
# which pixels have any effect on it.

# %% tags=["own-picture"] alt="Three copies of the cat, with a bright square showing the receptive field after each stage: 4, 10 and 22 pixels wide."
torch.manual_seed(0)
untrained = three_conv()
fields, titles = [], []
for stage in [1, 2, 3]:
    # A max pool passes the gradient only to its winner, so one picture would leave holes.
    noise = torch.randn(16, 3, 32, 32, requires_grad=True)
    maps = untrained[: 3 * stage](noise)  # three layers to a stage
    middle = maps.shape[-1] // 2
    maps[:, :, middle, middle].sum().backward()
    matters = noise.grad.abs().sum(dim=(0, 1)) > 0
    fields.append(cat / 255 * (0.25 + 0.75 * matters))
    titles.append(f"after stage {stage}: {matters.any(dim=0).sum()} pixels wide")
show_images(fields, titles)
plt.show()
print(*titles, sep="\n")

# %% [markdown]
# A unit in the first stage sees a few hairs, one in the second could see a nose, and one in the
# third sees most of the face. The rule is that a window of size $k$ widens the field by $k - 1$
# times the distance between the values that it reads. From a single pixel, the first convolution
# adds 2 and the first pool 1, which makes 4. Values are now 2 pixels apart, so the second stage
# adds 4 + 2, and the third 8 + 4.
#
# A unit can only respond to a pattern that fits inside its receptive field, and that is one reason
# why depth matters.
#
# ## Training, and watching it train
#
# We train as we did at the end of chapter 7, with mirrored pictures, `AdamW` and a one-cycle
# schedule. The helper below returns the result of `fit` without looping over it, so that we can do
# as we like with each epoch as it arrives.


# %%
def start_training(model, rate, epochs, seed, data=splits.train):
    batches = Batches(data, normalise, batch_size=128, shuffle=True, flip=True)
    optimizer = torch.optim.AdamW(model.parameters(), lr=rate, weight_decay=0.05, fused=True)
    schedule = make_schedule("one-cycle", optimizer, steps=epochs * len(batches))
    return fit(
        model, batches, optimizer, epochs, validation=validation, schedule=schedule, seed=seed
    )


# %% [markdown]
# Runs are now long enough that we want to know early if one is going wrong, so we will watch in two
# ways. In the notebook, we redraw the curves after every epoch: `display` can give us a handle to
# an output, through which we replace it. We also write the numbers to files for **TensorBoard**, a
# program that draws them in your browser and keeps them after the notebook has closed. A
# `SummaryWriter` does the writing, and `log_epoch` calls its `add_scalar` method for the losses,
# the accuracies and the learning rate, as in `writer.add_scalar("loss/train", epoch.loss,
# epoch.number)`: a curve's name, a value, and where to put it along the curve.

# %% tags=["varies", "own-picture"] alt="Loss and accuracy of the three-convolution network over six epochs. Validation accuracy rises to nearly 80 percent."
import tempfile

from IPython.display import display
from torch.utils.tensorboard import SummaryWriter

from vislib.logs import log_epoch

log_folder = tempfile.mkdtemp()  # to keep your logs, name a folder such as "runs/three-conv"
torch.manual_seed(0)
small, small_history = three_conv(), []
chart = display("Training ...", display_id=True)

with SummaryWriter(log_folder) as writer:
    writer.add_images("training pictures", splits.train.images[:16])  # before normalising
    for epoch in start_training(small, rate=0.003, epochs=budget.epochs(6), seed=0):
        small_history.append(epoch)
        log_epoch(writer, epoch)
        chart.update(plot_history(small_history))
        plt.close()
print(small_history[-1])
expect_learning(small_history)

# %% [markdown]
# In six epochs, the network gets nearly four in five right, where guessing would get one in ten.
# Validation starts ahead of training, for the reasons that we saw in chapter 8, and ends a little
# behind. So small a gap does no harm, and the validation loss is still falling.
#
# To open TensorBoard, run `%load_ext tensorboard` and then `%tensorboard --logdir $log_folder` in a
# new cell. Give each experiment its own folder inside a common one, point TensorBoard at the common
# one, and it will draw them on the same axes. We can also read the files back ourselves, to see
# what they hold.

# %% tags=["varies"]
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

logs = EventAccumulator(log_folder).Reload()
print("curves:", *logs.Tags()["scalars"])
print("images:", *logs.Tags()["images"])
print(
    "rate as each epoch began:", *(f"{point.value:.4f}" for point in logs.Scalars("learning_rate"))
)

# %% [markdown]
# What did the first layer learn? Its kernels have three channels, so we can draw them as tiny
# colour pictures. Below the first eight are the feature maps that they make from the cat.

# %% tags=["varies", "own-picture"] alt="Eight learned three by three colour kernels, and below them the cat's feature maps, which pick out edges in different directions and patches of colour."
small.cpu()
kernels = small[0].weight.detach()[:8]
larger_cat = torch.from_numpy(skimage.data.chelsea()[::3, 75:375:3]).permute(2, 0, 1)
maps = small[0](normalise(larger_cat)).detach()[:8]

show_images(
    [0.5 + 0.5 * kernel / kernel.abs().max() for kernel in kernels]
    + [(one - one.min()) / (one.max() - one.min()) for one in maps],
    columns=8,
)
plt.show()

# %% [markdown]
# The kernels are hard to read, since they still carry some of their random start. Their maps are
# clearer: most pick out edges at one angle or another, as the Sobel kernels did in chapter 3, and a
# few respond to a colour. We asked only for a low loss, and the network invented edge and colour
# features for itself.
#
# ## Three more layers
#
# To do better we want a deeper network, and three kinds of layer will help.
#
# ### Batch normalisation
#
# In chapter 5 we normalised the input, because gradient descent likes values that are centred on
# zero with a spread of 1. But every layer's output is the next layer's input, and nothing holds
# those values to any mean or spread. **Batch normalisation**, or batch norm, normalises them again
# inside the network. For each channel it takes the mean $\mu$ and the variance $\sigma^2$ *of the
# current batch*, over all its pictures and positions, and turns each value $x$ into
#
# $$
# y = \gamma \, \frac{x - \mu}{\sqrt{\sigma^2 + \epsilon}} + \beta.
# $$
#
# The scale $\gamma$ (gamma) and the bias $\beta$ (beta) are learned, and start at 1 and 0. The tiny
# $\epsilon$ (epsilon) guards against dividing by zero.

# %%
features = 5 + 3 * torch.randn(64, 32, 8, 8)  # a batch that has drifted
after = nn.BatchNorm2d(32)(features)
print(f"before: mean {features.mean():.1f}, standard deviation {features.std():.1f}")
print(f"after:  mean {after.mean():z.1f}, standard deviation {after.std():.1f}")

# %% [markdown]
# A finished model may be shown a single picture, and its answer should not depend on what else is
# in the batch. So during training the layer also keeps running averages of the means and variances,
# and after `model.eval()` it uses those instead.
#
# That batch norm helps is not in doubt, but why it helps is. Its inventors thought that layers
# struggle because their inputs drift as the earlier weights change, and you will often read this as
# fact. Yet when later researchers put such drift back on purpose, after each batch norm, their
# networks trained about as well as before. What is better established is that a layer's output no
# longer depends on the size of its weights, so that a poor start matters less and larger learning
# rates become safe. [Appendix I](i_mathematics_of_training.ipynb#batch-norm) writes the layer out,
# and tries both explanations.
#
# ### Dropout
#
# We have used **dropout** twice now as a remedy for overfitting. At each training step it sets a
# random share of its inputs to zero, and scales up the rest to keep the average the same. No unit
# can count on any other being present, so the network is pushed towards having several reasons for
# each answer. After `model.eval()` it lets everything through. `nn.Dropout(0.5)` drops each value
# with probability 0.5, and doubles the rest.

# %% tags=["varies"]
dropout = nn.Dropout(0.5)
print("training:  ", dropout.train()(torch.ones(10)))
print(f"  and over 10,000 values, their mean is {dropout(torch.ones(10_000)).mean():.1f}")
print("evaluation:", dropout.eval()(torch.ones(10)))

# %% [markdown]
# ### Global average pooling
#
# Our head was huge because it had separate weights for each of the 4 × 4 positions of each feature
# map. **Global average pooling** takes the mean of each whole map, leaving one number for each
# channel: how much of this feature is there, anywhere? Each map gives the head one number instead
# of sixteen. The head also stops caring about position, and the network will accept pictures of any
# size. PyTorch spells it `nn.AdaptiveAvgPool2d(1)`, meaning "average down to 1 × 1".
#
# ## Seven convolutions
#
# Our second network uses all three. Its building block is a convolution, batch norm and ReLU, and
# it has two of these before each pool. A pool can have a stride, as a convolution does. These ones
# take the largest value in a 3 × 3 window, with a padding of 1, and move two pixels at a time, so
# the windows overlap but the size is still halved.

# %% tags=["own-picture"] alt="A diagram of the seven-convolution network: three stages of two convolutions and a pool, a seventh convolution, global average pooling and two linear layers."
from vislib.models.classic import conv_norm_relu, seven_conv

two_convs = "2 × conv\npool"
draw_network(
    [
        (two_convs, "32 × 16 × 16"),
        (two_convs, "64 × 8 × 8"),
        (two_convs, "128 × 4 × 4"),
        ("conv", "256 × 4 × 4"),
        ("global\naverage", "256"),
        ("linear, ReLU\ndropout", "1,024"),
        ("linear", "10 logits"),
    ]
)
plt.show()
show_source(conv_norm_relu)
print(layer_table(seven_conv()))

# %% [markdown]
# (`kernel // 2` is the padding that keeps a map's size.) The network has more than twice as many
# convolutions, yet fewer parameters. Before the full run, let us test whether batch norm earns its
# place. We train briefly on a ninth of the pictures, with and without it, from three seeds.
#
# > **Predict.** Batch norm adds almost no parameters. Will it be worth one point of accuracy, or
# > ten?


# %% tags=["varies"]
def without_batch_norm(model):
    for block in model:
        if isinstance(block, nn.Sequential):
            block[1] = nn.Identity()  # in batch norm's place, a layer that does nothing
            block[0].bias = nn.Parameter(torch.zeros(block[0].out_channels))  # as batch norm had
    return model


few = splits.train.subset(slice(len(splits.train) // 9))  # slice(n) means the first n
scores = {"with": [], "without": []}
for seed in budget.seeds(3):
    for name, accuracies in scores.items():
        torch.manual_seed(seed)
        model = seven_conv() if name == "with" else without_batch_norm(seven_conv())
        history = list(
            start_training(model, rate=0.004, epochs=budget.epochs(2), data=few, seed=seed)
        )
        accuracies.append(history[-1].validation_accuracy)
for name, accuracies in scores.items():
    print(f"{name:7} batch norm:", ", ".join(f"{one:.0%}" for one in accuracies))
gain = 100 * (np.mean(scores["with"]) - np.mean(scores["without"]))
claim("batch norm gains over ten points here", above(gain, 10))

# %% [markdown]
# The gap is far larger than the spread between seeds. The network without batch norm could close
# much of it, given more epochs and a learning rate and starting weights chosen to suit it. That is
# the point: batch norm lets a deep network learn quickly without such care. Now for the full run.

# %% tags=["varies", "own-picture"] alt="Training curves of both networks. The seven-convolution network reaches about 85 percent in four epochs, above the three-convolution network's 80 percent in six."
torch.manual_seed(0)
deep = seven_conv()
deep_history = list(start_training(deep, rate=0.004, epochs=budget.epochs(4), seed=0))
plot_history({"three": small_history, "seven": deep_history})
plt.show()
expect_learning(deep_history)

# %% [markdown]
# The deeper network is ahead after fewer epochs, although each of its epochs takes longer. We have
# finished choosing, so we can report on the test set, with the margin for luck from chapter 7.

# %% tags=["varies"]
test = Batches(splits.test, normalise)
three, seven = evaluate(small, test).accuracy, evaluate(deep, test).accuracy
for name, accuracy in [("three convolutions", three), ("seven convolutions", seven)]:
    margin = 2 * (accuracy * (1 - accuracy) / len(splits.test)) ** 0.5
    print(f"{name}: {accuracy:.1%}, give or take {100 * margin:.1f} points")
claim("three convolutions pass 75%", above(three, 0.75))
claim("seven convolutions pass 82%", above(seven, 0.82))

# %% [markdown]
# Both designs are favourites of online tutorials, which report about 75% after 20 epochs for the
# first, and 78% after 100 for the second. We kept their layers, so our gain comes from how we
# trained them.
#
# ## Pitfall: forgetting `model.eval()`
#
# Dropout and batch norm are the layers with two behaviours that chapter 7 warned of. A new model
# starts in training mode, and so does one into which you have just loaded saved weights. Let us
# leave a copy of our network in that mode, and give it pictures one at a time, as an app would.

# %% tags=["varies"]
import copy

singles = Batches(splits.validation.subset(slice(200)), normalise, batch_size=1, device="cpu")
by_mode = {}
for mode in ["eval", "train"]:
    model = copy.deepcopy(deep).cpu().train(mode == "train")
    with torch.no_grad():
        by_mode[mode] = np.mean([model(picture).argmax() == label for picture, label in singles])
    print(f"in {mode} mode: {by_mode[mode]:.0%}")
claim("training mode loses over thirty points", above(by_mode["eval"] - by_mode["train"], 0.3))

# %% [markdown]
# In training mode, batch norm normalises each lone picture by its own statistics. Every feature map
# is forced to the same mean, which erases just what global average pooling was going to measure. We
# used a copy because training mode also overwrites the running averages, even inside `no_grad`.
#
# ## Which classes are hard?
#
# One accuracy hides a good deal. So we draw a confusion matrix, as in chapter 8. Dividing its
# diagonal by each row's total gives the accuracy for each class. We go back to the validation set
# for this, since what we see may give us ideas.
#
# > **Predict.** Which two classes will be mixed up most?

# %% tags=["varies", "own-picture"] alt="Accuracy for each class, which is high for vehicles and lowest for animals such as cat, dog and bird."
result = evaluate(deep, validation)
confusion = result.confusion
plot_shares(classes, confusion.diagonal() / confusion.sum(dim=1), "validation accuracy")
plt.show()

# %% tags=["varies", "own-picture"] alt="The confusion matrix, whose largest entries off the diagonal are between cat and dog."
plot_confusion(confusion, classes)
plt.show()

mix_ups = (confusion + confusion.T).triu(diagonal=1)  # both directions, and each pair only once
cats_and_dogs = mix_ups[classes.index("cat"), classes.index("dog")]
second_most = mix_ups.flatten().topk(2).values[1]  # topk(2) finds the two largest
claim("cats and dogs are confused most", above(cats_and_dogs, second_most))

# %% [markdown]
# Cars, ships and trucks are among the easiest, and cats, dogs and birds among the hardest. The
# mistakes are sensible ones, too: cats with dogs, cars with trucks, and hardly ever a frog with a
# truck.
#
# Finally, look at the pictures with the highest loss. These are the ones whose *true* class got the
# lowest probability. That is not the same as being surest of a wrong answer. Say of a cat "99% dog,
# 1% cat", and the loss is 4.6. Say "50% dog, nearly 50% deer, 0.01% cat", and you are far less sure
# of your answer, but the loss is 9.2.

# %% tags=["data-picture"] alt="The eight validation pictures with the highest loss, each with its true and predicted class."
losses = nn.functional.cross_entropy(result.logits, result.labels, reduction="none")
worst = losses.argsort(descending=True)[:8]
titles = [
    f"{classes[result.labels[index]]}\nsaid {classes[result.predictions[index]]}" for index in worst
]
show_data("cifar10", splits.validation.images[worst], titles, columns=8)

# %% [markdown]
# Make a gallery like this for every model that you train, and ask of each picture whether you would
# have got it right. It is the quickest way to find odd viewpoints, misleading backgrounds and the
# occasional wrong label.
#
# ## Try your own photo
#
# Test pictures come from the same collection as the training ones, and your photos do not. Here is
# chapter 1's network, a CNN that gets about nine test pictures in ten right. Pick one of the
# samples, or give it a photo of a pet or a car, and look at what is left when the middle has been
# shrunk to 32 × 32 pixels. Could you still tell what it is?
#
# > **Predict.** A cup of coffee is none of the ten classes. What will the network say?
#
# <p class="live-note" data-widget="photo"><i>In the book's web pages, you can drop in a photo here
# and see what the network says. That does not run in a notebook or on paper. To build the pages,
# use <code>python tasks.py book</code>.</i></p>
#
# It calls the coffee a cat, though without much conviction: it must share 100% among the classes
# that it has. CIFAR-10's subjects nearly fill their pictures, so try one of your photos both as it
# is and cropped closely around its subject.
#
# ## Recap
#
# A CNN stacks convolutions, activations and pooling, so that later units see more of the picture
# and find more complex things. It shares its weights between positions, which suits pictures far
# better than an MLP does. Batch norm makes a deep network quick to train, dropout resists
# overfitting, and global average pooling shrinks the head. The first two make `model.eval()`
# essential. Watch the curves while you train, and look past the overall accuracy afterwards.
#
# ## Exercises
#
# ### Exercise 1: the size of a layer
#
# Return the number of parameters in `nn.Conv2d(inputs, outputs, size)`, by arithmetic. Check your
# formula against the first layer table. Why does the size of the picture not come into it?


# %% tags=["exercise"]
def count_convolution(inputs, outputs, size):
    raise NotImplementedError


check(count_convolution)

# %% [markdown]
# <details><summary>Hint</summary>
#
# There is one kernel for each output. How many weights does a kernel have, and how many biases?
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def count_convolution(inputs, outputs, size):
#     return outputs * (inputs * size * size + 1)
# ```
#
# The same kernel is used at every position, so a larger picture costs more time but no more
# parameters.
#
# </details>
#
# ### Exercise 2: your own dropout
#
# When `training` is true, set each value to zero with probability `rate`, and scale the others so
# that the average stays the same. Otherwise return the values unchanged. Do not call PyTorch's
# dropout.


# %% tags=["exercise"]
def drop_out(values, rate, training):
    raise NotImplementedError


check(drop_out)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `torch.rand_like(values) >= rate` is true for the values to keep. If three quarters survive, by
# how much must they grow?
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def drop_out(values, rate, training):
#     if not training:
#         return values
#     keep = torch.rand_like(values) >= rate
#     return values * keep / (1 - rate)
# ```
#
# Without the scaling, the next layer would get larger totals in evaluation than it ever saw in
# training.
#
# </details>
#
# ### Exercise 3: your own batch norm
#
# Normalise a batch of shape (pictures, channels, height, width) as a new `nn.BatchNorm2d` does in
# training, so that every channel has mean 0 and standard deviation 1. Like PyTorch, add 1e-5 to the
# variance before you take its root. Do not call PyTorch's batch norm.


# %% tags=["exercise"]
def normalise_like_batch_norm(features):
    raise NotImplementedError


check(normalise_like_batch_norm)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Take the mean and the deviation over every axis except the channels, with `keepdim=True`. If you
# use `var`, pass `correction=0`, so that it divides by the number of values.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def normalise_like_batch_norm(features):
#     mean = features.mean(dim=(0, 2, 3), keepdim=True)
#     variance = ((features - mean) ** 2).mean(dim=(0, 2, 3), keepdim=True)
#     return (features - mean) / (variance + 1e-5).sqrt()
# ```
#
# The *variance* is the mean squared distance from the mean, so its square root is the standard
# deviation. The tiny number guards against dividing by zero when a channel is constant. Subtracting
# the mean would cancel any bias in the convolution before it, which is why `conv_norm_relu` has
# none.
#
# </details>
#
# ### Exercise 4: can you trust "cat"?
#
# Our bar chart shows what share of the real cats were found, which is called **recall**.
# **Precision** asks the opposite: of the pictures that the model *called* cats, what share were?
# Return each class's precision from a confusion matrix, and then try it on `confusion`.


# %% tags=["exercise"]
def precision_by_class(confusion):
    raise NotImplementedError


check(precision_by_class)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Everything that the model called a cat is in one column.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def precision_by_class(confusion):
#     return confusion.diagonal() / confusion.sum(dim=0)
# ```
#
# A model that called everything a cat would have perfect recall for cats, and a precision of 10%.
# You need both numbers to judge a class.
#
# </details>
#
# ### Pencil questions
#
# **Question 1.** A network starts with two 3 × 3 convolutions, a 2 × 2 pool, and another 3 × 3
# convolution. How wide is the receptive field after each?
#
# <details><summary>Answer</summary>
#
# It is 3, 5, 6 and then 10 pixels wide. The last convolution adds 4 where the others added 2,
# because after the pool its inputs are two pixels apart.
#
# </details>
#
# **Question 2.** In one batch, a channel holds the values 2, 2, 8 and 8. What does batch norm make
# of them, with $\gamma = 2$ and $\beta = 1$? Ignore $\epsilon$. What if the layer before had made
# every value ten times as large, and added 7?
#
# <details><summary>Answer</summary>
#
# The mean is 5 and the variance 9, so the normalised values are −1, −1, 1 and 1, and the outputs
# are −1, −1, 3 and 3. The values 27, 27, 87 and 87 have a mean of 57 and a standard deviation of
# 30, and give just the same outputs.
#
# </details>
#
# **Question 3.** Among 1,000 pictures are 100 cats. A model calls 120 pictures cats, and 70 of
# those really are. Find its recall and its precision for cats. How often would a model that never
# said *cat* be right about whether a picture is one?
#
# <details><summary>Answer</summary>
#
# The recall is 70/100, or 70%, and the precision 70/120, or 58%. Never saying *cat* is right 90% of
# the time, and finds no cats, which is why accuracy alone is a poor guide to a rare class.
#
# </details>
#
# ## What to read next
#
# Seven convolutions beat three, so why not seventy? [Chapter 11](11_residual_networks.ipynb) tries
# it. It will be easier if you first read about [starting
# weights](i_mathematics_of_training.ipynb#starting-weights) in appendix I. Batch norm is due to
# Sergey Ioffe and Christian Szegedy ([2015](https://arxiv.org/abs/1502.03167)), dropout to Nitish
# Srivastava and colleagues (2014), and global average pooling to Min Lin, Qiang Chen and Shuicheng
# Yan ([2013](https://arxiv.org/abs/1312.4400)).
