# %% [markdown]
# # 11. Residual networks
#
# Our network of seven convolutions, with its batch norm, beat the one of three by about five
# points. The obvious next move is to keep going. In 2015 researchers who did so ran into something
# strange: past twenty layers or so, adding more made their networks *worse*. Why should a larger
# network be worse, when it could simply copy the smaller one and do nothing with the extra layers?
#
# In this chapter you will reproduce that failure, trace it to the gradients, and cure it with a
# single `+`. The result is the residual network, or ResNet, and you will train one and use it on a
# photograph. The chapter runs in five or six minutes.

# %% tags=["setup", "hide-cell"]
# Set-up. Inside a copy of the book, this only finds the library. Elsewhere, as on Colab, it
# first fetches the book and installs what is missing. It never replaces your PyTorch.
import os
import runpy
import shutil
import subprocess
from pathlib import Path

SOURCE = os.environ.get("VISLIB_SOURCE", "book.zip")  # a git address or an uploaded zip file
places = ["course/start.py", "book/course/start.py", "vision-book/**/course/start.py"]
if not any(any(Path().glob(place)) for place in places):
    if not SOURCE.endswith(".zip"):
        subprocess.run(["git", "clone", "--quiet", "--depth=1", SOURCE, "vision-book"], check=True)
    elif Path(SOURCE).exists():
        shutil.unpack_archive(SOURCE, "vision-book")
    else:
        raise FileNotFoundError(f"Upload the book as {SOURCE}, or set SOURCE to its git address.")
_ = runpy.run_path(str(next(path for place in places for path in Path().glob(place))))

# %% tags=["data"]
import matplotlib.pyplot as plt
import numpy as np
import skimage.data
import torch
from PIL import Image
from torch import nn
from torch.nn import functional

from course import budget, check, claim, expect_learning, recorded, show_source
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
# pictures shrunk to 16 × 16. The accuracies will be low, but it is the comparison that matters. In
# `train`, `**options` collects any further named arguments, and hands them on to `fit`.

# %%
few = splits.train.subset(slice(10_000))
shrunk = functional.interpolate(few.images, size=16, mode="bilinear", antialias=True)
few_batches = Batches(ImageSet(shrunk, few.labels, few.classes), normalise, 128, shuffle=True)


def train(model, batches, epochs, rate=0.01, decay=0.01, **options):
    optimizer = torch.optim.AdamW(model.parameters(), lr=rate, weight_decay=decay, fused=True)
    schedule = make_schedule("one-cycle", optimizer, steps=epochs * len(batches))
    return list(fit(model, batches, optimizer, epochs, schedule=schedule, **options))


def compare_depths(block):
    final = {}
    for depth, style in [(6, "C0o-"), (34, "C1s--")]:
        runs = [
            train(stack(block, depth, seed), few_batches, budget.epochs(4), seed=seed)
            for seed in budget.seeds(3)
        ]
        curves = np.array([[100 * epoch.accuracy for epoch in run] for run in runs])
        lines = plt.plot(range(1, curves.shape[1] + 1), curves.T, style, markersize=4)
        lines[0].set_label(f"{depth} layers")
        final[depth] = curves[:, -1]
        print(f"{depth:2} layers:", ", ".join(f"{score:.0f}%" for score in final[depth]))
    plt.gca().set(xlabel="epoch", ylabel="training accuracy (%)", xticks=range(1, 5), ylim=(10, 60))
    plt.legend()
    plt.show()
    return final


# %% [markdown]
# > **Predict.** The deep network has eight times as many parameters. We are plotting accuracy on
# > the *training* pictures, so memorising them counts as success. Which network will score higher?

# %% tags=["varies", "own-picture"] alt="Training accuracy over four epochs for three seeds each of two plain networks. The 6-layer network passes 50 percent, while the 34-layer one stays far below it."
plain = compare_depths(PlainBlock)
claim("the deep plain network trains over five points worse", plain[34].max() < plain[6].min() - 5)

# %% [markdown]
# The deep network is far worse, on every seed. This is not overfitting, which would give it a
# *better* score on the training pictures. Nor is it too small for the job. Gradient descent is
# failing to find good weights, even though they exist.
#
# ## Follow the gradient
#
# Backpropagation starts at the loss and works back towards the input, multiplying by each layer's
# slopes on the way. Long products are treacherous. Thirty-two factors of 0.5 make less than a
# billionth, and thirty-two factors of 1.2 make over three hundred. Let us measure what reaches each
# layer of an untrained network. We sum up a layer's gradient by its **norm**, the square root of
# the sum of its squares, which is its length if you think of it as an arrow. For comparison, we
# also try the same network with its batch norm taken out.

# %% tags=["varies", "own-picture"] alt="Gradient norm for each convolution, on a logarithmic scale. Without batch norm it shrinks by more than ten powers of ten from the last layer to the first. With batch norm it grows steadily from the last layer to the first."
pictures, labels = normalise(shrunk[:128]), few.labels[:128]


def gradient_norms(model):
    functional.cross_entropy(model(pictures), labels).backward()
    convolutions = [layer for layer in model.modules() if isinstance(layer, nn.Conv2d)]
    return np.array([layer.weight.grad.norm().item() for layer in convolutions])


def bare_block(channels):
    first, second = (nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))
    return nn.Sequential(first, nn.ReLU(), second, nn.ReLU())


bare_norms = gradient_norms(stack(bare_block, 34, seed=0))
plain_norms = gradient_norms(stack(PlainBlock, 34, seed=0))
plt.semilogy(range(1, 34), bare_norms, "C2:", label="plain, no batch norm")
plt.semilogy(range(1, 34), plain_norms, "C1--", label="plain, with batch norm")
plt.gca().set(xlabel="convolution (1 is next to the picture)", ylabel="gradient norm")
plt.legend()
plt.show()
print(
    f"first layer's norm over last layer's: {bare_norms[0] / bare_norms[-1]:.0e} without batch norm"
)
print(f"first layer's norm over last layer's: {plain_norms[0] / plain_norms[-1]:.0f} with it")
claim("without batch norm the gradient vanishes", bare_norms[0] < 1e-6 * bare_norms[-1])
claim("with batch norm it grows over ten times", plain_norms[0] > 10 * plain_norms[-1])

# %% [markdown]
# Read the chart from right to left, the way the gradient travels. Without batch norm it shrinks at
# every layer, and the first layers get practically nothing. This is the **vanishing gradient**, and
# even Adam cannot scale it back up. Adam divides each gradient by its usual size plus $10^{-8}$,
# and these gradients are far smaller than that.
#
# With batch norm we have the opposite trouble: the gradient *grows* on its way back. The line looks
# gentle only because the axis spans so many powers of ten: the first layer's gradient is over
# twenty times the last one's. That may sound harmless, since Adam adjusts the step size for each
# parameter. But a large gradient means that the output is extremely sensitive to the early layers.
# A small step there is magnified by thirty layers of random kernels, and changes everything that
# the later layers were learning to rely on. The direction that was downhill a moment ago no longer
# is.
#
# ## The shortcut
#
# Both troubles come from forcing the signal through every layer. The extra layers would be harmless
# if they did nothing, but for a stack of random kernels, "nothing" is a very particular thing to
# learn. Kaiming He, Xiangyu Zhang, Shaoqing Ren and Jian Sun had the idea of building it in. Call a
# block's input $x$, and what its layers compute $F(x)$. Instead of passing on $F(x)$, pass on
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
# The shortcut helps on the way back too. The slope of $F(x) + x$ is the slope of $F$ *plus 1*.
# Whatever the branch does to the gradient, a copy travels back along the shortcuts without being
# multiplied by any kernel. Only the ReLU after each sum can stop it. In code, the new block has the
# same layers as the old, and one more addition.


# %% tags=["varies", "own-picture"] alt="Gradient norm for each convolution of the plain and the residual network. The residual network's stays within a much narrower range."
class ResidualBlock(PlainBlock):
    def forward(self, features):
        return (self.branch(features) + features).relu()


residual_norms = gradient_norms(stack(ResidualBlock, 34, seed=0))
plt.semilogy(range(1, 34), plain_norms, "C1--", label="plain")
plt.semilogy(range(1, 34), residual_norms, "C0-", label="residual")
plt.gca().set(xlabel="convolution (1 is next to the picture)", ylabel="gradient norm")
plt.legend()
plt.show()
claim(
    "shortcuts make the first layer's gradient over three times smaller",
    3 * residual_norms[0] < plain_norms[0],
)

# %% [markdown]
# The growth is much gentler. It may seem odd that adding a path made the gradient *smaller*. The
# reason is that the shortcuts carry the sum of all the earlier blocks, while batch norm holds each
# branch to a fixed size. Each branch is now a small correction to a large total, and can no longer
# magnify a change as it did.
#
# Now we repeat the experiment, with the same seeds and therefore exactly the same starting
# weights.

# %% tags=["varies", "own-picture"] alt="Training accuracy for three seeds each of two residual networks. The curves for 6 and 34 layers now lie together, and both pass 50 percent."
residual = compare_depths(ResidualBlock)
claim("shortcuts gain the deep network over ten points", residual[34].min() > plain[34].max() + 10)
claim(
    "the deep residual network keeps up with the shallow one",
    residual[34].mean() > residual[6].mean() - 2,
)

# %% [markdown]
# The shallow network hardly notices the change, and the deep one is transformed, without a single
# extra parameter. Four short epochs are not enough for it to pull clearly ahead, but depth has
# stopped being a handicap. With full training, He and his colleagues found that residual networks
# on CIFAR-10 kept improving from 20 layers to 110.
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
try:
    branch(features) + features
except RuntimeError as error:
    print("RuntimeError:", error)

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
# Can we afford to train it? Parameters measure a network's memory, but not its running time,
# because a kernel is used once at every position. For time, count **FLOPs**, the floating-point
# operations (multiplications and additions) needed for one picture. Beside ResNet-18 we list a
# smaller relation, with half the channels and four blocks in three stages.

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
history = train(model, batches, budget.epochs(7), rate=0.006, decay=0.2, validation=validation)
plot_history(history)
plt.show()
print(history[-1])
expect_learning(history)

# %% [markdown]
# Validation always uses the full 32 pixels, so it lags well behind at first, while the network
# knows only small pictures, and then stays close to training. Now the test set, once.

# %% tags=["varies"]
accuracy = evaluate(model, Batches(splits.test, normalise)).accuracy
margin = 2 * (accuracy * (1 - accuracy) / len(splits.test)) ** 0.5
print(f"test accuracy: {accuracy:.1%}, give or take {100 * margin:.1f} points")
claim("the ResNet passes 86%", accuracy > 0.86)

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
block, features = InceptionBlock(192, 256), torch.zeros(1, 192, 8, 8)
print("each branch's channels:", [branch(features).shape[1] for branch in block.branches])
print("the block's output:", tuple(block(features).shape))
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
# `python -m benchmarks.reference_models`. Each row is a recipe that `vislib train` can repeat. The
# sizes are counted here, and the accuracies and times, on two processor cores, come from the files
# that the benchmark wrote.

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

# %% tags=["varies", "own-picture"] alt="The reloaded ResNet's probabilities for the cat photograph, with cat the largest."
import tempfile

from vislib.prediction import probabilities
from vislib.runs import Run, load_run, save_run

folder = tempfile.mkdtemp()  # to keep it, name a folder such as "runs/my-resnet"
save_run(Run(model, splits.train.classes, normalise, "resnet", smaller), folder)

reloaded = load_run(folder)
belief = probabilities(reloaded, [Image.fromarray(skimage.data.chelsea())])[0]
plot_shares(reloaded.classes, belief, "the model's probability")
plt.show()
claim("it names the cat", reloaded.classes[belief.argmax()] == "cat")

# %% [markdown]
# We are back at the first page of the book, but this time you know what every number is for. The
# model on that page was made by the same `fit`, from a network and an optimiser that were designed
# for speed, and that chapter 13 explains. You can train it yourself from a terminal, and try it on
# your own photos:
#
# ```text
# vislib train cifar10-90 --out runs/first
# vislib predict runs/first my-photo.jpg
# ```
#
# ## Recap
#
# A deep plain network trains worse than a shallow one, even on its own training pictures, because
# its signals and gradients are distorted by every layer that they cross. A residual block adds its
# input to its output, which makes doing nothing easy and gives the gradient a direct path. Where
# the shape changes, the shortcut needs a 1 × 1 convolution. A ResNet is a stem, stages of such
# blocks, global average pooling and one linear layer. A bottleneck block works on fewer channels,
# an Inception block tries several kernel sizes at once, and attention turns features down according
# to the whole picture.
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
# ## What to read next
#
# The paper is short and readable: He, Zhang, Ren and Sun, [Deep Residual Learning for Image
# Recognition](https://arxiv.org/abs/1512.03385) (2015). David Balduzzi and colleagues look more
# closely at what goes wrong in deep plain networks in [The Shattered Gradients
# Problem](https://arxiv.org/abs/1702.08591) (2017). [Chapter
# 12](12_augmentation_and_schedules.ipynb) holds the network still, and changes how it is trained.
