# %% [markdown]
# # 11. Residual networks
#
# Our network of seven convolutions, with its batch norm, beat the one of three by about five
# points. The obvious next move is to keep going. In 2015 researchers who did so ran into something
# strange: past twenty layers or so, adding more made their networks *worse*. Why should a larger
# network be worse, when it could simply copy the smaller one and do nothing with the extra layers?
#
# In this chapter you will follow the gradient through a deep network, and meet two troubles. Better
# starting weights cure the first. The second is that failure, and you will cure it with a single
# `+`. The result is the residual network, or ResNet, and you will train one and use it on a
# photograph. The chapter runs in five to ten minutes.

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
from torch.nn import functional

from course import (
    above,
    below,
    between,
    budget,
    check,
    claim,
    expect_learning,
    fails_with,
    recorded,
    show_source,
)
from course.diagrams import draw_blocks, draw_inception, draw_network
from vislib.batches import Batches
from vislib.datasets import ImageSet, load_cifar10
from vislib.evaluation import evaluate
from vislib.models.classic import conv_norm_relu
from vislib.plots import plot_history, plot_shares
from vislib.preprocessing import Preprocessing
from vislib.schedules import make_schedule
from vislib.training import fit

splits = budget.pictures(load_cifar10())
normalise = Preprocessing.measure(splits.train.images)

# %% [markdown]
# ## The road to ResNet
#
# You have already built small versions of the two networks that came before. **AlexNet**, which won
# the ImageNet contest in 2012, has the plan of chapter 10's first network: convolutions and max
# pools, and then a large head. It has five convolutions, with kernels up to 11 pixels wide, and
# three linear layers. What was new was the scale, over a million photos on two GPUs, and with it
# ReLU in place of tanh, dropout in the head, and random crops and flips.
#
# **VGG**, from Oxford's Visual Geometry Group in 2014, replaced the assorted kernels with one rule,
# which chapter 10's second network follows: use only 3 × 3 convolutions, a few in a row, and then
# pool and double the channels. Two such convolutions have the receptive field of one 5 × 5. But for
# each pair of channels they have 18 weights in place of 25, and there is a ReLU between them. A
# network could now be made deeper just by repeating itself.
#
# | Network | Year | Layers | Parameters | Photos missed in five guesses |
# |---|---|---|---|---|
# | AlexNet | 2012 | 8 | 60 million | 15% |
# | VGG | 2014 | 19 | 144 million | 7% |
# | ResNet | 2015 | 152 | 60 million | under 4% |
#
# (The last column is each team's entry in the contest, which averaged several networks.) VGG's
# authors found that the gains had run out by 19 layers, and to get their deeper networks started
# they copied in layers from a trained, shallower one. What stood between 19 layers and 152?
#
# ## An experiment in depth
#
# To study depth, we need networks that differ in nothing else. We will build them from a **block**
# of two convolutions, each with batch norm and ReLU, whose output has the same shape as its input.
# We can then stack as many as we like. A network that simply passes each layer's output to the
# next, as all of ours have so far, is called *plain*.


# %%
class PlainBlock(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.branch = nn.Sequential(
            conv_norm_relu(channels, channels),
            nn.Conv2d(channels, channels, 3, padding=1, bias=False),
            nn.BatchNorm2d(channels),
        )

    def forward(self, features):
        return self.branch(features).relu()


def stack(block, depth, seed):
    torch.manual_seed(seed)
    start = [conv_norm_relu(3, 32), nn.MaxPool2d(2)]
    blocks = [block(32) for _ in range((depth - 2) // 2)]
    return nn.Sequential(*start, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 10))


# %% [markdown]
# A network's **depth** counts the convolutions and linear layers that the picture passes through in
# turn. Ours starts with one convolution and ends with one linear layer, so two blocks make a depth
# of 6 and sixteen make 34. We want to train twelve networks while you wait, so we use 10,000
# pictures shrunk to 16 × 16. The accuracies will be low, but it is the comparison that matters.

# %%
few = splits.train.subset(slice(10_000))
shrunk = functional.interpolate(few.images, size=16, mode="bilinear", antialias=True)
few_batches = Batches(ImageSet(shrunk, few.labels, few.classes), normalise, 128, shuffle=True)

# %% [markdown]
# ## Follow the gradient
#
# Before we train anything so deep, let us check that the gradient reaches all of it.
# Backpropagation starts at the loss and works back towards the input, multiplying by each layer's
# slopes on the way, as the chain rule says. Long products are treacherous. Thirty-two factors of
# 0.5 make less than a billionth, and thirty-two factors of 1.2 make over three hundred.
#
# We will measure what reaches each layer of an untrained network. We sum up a layer's gradient by
# its **norm**, the square root of the sum of its squares, which is its length if you think of it as
# an arrow. To see the bare effect, we begin with blocks that have no batch norm.

# %% tags=["varies"]
pictures, labels = normalise(shrunk[:128]), few.labels[:128]


def convolutions(model):
    return [layer for layer in model.modules() if isinstance(layer, nn.Conv2d)]


def gradient_norms(model):
    functional.cross_entropy(model(pictures), labels).backward()
    return np.array([layer.weight.grad.norm().item() for layer in convolutions(model)])


def bare_block(channels):
    first, second = (nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))
    return nn.Sequential(first, nn.ReLU(), second, nn.ReLU())


default_norms = gradient_norms(stack(bare_block, 34, seed=0))
print(f"first layer: {default_norms[0]:.0e}, last layer: {default_norms[-1]:.0e}")
claim("the first gets under a billionth as much", below(default_norms[0] / default_norms[-1], 1e-9))

# %% [markdown]
# The first layer gets practically nothing. This is the **vanishing gradient**, and even Adam cannot
# scale it back up. Adam divides each gradient by its usual size plus $10^{-8}$, and this gradient
# is far smaller than that.
#
# ## Better starting weights
#
# It is tempting to blame the depth. But a long product shrinks only if its factors are below 1, so
# let us work out what they are. Each output of one of our convolutions is a sum of
# $n = 32 \times 3 \times 3 = 288$ products of an input and a weight. The weights are random, and as
# often negative as positive, so the products partly cancel. In such a sum it is the *squares* that
# add up, on average, which is chapter 5's rule that variances add. For example, $(a + b)^2$ and
# $(a - b)^2$ have an average of $a^2 + b^2$. So if a weight's square is $w^2$ on average, the
# convolution multiplies the signal's average square by $n w^2$. The ReLU then sets about half of
# the values to zero, which leaves a factor of
#
# $$
# \frac{n w^2}{2}.
# $$
#
# The gradient goes back through the same weights and the same ReLUs, so its square is multiplied by
# the same factor. And PyTorch's default weights have $w^2 = 1 / (3n)$, which makes the factor $1 /
# 6$. The norm is a square root, so each layer leaves $\sqrt{1 / 6} = 0.41$ of it, and thirty-two
# layers leave $0.41^{32}$, or about $4 \times 10^{-13}$. Compare that with the two numbers above.
#
# The cure is in the formula. Start with $w^2 = 2 / n$, and the factor is 1. A rule for choosing the
# starting weights is called an *initialisation*, and this one is **Kaiming initialisation**, after
# Kaiming He. It only makes the weights about two and a half times as large. [Appendix
# I](i_mathematics_of_training.ipynb#starting-weights) takes this argument more slowly, writing
# $\sigma^2$ for our $w^2$, and checks it layer by layer.


# %% tags=["varies", "own-picture"] alt="Gradient norm for each convolution without batch norm, on a logarithmic scale. With the default starting weights it shrinks by more than ten powers of ten from the last layer to the first. With Kaiming's it is nearly level."
def with_kaiming(model):
    for layer in convolutions(model):
        nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")  # draws the weights afresh
    return model


def plot_norms(curves):
    for (name, norms), style in zip(curves.items(), ["C1--", "C0-"], strict=True):
        plt.semilogy(range(1, len(norms) + 1), norms, style, label=name)
        print(f"{name}: the first layer's norm is {norms[0] / norms[-1]:.2g} times the last's")
    plt.gca().set(xlabel="convolution (1 is next to the picture)", ylabel="gradient norm")
    plt.legend()
    plt.show()


kaiming_norms = gradient_norms(with_kaiming(stack(bare_block, 34, seed=0)))
plot_norms({"default weights": default_norms, "Kaiming's weights": kaiming_norms})
kaiming_ratio = kaiming_norms[0] / kaiming_norms[-1]
claim("with Kaiming's, it no longer vanishes", between(kaiming_ratio, 0.01, 100))

# %% [markdown]
# Read the chart from right to left, the way the gradient travels. The layers are the same and there
# are just as many, yet the gradient now loses about one power of ten where it lost twelve. It was
# the starting weights that made it vanish. Batch norm is a second guard, since it scales each
# layer's output to the same size whatever the size of the weights. That is why chapter 10's deeper
# network could do without a special start.
#
# ## The trouble that remains
#
# Now we can give depth a fair trial, with both Kaiming's weights and batch norm. In `train`,
# `**options` collects any further named arguments, and hands them on to `fit`.


# %%
def train(model, batches, epochs, seed, rate=0.01, decay=0.01, **options):
    optimizer = torch.optim.AdamW(model.parameters(), lr=rate, weight_decay=decay, fused=True)
    schedule = make_schedule("one-cycle", optimizer, steps=epochs * len(batches))
    return list(fit(model, batches, optimizer, epochs, schedule=schedule, seed=seed, **options))


def compare_depths(block):
    final = {}
    for depth, style in [(6, "C0o-"), (34, "C1s--")]:
        runs = [
            train(with_kaiming(stack(block, depth, seed)), few_batches, budget.epochs(4), seed)
            for seed in budget.seeds(3)
        ]
        curves = np.array([[100 * epoch.accuracy for epoch in run] for run in runs])
        lines = plt.plot(range(1, curves.shape[1] + 1), curves.T, style, markersize=4)
        lines[0].set_label(f"{depth} layers")
        final[depth] = curves[:, -1].mean()
        print(f"{depth:2} layers:", ", ".join(f"{score:.0f}%" for score in curves[:, -1]))
    plt.gca().set(xlabel="epoch", ylabel="training accuracy (%)", xticks=range(1, 5), ylim=(10, 65))
    plt.legend()
    plt.show()
    return final


# %% [markdown]
# > **Predict.** The deep network has eight times as many parameters. We are plotting accuracy on
# > the *training* pictures, so memorising them counts as success. Which network will score higher?

# %% tags=["varies", "own-picture"] alt="Training accuracy over four epochs for three seeds each of two plain networks. The 6-layer network reaches about 50 percent, while the 34-layer one stays far below it."
plain = compare_depths(PlainBlock)
claim("the deep plain network is over ten points worse", above(plain[6] - plain[34], 10))

# %% [markdown]
# The deep network is far worse, on every seed. This is called **degradation**. It is not
# overfitting, which would give it a *better* score on the training pictures. Nor is the network too
# small for the job, and we have seen to it that its gradient does not vanish. Gradient descent is
# failing to find good weights, even though they exist.
#
# ## The shortcut
#
# The extra layers would be harmless if they did nothing, but for a stack of random kernels,
# "nothing" is a very particular thing to learn. Kaiming He, Xiangyu Zhang, Shaoqing Ren and Jian
# Sun had the idea of building it in. Call a block's input $x$, and what its layers compute $F(x)$.
# Instead of passing on $F(x)$, pass on
#
# $$
# F(x) + x.
# $$

# %% tags=["own-picture"] alt="A plain block, in which the input passes through two convolutions, above a residual block, in which a shortcut also carries the input around them to be added to their output."
draw_blocks()
plt.show()

# %% [markdown]
# The path that carries $x$ round the layers is a **shortcut**, or **skip connection**. The layers,
# which we call the *branch*, now have to supply only the difference between the input and the
# output that is wanted. Such a leftover difference is called a **residual**, and so this is a
# **residual block**. To do nothing, the branch need only put out zeros. (There is a ReLU after the
# sum, but $x$ came out of a ReLU itself, so it has no negative values to lose.)
#
# The shortcut helps on the way back too. The slope of $F(x) + x$ is the slope of $F$ *plus 1*. So
# if we call that sum $y$, the chain rule gives
#
# $$
# \frac{\partial L}{\partial x}
# = \frac{\partial L}{\partial y} \times \frac{\partial F}{\partial x} + \frac{\partial L}{\partial y}.
# $$
#
# Whatever the branch does to the gradient, a copy travels back along the shortcuts without being
# multiplied by any kernel. Only the ReLU after each sum can stop it. In code, the new block has the
# same layers as the old, and one more addition. Let us compare their gradients.


# %% tags=["varies", "own-picture"] alt="Gradient norm for each convolution of the plain and the residual network, both with batch norm. The plain network's grows steadily from the last layer to the first. The residual network's stays within a much narrower range."
class ResidualBlock(PlainBlock):
    def forward(self, features):
        return (self.branch(features) + features).relu()


plain_norms = gradient_norms(with_kaiming(stack(PlainBlock, 34, seed=0)))
residual_norms = gradient_norms(with_kaiming(stack(ResidualBlock, 34, seed=0)))
plot_norms({"plain": plain_norms, "residual": residual_norms})
claim("the plain network's gradient grows", above(plain_norms[0] / plain_norms[-1], 4))
claim("shortcuts more than halve the first layer's", below(residual_norms[0] / plain_norms[0], 0.5))

# %% [markdown]
# Far from vanishing, the plain network's gradient *grows* on its way back, now that it has batch
# norm. A large gradient means that the loss is very sensitive to the early layers: a small step
# there is magnified by thirty layers of random kernels, and changes what the later layers were
# learning to rely on. That is one likely cause of degradation, though researchers still debate the
# whole story.
#
# With shortcuts, the growth is much gentler. It may seem odd that adding a path made the gradient
# *smaller*. The reason is that the shortcuts carry the sum of all the earlier blocks, while batch
# norm holds each branch to a fixed size. Each branch is now a small correction to a large total,
# and can no longer magnify a change as it did.
#
# Now we repeat the experiment, with the same seeds and therefore exactly the same starting
# weights.

# %% tags=["varies", "own-picture"] alt="Training accuracy for three seeds each of two residual networks. The curves for 6 and 34 layers now lie close together, and both reach 50 percent or more."
residual = compare_depths(ResidualBlock)
claim("shortcuts gain the deep network over ten points", above(residual[34] - plain[34], 10))
claim("it keeps up with the shallow one", above(residual[34], residual[6] - 4))

# %% [markdown]
# The shallow network hardly notices the change, and the deep one is transformed, without a single
# extra parameter. Four short epochs are not enough for it to pull far ahead, but depth has stopped
# being a handicap. With full training, He and his colleagues found that residual networks on
# CIFAR-10 kept improving from 20 layers to 110.
#
# ## Pitfall: a shortcut that does not fit
#
# A real CNN shrinks its maps and adds channels as it goes. ResNets do that inside certain blocks,
# by giving the first convolution a stride of 2 and twice as many outputs. What happens to the
# addition then?

# %% tags=["varies"]
features = torch.zeros(1, 32, 16, 16)
branch = conv_norm_relu(32, 64, stride=2)
print("input:", tuple(features.shape), " branch:", tuple(branch(features).shape))
with fails_with(RuntimeError):
    branch(features) + features

# %% [markdown]
# The two sides no longer match. The remedy is to put the lightest possible layer on the shortcut: a
# **1 × 1 convolution**, with the same stride. Its kernels look at a single position, so it finds no
# patterns. It only mixes the channels there into a new number of channels. With that, we have the
# **basic block** of the ResNet paper, as `vislib` has it. There, `conv_norm` is `conv_norm_relu`
# without the ReLU. (An underscore at the end of a name, as in `relu_`, means that PyTorch
# overwrites the tensor instead of making a new one.)

# %%
from vislib.models.resnet import BasicBlock, resnet

show_source(BasicBlock)

# %% [markdown]
# Use the convolution only where the shapes differ. Put one on every shortcut, and the gradient is
# once more multiplied by something at each block, which is what we set out to avoid.
#
# ## A whole ResNet
#
# A ResNet begins with one ordinary convolution, called the **stem**. Then come several **stages**
# of blocks. The first block of each stage after the first halves the size and doubles the channels.
# Global average pooling and a single linear layer finish the job. Four stages of two blocks make
# sixteen convolutions, and with the stem and the last layer that is **ResNet-18**. (The 1 × 1
# convolutions on the shortcuts are not counted.)

# %% tags=["own-picture"] alt="A diagram of ResNet-18: a stem, four stages of two blocks that go from 64 channels at 32 pixels to 512 channels at 4 pixels, global average pooling and a linear layer."
stages = [
    ("2 blocks", f"{64 * 2**stage} × {32 // 2**stage} × {32 // 2**stage}") for stage in range(4)
]
draw_network(
    [("stem\nconv", "64 × 32 × 32"), *stages, ("global\naverage", "512"), ("linear", "10 logits")]
)
plt.show()
show_source(resnet)

# %% [markdown]
# This is the form for small pictures. The original was made for photos of 224 pixels, and its stem
# shrinks them four times straight away, which would leave us only 8 × 8. The function's last three
# arguments swap the block: `shortcuts=False` gives a plain network, and we will come to the other
# two.
#
# Can we afford to train it? The number of parameters gives the size of the saved file, at four
# bytes each. It does not give the running time, because a kernel is used once at every position.
# For time, count **FLOPs**, the floating-point operations (multiplications and additions) needed
# for one picture. Beside ResNet-18 we list a smaller relation, with half the channels and four
# blocks in three stages.

# %%
from vislib.models.classic import seven_conv, three_conv
from vislib.models.inspection import count_flops, count_parameters

smaller = {"width": 32, "blocks": [1, 1, 2]}
networks = {
    "three convolutions": three_conv(),
    "seven convolutions": seven_conv(),
    "ResNet-18": resnet(),
    "our ResNet-10": resnet(**smaller),
}
print(f"{'':18} {'parameters':>11} {'MFLOPs':>7}")
for name, network in networks.items():
    print(f"{name:18} {count_parameters(network):11,} {count_flops(network) / 1e6:7.0f}")

# %% [markdown]
# An MFLOP is a million FLOPs. ResNet-18 needs over ten times the arithmetic of our seven
# convolutions, which is fine on a GPU but a long wait on a laptop. Halving the channels quarters a
# convolution's work, since it has half as many kernels and each is half as deep. Half as many
# blocks halve it again. So we will train the ResNet-10.
#
# Nor do the parameters tell us how much memory training needs. To find a layer's gradient,
# backpropagation needs the values that went into that layer. So autograd keeps these
# **activations**, for every layer and every picture in the batch, until `backward` has used them.
# We can weigh them, since `saved_tensors_hooks` calls a function of ours on each tensor that is
# kept. Eight pictures are enough, as twice the pictures take twice the room.
#
# > **Predict.** ResNet-18's weights take 45 MB. How much will it keep for a batch of 128?


# %% tags=["varies"]
def kept_megabytes(network, batch_size):
    kept = {}  # by address in memory, since two layers may keep the same tensor

    def note(tensor):
        kept[tensor.data_ptr()] = tensor.nbytes
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        network(torch.zeros(8, 3, 32, 32))
    for weights in network.parameters():  # these are kept too, but are not activations
        kept.pop(weights.data_ptr(), None)
    return sum(kept.values()) / 8 * batch_size / 1e6


memory = {
    name: (4 * count_parameters(network) / 1e6, kept_megabytes(network, batch_size=128))
    for name, network in networks.items()
}
print(f"{'megabytes':18} {'weights':>11} {'activations':>12}")
for name, (weights, activations) in memory.items():
    print(f"{name:18} {weights:11.0f} {activations:12.0f}")
weights, activations = memory["ResNet-18"]
claim("ResNet-18 keeps over ten times its weights", above(activations / weights, 10))

# %% [markdown]
# Training also holds a gradient for each weight, and AdamW two running averages, which brings
# ResNet-18's 45 MB to 180. Its 600 MB of activations are still most of the total. Our ResNet-10 has
# half the parameters of the three convolutions, yet needs over three times the room for its
# activations. So when you run out of memory, use a smaller batch or smaller pictures, or the 16-bit
# numbers of chapter 13. Scoring needs far less, because inside `torch.no_grad()` nothing is kept.
#
# ## Training it
#
# We add two things to the method of chapter 10. Besides mirroring each picture, we shift it at
# random by up to a pixel each way, which is a little more augmentation. And we save time by
# shrinking the pictures in the first three epochs, when the network is still learning coarse
# things. `sizes` gives their side in each of those epochs; global average pooling is what lets one
# network take several sizes. We also raise the learning rate a little, and use four times the
# weight decay.

# %% tags=["varies", "own-picture"] alt="Loss and accuracy of the ResNet over seven epochs. Validation accuracy rises to about 88 percent."
from functools import partial

from vislib.augment import random_shift

torch.manual_seed(0)
model = resnet(**smaller)
batches = Batches(
    splits.train,
    normalise,
    batch_size=128,
    shuffle=True,
    flip=True,
    augment=partial(random_shift, pixels=1),  # random_shift, with this argument filled in
    sizes=[16, 24, 24],
)
validation = Batches(splits.validation, normalise)
epochs = budget.epochs(7)
history = train(model, batches, epochs, seed=0, rate=0.006, decay=0.2, validation=validation)
plot_history(history)
plt.show()
print(history[-1])
expect_learning(history)

# %% [markdown]
# Validation always uses the full 32 pixels, so it lags well behind at first, while the network
# knows only small pictures, and then catches up with training. Now the test set, once.

# %% tags=["varies"]
accuracy = evaluate(model, Batches(splits.test, normalise)).accuracy
margin = 2 * (accuracy * (1 - accuracy) / len(splits.test)) ** 0.5
print(f"test accuracy: {accuracy:.1%}, give or take {100 * margin:.1f} points")
claim("the ResNet passes 86%", above(accuracy, 0.86))

# %% [markdown]
# That is our best result so far. Be careful what you credit it to: this network also trained for
# longer than those of chapter 10, with more augmentation and weight decay, and at ten layers it is
# shallow enough that shortcuts matter little. The controlled experiment above is the evidence for
# shortcuts. What they give us is a design that can be made as deep as we can afford.
#
# ## Variations on the block
#
# Most convolutional networks since 2015 keep the plan of a stem, stages and a head, and differ in
# their block. Three ideas turn up so often that you will want to recognise them.
#
# ### The bottleneck
#
# A 3 × 3 convolution from 256 channels to 256 has 9 × 256 × 256 weights. A **bottleneck block**
# avoids paying for that. It narrows the channels to a quarter with a 1 × 1 convolution, looks for
# patterns in those, and widens them again with another 1 × 1. The shortcut goes round all three, so
# nothing is lost on the way: only the correction has to fit through it.
#
# > **Predict.** It has three convolutions where the basic block has two. Which of them has more
# > parameters?

# %% tags=["own-picture"] alt="The branch of a bottleneck block: 256 channels are narrowed to 64, convolved, and widened to 256 again."
from vislib.models.resnet import BottleneckBlock, resnet50, resnet101

draw_network(
    [("input", "256 channels"), ("1×1 conv", "64"), ("3×3 conv", "64"), ("1×1 conv", "256")]
)
plt.show()
for name, network in [
    ("basic block", BasicBlock(256, 256)),
    ("bottleneck block", BottleneckBlock(256, 256)),
    ("ResNet-50", resnet50()),
    ("ResNet-101", resnet101()),
]:
    print(f"{name:17}{count_parameters(network):11,} parameters")
show_source(BottleneckBlock)

# %% [markdown]
# The class inherits its shortcut and its sum from `BasicBlock`, and changes only the branch. The
# bottleneck has a seventeenth of the parameters. Its inventors spent the saving on more blocks, and
# on four times as many channels between them. Stages of 3, 4, 6 and 3 bottlenecks make 48
# convolutions, and with the stem and the last layer that is **ResNet-50**, or `resnet(blocks=(3, 4,
# 6, 3), bottleneck=True)`. With 23 blocks in the third stage it is **ResNet-101**.
#
# ### Inception
#
# Should a layer's kernels be 1, 3 or 5 pixels wide? GoogLeNet, which won the ImageNet contest the
# year before ResNet, declined to choose. Its **Inception block** runs four branches on the same
# input, and joins their maps along the channel axis with `torch.cat`, so that the next layer can
# use whichever help. The larger kernels would be costly, so each has a narrowing 1 × 1 convolution
# in front of it, just as in a bottleneck. The max pool has a stride of 1 and padding, so it too
# keeps the maps' size.

# %% tags=["own-picture"] alt="An Inception block. The input feeds four branches, with a 1 by 1, a 3 by 3 and a 5 by 5 convolution and a max pool, whose outputs are joined."
from vislib.models.inception import InceptionBlock

draw_inception()
plt.show()
inception, features = InceptionBlock(192, 256), torch.zeros(1, 192, 8, 8)
print("each branch's channels:", [branch(features).shape[1] for branch in inception.branches])
print("the block's output:", tuple(inception(features).shape))
show_source(InceptionBlock.forward)

# %% [markdown]
# The 64, 128, 32 and 32 channels make 256. Compare the two ways of bringing paths together. Adding
# needs equal shapes, and blends the paths into one. Joining needs only equal heights and widths,
# and keeps the paths apart.
#
# ### Attention: SE and CBAM
#
# A kernel sees only its own patch. Yet whether a patch of blue matters depends on the rest of the
# picture: it could be sky, sea or a car door. **Attention** is the name for letting a network
# decide, for each picture, which of its features to turn down. The simplest kind is
# **squeeze-and-excitation**, or SE. It *squeezes* each map to its mean, which sums up the whole
# picture. A tiny two-layer network turns those means into one score for each channel. The
# **sigmoid** function, $1 / (1 + e^{-x})$, bends each score into a *gate* between 0 and 1, and
# every map is multiplied by its gate. Here it is by hand, with the weights of torchvision's layer.
# Its `fc1` and `fc2` are 1 × 1 convolutions, which on a map of one pixel are linear layers, and the
# 4 is the width between them.

# %% tags=["varies", "own-picture"] alt="Squeeze-and-excitation: 64 maps become 64 means, then 4 numbers, then 64 gates, which multiply the maps."
from torchvision.ops import SqueezeExcitation

steps = ["mean of\neach map", "linear\nReLU", "linear\nsigmoid", "multiply\nthe maps"]
draw_network(list(zip(steps, ["64", "4", "64 gates", "64 × 8 × 8"], strict=True)))
plt.show()

layer, features = SqueezeExcitation(64, 4), torch.randn(2, 64, 8, 8)
means = features.mean(dim=(2, 3), keepdim=True)
gates = layer.fc2(layer.fc1(means).relu()).sigmoid()
assert torch.allclose(features * gates, layer(features), atol=1e-6)
print(f"{count_parameters(layer)} parameters; a block has {count_parameters(BasicBlock(64, 64)):,}")

# %% [markdown]
# It adds less than a hundredth to a block's parameters, and goes at the end of the branch, just
# before the sum. **CBAM**, the convolutional block attention module, asks *where* as well as
# *what*. Its channel gates use each map's maximum as well as its mean. Then it takes the mean and
# the maximum across the channels, and convolves those two maps into a gate for each position.
# `resnet(attention="se")` and `resnet(attention="cbam")` put one in every block.

# %%
from vislib.models.attention import CBAM

show_source(CBAM)

# %% [markdown]
# The first two lines of `forward` are the channel gate. `self.what` is the tiny network, which
# `hidden_units` makes a sixteenth as wide as the channels. Each `None` in an index adds an axis of
# length 1, so that a channel's gate is broadcast over its whole map. The last two lines stack the
# two summary maps, and make the gate for each position. Whether any of these gates help here is a
# matter for experiment.
#
# ## All of them, side by side
#
# Training all our networks in full takes most of an hour, so we have done it for you, with
# `python -m benchmarks.reference_models`. Each row is a recipe, a named set of training settings
# that `vislib train` can repeat. The sizes are counted here, and the accuracies and times, on two
# processor cores, come from the files that the benchmark wrote.

# %%
from vislib.models import ARCHITECTURES
from vislib.recipes import RECIPES

groups = [
    ["three-conv", "seven-conv"],
    ["resnet-10", "resnet-10-se", "resnet-10-cbam", "inception"],
    ["bottleneck-resnet", "resnet-18", "resnet-18-augmented"],
]
print(f"{'recipe':20}{'accuracy':>9}{'parameters':>12}{'MFLOPs':>8}{'seconds':>9}{'seeds':>7}")
for group in groups:
    print()
    for name in group:
        recipe, runs = RECIPES[name], recorded(name)["runs"]
        network = ARCHITECTURES[recipe.architecture](**recipe.arguments)
        score = np.mean([run["test_accuracy"] for run in runs])
        seconds = np.mean([run["train_seconds"] for run in runs])
        size = f"{count_parameters(network):12,}{count_flops(network) / 1e6:8.0f}"
        print(f"{name:20}{score:9.1%}{size}{seconds:9.0f}{len(runs):7}")

# %% [markdown]
# Read the table in its three groups, because each was trained differently. The first is chapter
# 10's. The four in the second share this chapter's method, so they can be compared, and there is
# little to choose between them: they lie within about a point, and a single run is uncertain by
# over half a point. Neither kind of attention showed a gain in its one run. Their authors report
# gains of a point or so, but with far deeper networks, trained on ImageNet for a hundred epochs.
# The times can vary by a tenth or two from day to day, but notice that CBAM adds almost no FLOPs,
# and yet takes far longer. Our count leaves out its means, maxima and gates, each of which has to
# go through every number in the maps. FLOPs are a guide, and only a clock is proof.
#
# The last group are the networks of the popular tutorials. `bottleneck-resnet` has six bottleneck
# blocks, with max pools between its stages. Tutorials report about 85% for it and for ResNet-18,
# and about 90% once ResNet-18's pictures are cropped and flipped. They train for 20 to 100 epochs,
# and our recipes match them in four to seven, with the methods of chapter 13. Compare the last two
# rows. The very same ResNet-18 gains three points from augmentation and a longer run, which is more
# than any change of block gave us. How a network is trained matters at least as much as what it is
# made of.
#
# ## Keeping it, and using it
#
# Weights alone are not enough to use a model again. We also need to know how to build the network,
# which class each output stands for, and how to prepare a picture. A `Run` holds all four, and
# `save_run` writes them to a folder as plain numbers and text. The weights go into a safetensors
# file, as in chapter 8.

# %% tags=["varies", "own-picture"] alt="The reloaded ResNet's probability for each of the ten classes, given the cat photograph. Cat is among the likeliest."
import tempfile

from vislib.prediction import probabilities
from vislib.runs import Run, load_run, save_run

folder = tempfile.mkdtemp()  # to keep it, name a folder such as "runs/my-resnet"
save_run(Run(model, splits.train.classes, normalise, "resnet", smaller), folder)

reloaded = load_run(folder)
belief = probabilities(reloaded, [Image.fromarray(skimage.data.chelsea())])[0]
plot_shares(reloaded.classes, belief, "the model's probability")
plt.show()
likelier = (belief > belief[reloaded.classes.index("cat")]).sum()
claim("fewer than three classes are likelier than cat", below(likelier, 3))

# %% [markdown]
# How sure the network is of one photo changes from run to run, and an unlucky one may even prefer
# another animal. We are back at the first page of the book, but this time you know what every
# number is for. The model on that page was made by the same `fit`, from a network and an optimiser
# that were designed for speed, and that chapter 13 explains. You can train it yourself from a
# terminal, and try it on your own photos:
#
# ```text
# vislib train cifar10-90 --out runs/first
# vislib predict runs/first my-photo.jpg
# ```
#
# ## Recap
#
# The gradient vanishes when each layer shrinks it, which Kaiming's starting weights or batch norm
# prevent. Even so, a deep plain network trains worse than a shallow one, on its own training
# pictures. A residual block mends that by adding its input to its output, which makes doing nothing
# easy and gives the gradient a direct path. Where the shape changes, the shortcut needs a 1 × 1
# convolution. A ResNet is a stem, stages of such blocks, global average pooling and one linear
# layer. Parameters give a network's size on disk, FLOPs are a guide to its time, and activations
# take most of its memory in training. A bottleneck block works on fewer channels, an Inception
# block tries several kernel sizes at once, and attention turns features down according to the whole
# picture.
#
# ## Exercises
#
# ### Exercise 1: make anything residual
#
# Finish a module that wraps any `branch` whose output has the shape of its input. It should add the
# input to the branch's output, and then apply ReLU.


# %% tags=["exercise"]
class Residual(nn.Module):
    def __init__(self, branch):
        super().__init__()
        raise NotImplementedError

    def forward(self, features):
        raise NotImplementedError


check(Residual)

# %% [markdown]
# <details><summary>Hint</summary>
#
# A module that you store as an attribute of another becomes part of it, so the optimiser will find
# its weights.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# class Residual(nn.Module):
#     def __init__(self, branch):
#         super().__init__()
#         self.branch = branch
#
#     def forward(self, features):
#         return (features + self.branch(features)).relu()
# ```
#
# If the ReLU came before the sum, the branch could only ever increase a feature, and never correct
# one downwards.
#
# </details>
#
# ### Exercise 2: a shortcut that skips no pixels
#
# Return a module to serve as the shortcut of a block with these channels and this stride. If the
# shape does not change, it must pass its input on untouched. Otherwise it must match the branch's
# shape, and this time try to do it without skipping pixels: average each `stride` × `stride` block
# with `nn.AvgPool2d`, and then change the channels with a 1 × 1 convolution and batch norm. It
# should also work for maps whose side is odd, where the pool's `ceil_mode=True` will help.


# %% tags=["exercise"]
def make_shortcut(inputs, outputs, stride):
    raise NotImplementedError


check(make_shortcut)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `nn.Identity()` does nothing. The branch turns a side of 7 into 4, and
# `nn.AvgPool2d(stride, ceil_mode=True)` rounds up in the same way.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def make_shortcut(inputs, outputs, stride):
#     if stride == 1 and inputs == outputs:
#         return nn.Identity()
#     return nn.Sequential(
#         nn.AvgPool2d(stride, ceil_mode=True),
#         nn.Conv2d(inputs, outputs, 1, bias=False),
#         nn.BatchNorm2d(outputs),
#     )
# ```
#
# A 1 × 1 convolution with stride 2 ignores three pixels in four, which is the shrinking by skipping
# that chapter 2 warned against. Many later ResNets average first, as here.
#
# </details>
#
# ### Exercise 3: start by doing nothing
#
# A new block's branch is random, so it adds noise. Set one of a `BasicBlock`'s parameter tensors to
# zero, leaving the convolutions as they are, so that its branch starts by putting out zeros but can
# still learn. Change the block itself, and return nothing. A network of such blocks begins life as
# a shallow one, and deepens as it trains.


# %% tags=["exercise"]
def start_as_identity(block):
    raise NotImplementedError


check(start_as_identity)

# %% [markdown]
# <details><summary>Hint</summary>
#
# The last layer of `block.branch` is a batch norm. Its scale is called `weight`, and its bias
# already starts at zero. `nn.init.zeros_` fills a tensor with zeros.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def start_as_identity(block):
#     nn.init.zeros_(block.branch[-1].weight)
# ```
#
# The scale still gets a gradient, because the values that it multiplies are not zero. Once it has
# moved, the convolutions get theirs.
#
# </details>
#
# ### Pencil questions
#
# **Question 1.** With 64 channels in and out, how many weights have three 3 × 3 convolutions in a
# row? How many has a single convolution with the same receptive field?
#
# <details><summary>Answer</summary>
#
# The three have 3 × 9 × 64 × 64 = 110,592. They see 7 pixels across, and a 7 × 7 convolution has 49
# × 64 × 64 = 200,704. That saving, with two more ReLUs, is VGG's argument.
#
# </details>
#
# **Question 2.** What standard deviation does Kaiming initialisation give the weights of a 3 × 3
# convolution with 64 input channels? If they were all twice as large, what would ten such layers,
# with ReLUs and no batch norm, do to the size of the signal?
#
# <details><summary>Answer</summary>
#
# Here $n = 576$, so it is $\sqrt{2 / 576} = 0.059$. Doubling the weights doubles each layer's
# output, so ten layers would make the signal about $2^{10}$, or a thousand, times as large.
#
# </details>
#
# **Question 3.** Each of ten blocks has a branch whose slope is 0.1. By what is the gradient
# multiplied on its way back through all ten, without shortcuts and with them? Ignore the ReLUs.
#
# <details><summary>Answer</summary>
#
# Without shortcuts it is multiplied by $0.1^{10}$, a ten-billionth. With them each block's slope is
# 1.1, and $1.1^{10}$ is about 2.6.
#
# </details>
#
# ## What to read next
#
# AlexNet is described in Krizhevsky, Sutskever and Hinton's "ImageNet Classification with Deep
# Convolutional Neural Networks" (2012), and VGG in Simonyan and Zisserman's [Very Deep
# Convolutional Networks](https://arxiv.org/abs/1409.1556) (2014). The ResNet paper is short and
# readable: He, Zhang, Ren and Sun, [Deep Residual Learning for Image
# Recognition](https://arxiv.org/abs/1512.03385) (2015). The same four worked out the starting
# weights in [Delving Deep into Rectifiers](https://arxiv.org/abs/1502.01852) (2015). David Balduzzi
# and colleagues look more closely at what goes wrong in deep plain networks in [The Shattered
# Gradients Problem](https://arxiv.org/abs/1702.08591) (2017). [Chapter
# 12](12_augmentation_and_schedules.ipynb) holds the network still, and changes how it is trained.
