# %% [markdown]
# # Assignment 4: The best network on a budget
#
# A larger network usually scores higher, which is no help if yours must run in a doorbell. Suppose
# that the doorbell can afford a million multiplications for each picture, under a five-hundredth
# of what chapter 11's ResNet-18 takes. How would you spend them? In this assignment you will count
# a network's multiplications, design the best network that you can for that price, and then find
# out which of your ideas really helped. You need chapters 10 to 12, and about two evenings.
#
# Replace each `YOUR CODE HERE` and the `raise` below it with your code, and each `YOUR ANSWER HERE`
# with a short paragraph. The check after each task tries a case or two, and marking tries more, so
# read each task for what it promises. Marking skips the cells that begin with `# Experiment`, so
# your functions must not use names that are made there. Train networks only in such cells. Marking
# also restores any given code that you change.
#
# There are 50 marks: 38 for code and 12 for written answers.

# %% tags=["setup"]

# %%
import copy
import time
from functools import partial
from itertools import combinations
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
import torch
from scipy import stats
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from assignments.checking import expect_close, run_now
from course import budget
from vislib.batches import Batches
from vislib.datasets import load_cifar10
from vislib.evaluation import evaluate
from vislib.models.classic import conv_norm_relu
from vislib.models.inspection import count_flops, count_parameters
from vislib.preprocessing import Preprocessing
from vislib.schedules import make_schedule
from vislib.training import fit

LIMIT = 1_000_000
splits = load_cifar10()
normalise = Preprocessing.measure(splits.train.images)

# %% [markdown]
# ## Counting
#
# Nearly all of a CNN's work is in its convolutions and linear layers, where each output is a sum of
# inputs times weights. We count those multiplications for one picture's forward pass, including the
# ones by a padding's zeros. Biases, batch norm, ReLU and pooling are free.
#
# A convolution has one setting that you have not met. With `groups=4`, it cuts its input channels
# into four equal sets and its kernels likewise, and each kernel sees only the channels of its own
# set. You can see the effect in the shape of its `weight`.
#
# ### Task 1: one layer (5 marks)
#
# Return the number of multiplications that `layer` does on an input of this `shape`, which leaves
# out the batch axis. An `nn.Conv2d` may have any groups, stride and padding (given as numbers), and
# neither its kernel nor its input need be square. It keeps these settings as (height, width) pairs,
# and has no dilation. An `nn.Linear` works on the last axis, and does so afresh at each position
# along any other axes. Every other layer costs 0. In tasks 1 and 2, PyTorch's own counter is the
# judge, so you may not use it, or `count_flops`, which calls it.


# %%
def layer_multiplications(layer, shape):
    # BEGIN SOLUTION
    if isinstance(layer, nn.Linear):
        positions = np.prod(shape[:-1])
    elif isinstance(layer, nn.Conv2d):
        axes = zip(shape[1:], layer.kernel_size, layer.stride, layer.padding, strict=True)
        positions = np.prod(
            [(side + 2 * padding - kernel) // stride + 1 for side, kernel, stride, padding in axes]
        )
    else:
        return 0
    return int(positions) * layer.weight.numel()  # each weight is used once at each position
    # END SOLUTION


# %%
def expect_count(function, network, shape):
    expected = count_flops(network, shape) // 2  # FLOPs count an addition for each multiplication
    refusal = AssertionError("Count for yourself, without PyTorch's counter.")
    with patch.object(FlopCounterMode, "__enter__", side_effect=refusal):
        found = function(network, shape)
    assert found == expected, f"On shape {shape}, the count is {expected}, not {found}:\n{network}"


# %% name="layer" marks=5
@run_now
def check_layer_multiplications():
    expect_count(layer_multiplications, nn.Linear(5, 3), (5,))
    expect_count(layer_multiplications, nn.Conv2d(3, 8, 3), (3, 6, 6))
    expect_count(layer_multiplications, nn.Conv2d(4, 8, 3, 2, padding=1, groups=2), (4, 8, 8))
    # BEGIN HIDDEN TESTS
    for layer, shape in [
        (nn.Conv2d(6, 6, 3, padding=1, groups=6, bias=False), (6, 5, 5)),
        (nn.Conv2d(6, 9, (1, 5), (2, 3), (0, 2), groups=3), (6, 7, 13)),
        (nn.Conv2d(2, 5, 4, stride=3), (2, 12, 9)),
        (nn.Conv2d(2, 5, 1, padding=2), (2, 3, 4)),
        (nn.Linear(4, 7, bias=False), (3, 4)),
        (nn.Linear(4, 7), (2, 5, 4)),
        (nn.BatchNorm2d(3), (3, 4, 4)),
        (nn.MaxPool2d(2), (3, 4, 4)),
    ]:
        expect_count(layer_multiplications, layer, shape)
    # END HIDDEN TESTS


# %% [markdown]
# A list of a network's layers cannot tell you its cost. That depends on the shape that reaches each
# layer, and on how often `forward` calls it, so we have to watch the network run. After
# `layer.register_forward_hook(note)`, PyTorch calls your function as `note(layer, inputs, output)`
# whenever that layer has run. `inputs` is a tuple of the layer's arguments, so `inputs[0]` is the
# whole batch that reached it, and `note` should return nothing. `network.modules()` goes through
# every layer, however deep it lies.
#
# ### Task 2: a whole network (6 marks)
#
# Return the multiplications that the network's convolutions and linear layers do for one picture of
# this `shape`, in evaluation mode. A layer that runs twice counts twice, and one that never runs is
# free. Leave the network as you found it, with the same modes and running statistics, and none of
# your hooks. `copy.deepcopy` can save you some trouble there.


# %%
def count_multiplications(network, shape):
    # BEGIN SOLUTION
    network, counts = copy.deepcopy(network).eval(), []

    def note(layer, inputs, output):
        counts.append(layer_multiplications(layer, inputs[0].shape[1:]))

    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            layer.register_forward_hook(note)
    network(torch.zeros(1, *shape))
    return sum(counts)
    # END SOLUTION


# %% name="count" marks=6
@run_now
def check_count_multiplications():
    network = nn.Sequential(conv_norm_relu(3, 4), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(64, 2))
    expect_count(count_multiplications, network, (3, 8, 8))
    assert network.training, "The network was in training mode, and should still be."
    square = nn.Linear(4, 4)
    expect_count(count_multiplications, nn.Sequential(square, nn.ReLU(), square), (4,))
    # BEGIN HIDDEN TESTS
    from vislib.models.resnet import BasicBlock

    class Pyramid(nn.Module):
        def __init__(self):
            super().__init__()
            self.shared, self.spare = nn.Conv2d(4, 4, 3, padding=1, groups=2), nn.Linear(9, 9)
            self.head = nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6), nn.Dropout())

        def forward(self, maps):
            return self.head(self.shared(self.shared(maps)[..., ::2, ::2]).mean(dim=(2, 3)))

    def condition(network):
        layers = network.modules()
        modes = [(one.training, len(one._forward_hooks | one._forward_pre_hooks)) for one in layers]
        return modes, [values.tolist() for values in network.state_dict().values()]

    partly_frozen = nn.Sequential(conv_norm_relu(2, 4).eval(), BasicBlock(4, 8, stride=2))
    for network, shape in [
        (Pyramid(), (4, 6, 10)),
        (Pyramid().eval(), (4, 5, 5)),
        (partly_frozen, (2, 9, 7)),
        (nn.Conv2d(1, 2, 3), (1, 5, 5)),
    ]:
        before = condition(network)
        expect_count(count_multiplications, network, shape)
        assert condition(network) == before, "The network's modes, hooks or numbers have changed."
    # END HIDDEN TESTS


# %% [markdown]
# One famous bargain is the **depthwise separable** convolution, of Howard and colleagues'
# [MobileNets](https://arxiv.org/abs/1704.04861). It filters each channel on its own, with as many
# groups as channels, and then mixes the channels with a 1 × 1 convolution.
#
# > **Predict.** It needs about a seventh of the multiplications here. Will it be seven times as
# > fast?

# %%
# Experiment: the count and the clock, for a forward and a backward pass.
layers = {
    "ordinary": nn.Conv2d(32, 32, 3, padding=1),
    "separable": nn.Sequential(nn.Conv2d(32, 32, 3, padding=1, groups=32), nn.Conv2d(32, 32, 1)),
}
maps, times = torch.randn(128, 32, 8, 8, requires_grad=True), {name: [] for name in layers}
for _ in range(20):
    for name, layer in layers.items():
        start = time.perf_counter()
        layer(maps).sum().backward()
        times[name].append(time.perf_counter() - start)
for name, layer in layers.items():
    count = count_multiplications(layer, (32, 8, 8))
    print(f"{name:10} {count:8,} multiplications, {1000 * min(times[name]):.1f} ms for a batch")

# %% [markdown]
# ### Question A: what a layer costs (3 marks)
#
# Take a 3 × 3 convolution with $c$ channels in and out, on maps of side $s$. Write down its count
# and that of its separable version, and say how large the ratio between them can get. What happens
# to the first count, and to the number of weights, if you halve $s$ and double $c$? Finally, give a
# reason why your times are not in proportion to the counts.

# %% [markdown] name="question_a" marks=3
# The counts are 589,824 and 83,968. The times depend on the machine. On ours, the separable
# layer was from 1.2 to 2.3 times as fast in different runs.
#
# - 1 mark: $9 c^2 s^2$ and $(9c + c^2) s^2$. The ratio is $9c / (9 + c)$, which nears 9 for many
#   channels and never reaches it.
# - 1 mark: the count is unchanged, and there are four times as many weights.
# - 1 mark: time also goes on moving numbers to and from memory, and the separable version writes
#   and reads an extra set of maps. Credit the cost of starting each layer, or that the library's
#   code is better tuned for ordinary convolutions.

# %% [markdown]
# ## Spending the budget
#
# Your counter watches layers, so it would miss a call to `functional.conv2d` or a product written
# with `@`. The budget is therefore kept by `price`, which asks PyTorch's counter, and sees those
# too. It refuses the few layers whose work is hidden from that counter.
#
# To compare two designs fairly, we should let both spend the whole budget. So we write a design as
# a function of its **width**, the number of channels in its first layer, as `plain_network` is.


# %%
def price(network):
    for layer in network.modules():
        hidden = isinstance(layer, nn.RNNBase | nn.MultiheadAttention | nn.Bilinear)
        assert not hidden, f"{type(layer).__name__} cannot be priced, so do without it."
    with sdpa_kernel(SDPBackend.MATH):  # attention as plain matrix products, which are counted
        return count_flops(network, (3, 32, 32)) // 2


def plain_network(width):
    return nn.Sequential(
        conv_norm_relu(3, width),
        nn.MaxPool2d(2),
        conv_norm_relu(width, 2 * width),
        nn.MaxPool2d(2),
        conv_norm_relu(2 * width, 4 * width),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(4 * width, 10),
    )


# %% [markdown]
# ### Task 3: as wide as will fit (3 marks)
#
# `design(width)` builds a network for any whole width from 1 up, and a wider one never costs less.
# Return the largest width whose `price` is at most `limit`, or 0 if even a width of 1 costs more.
# There is always a width that costs too much, but it may be in the hundreds. Trying each in turn is
# fine.


# %%
def widest(design, limit):
    # BEGIN SOLUTION
    width = 0
    while price(design(width + 1)) <= limit:
        width += 1
    return width
    # END SOLUTION


# %% name="widest" marks=3
@run_now
def check_widest():
    expect_close(widest(plain_network, LIMIT), 9, "the plain network's width")

    # BEGIN HIDDEN TESTS
    def in_steps(width):  # 3,072 multiplications for every three of width, or part of three
        assert width >= 1, "Widths start at 1."
        return nn.Conv2d(3, (width + 2) // 3, 1)

    for limit, width in [(3071, 0), (3072, 3), (5 * 3072 - 1, 12), (90 * 3072, 270)]:
        expect_close(widest(in_steps, limit), width, f"the width for a limit of {limit}")
    # END HIDDEN TESTS


# %% [markdown]
# Everyone trains by the same short recipe, so that only the networks differ. It is a single
# epoch, which leaves you time for many tries. Longer training would raise every score, and might
# change which design is best.
#
# ### Task 4: the recipe (5 marks)
#
# Seed PyTorch with `seed`, call `make_network()` to get a new network, train it on `pictures` with
# `fit`, and return it. Use `Batches` of 128, prepared by `normalise`, shuffled, and with
# `flip=True`. The optimiser is AdamW with a rate of 0.01 and a weight decay of 0.05, and its
# schedule is `make_schedule`'s `"one-cycle"`, over the steps of that one epoch. Give `fit` the
# seed as well, so that it deals the same batches to every design, and `progress=False`. Leave all
# other options at their defaults.


# %%
def train(make_network, pictures, seed):
    # BEGIN SOLUTION
    torch.manual_seed(seed)
    network = make_network()
    batches = Batches(pictures, normalise, 128, shuffle=True, flip=True)
    optimizer = torch.optim.AdamW(network.parameters(), lr=0.01, weight_decay=0.05)
    schedule = make_schedule("one-cycle", optimizer, len(batches))
    list(fit(network, batches, optimizer, 1, schedule=schedule, seed=seed, progress=False))
    return network
    # END SOLUTION


# %% name="train" marks=5
@run_now
def check_train():
    def make_linear():
        return nn.Sequential(nn.AvgPool2d(8), nn.Flatten(), nn.Linear(48, 10))

    def weights_of(network):
        return nn.utils.parameters_to_vector(network.parameters()).cpu()

    few = splits.train.subset(slice(600))
    first, again, other = (train(make_linear, few, seed) for seed in (0, 0, 1))
    assert isinstance(first, nn.Module), "Return the network."
    expect_close(weights_of(again), weights_of(first), "a second run from seed 0")
    assert not torch.allclose(weights_of(first), weights_of(other)), "Seed 1 should differ from 0."
    torch.manual_seed(0)
    before, after = (evaluate(one, Batches(few, normalise)).loss for one in (make_linear(), first))
    assert after < before, "The loss has not fallen. `fit` does nothing until you loop over it."
    # BEGIN HIDDEN TESTS
    for seed, count in [(3, 700), (8, 1024)]:
        few = splits.train.subset(slice(-count, None))
        # In 16 bits, two right answers could round differently.
        with patch("vislib.devices.fast_precision", return_value=torch.float32):
            found = train(make_linear, few, seed)
            torch.manual_seed(seed)
            wanted, dealer = make_linear(), Batches(few, normalise, 128, shuffle=True, flip=True)
            adam = torch.optim.AdamW(wanted.parameters(), 0.01, weight_decay=0.05)
            cycle = make_schedule("one-cycle", adam, len(dealer))
            list(fit(wanted, dealer, adam, 1, schedule=cycle, seed=seed))
        expect_close(weights_of(found), weights_of(wanted), "the trained weights", tolerance=1e-5)
    # END HIDDEN TESTS


# %% [markdown]
# `trial` is the referee. It refuses a network that is over the budget, trains one that is not, and
# returns its accuracy on the validation set, as a percentage. Make every choice by that number. The
# test set stays shut until the last cell.


# %%
def require_fair(make_network):
    network, another = make_network(), make_network()
    shared = set(network.parameters()) & set(another.parameters())
    assert not shared, "Build new layers in each call, or one run will carry on from the last."
    assert price(network) <= LIMIT, f"It needs {price(network):,} multiplications, of {LIMIT:,}."
    shape = tuple(network.eval()(torch.zeros(2, 3, 32, 32)).shape)
    assert shape == (2, 10), f"Two pictures should give logits of shape (2, 10), not {shape}."


def accuracy(network, pictures):
    return 100 * evaluate(network, Batches(pictures, normalise)).accuracy


def trial(make_network, seed=0):
    require_fair(make_network)
    return accuracy(train(make_network, splits.train, seed), splits.validation)


def require_accuracy(make_network, target):
    start, score = time.perf_counter(), trial(make_network)
    print(f"Validation accuracy {score:.1f}%, in {time.perf_counter() - start:.0f} s")
    assert score >= target, f"The target is {target}%."


# %%
# Experiment: copy this cell to try designs of your own. `partial` fixes a function's arguments.
make_plain = partial(plain_network, widest(plain_network, LIMIT))
plain_score = trial(make_plain)
print(f"{price(make_plain()):,} multiplications, {count_parameters(make_plain()):,} parameters")
print(f"validation accuracy: {plain_score:.1f}%")

# %% [markdown]
# ### Task 5: your network (8 marks)
#
# Return a new, untrained network of your own design that is within the budget. It earns 4 marks for
# reaching 57% on the validation set, and 4 more for 61%. Ask where the plain network spends its
# multiplications, how much of the picture its last units see, and what its last layers throw away.
# Strides, groups, shortcuts and any other idea from the book are allowed, but pretrained weights
# are not, and nor is hiding multiplications from `price`, as a layer written with `*` and `sum`
# would. Try at least two designs and note their scores, since question B asks for one that you
# dropped.
#
# The checks train from seed 0, but another processor rounds differently, which can move the score
# as much as another seed would. So aim for 63%, although the marks need only 61%. Marking also
# stops a cell after two minutes, perhaps on a slower machine, so keep the time that the check
# prints under 40 seconds or so. Task 7 will ask you to take three of your ideas out, one at a time,
# so write a second function that takes a width and has a switch for each idea, and let `my_network`
# call that.


# %%
def my_network():
    # BEGIN SOLUTION
    return design(20)


def design(width, early_stride=True, keep_places=True, batch_norm=True):
    def convolution(inputs, outputs, stride=1):
        if batch_norm:
            return conv_norm_relu(inputs, outputs, stride)
        return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, padding=1), nn.ReLU())

    if early_stride:
        layers = [convolution(3, width, stride=2)]
    else:
        layers = [convolution(3, width), nn.MaxPool2d(2)]
    layers += [nn.MaxPool2d(2), convolution(width, 2 * width)]
    layers += [nn.MaxPool2d(2), convolution(2 * width, 3 * width)]
    if keep_places:
        return nn.Sequential(*layers, nn.Flatten(), nn.Linear(3 * width * 4 * 4, 10))
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3 * width, 10))


def at_full_width(**options):
    make = partial(design, **options)
    return partial(make, widest(make, LIMIT))
    # END SOLUTION


# %% name="good_network" marks=4
@run_now
def check_good_network():
    require_accuracy(my_network, 57)


# %% name="better_network" marks=4
@run_now
def check_better_network():
    require_accuracy(my_network, 61)


# %% [markdown]
# ### Question B: your design (3 marks)
#
# Give the multiplications of each convolution and linear layer in your network and in the plain
# one. Where did you save, and what did you buy with the savings? Describe one idea that you tried
# and dropped, with its score.

# %% [markdown] name="question_b" marks=3
# The plain network, at a width of 9, spends 248,832, 373,248, 373,248 and 360, and scores about
# 54%. The solution, at a width of 20, spends 138,240, 460,800, 345,600 and 9,600, and scores about
# 65%. Its maps are half the side, and its linear layer sees every place in them, not their average.
#
# - 1 mark: both lists, each adding up to the network's price.
# - 1 mark: a trade, with its reason. For example, a layer on small maps is cheap, so shrinking them
#   early pays for more channels or more layers, and lets the last units see more of the picture.
# - 1 mark: a dropped idea, with a validation score at about the same price. No mark if the test set
#   was used to choose.

# %% [markdown]
# ## Which ideas helped?
#
# You changed several things and the score rose, but some of those changes may have done nothing. An
# **ablation** finds out, by taking them away from the finished network one at a time. As chapter 12
# showed, one run of each cannot tell a small gain from luck. So we train both networks from the
# same $n$ seeds, and subtract their scores seed by seed, which cancels any luck that the two runs
# shared. If those differences have a mean $m$ and a standard deviation $s$, the true gain is
# probably within
#
# $$
# m \pm t \, \frac{s}{\sqrt{n}}.
# $$
#
# Chapter 12 used 2 for $t$. But an $s$ that comes from a handful of differences may itself be too
# small by luck, and we allow for that twice. In finding $s$, divide the sum of the squares by
# $n - 1$. Then take $t$ from **Student's t distribution**: for a 95% interval, which leaves 2.5% on
# each side, it is `stats.t.ppf(0.975, n - 1)`. That is 3.2 for four seeds and 2.3 for ten.
#
# ### Task 6: a paired interval (4 marks)
#
# `first` and `second` are lists with a score for each of two or more seeds, in the same order.
# Return the low and the high end of the interval for the gain of `first` over `second`. A `level`
# of 0.95 asks for a 95% interval. If the differences are all equal, both ends are that difference.


# %%
def paired_interval(first, second, level=0.95):
    # BEGIN SOLUTION
    gains = np.subtract(first, second)
    multiplier = stats.t.ppf((1 + level) / 2, len(gains) - 1)
    reach = multiplier * gains.std(ddof=1) / np.sqrt(len(gains))
    return gains.mean() - reach, gains.mean() + reach
    # END SOLUTION


# %% name="interval" marks=4
@run_now
def check_paired_interval():
    found = paired_interval([61.0, 65, 69], [60.0, 63, 66])
    expect_close(found, (-0.4841, 4.4841), "the interval for gains of 1, 2 and 3")
    # BEGIN HIDDEN TESTS
    random = np.random.default_rng(0)
    for count, level, gain in [(2, 0.95, 1), (5, 0.95, -3), (4, 0.8, 0), (12, 0.99, 2)]:
        second = random.normal(60, 3, count)
        first = second + random.normal(gain, 1, count)
        expected = tuple(stats.ttest_rel(first, second).confidence_interval(level))
        found = paired_interval(first.tolist(), second.tolist(), level)
        expect_close(found, expected, f"the {level:.0%} interval for {count} seeds")
    expect_close(paired_interval([3.0, 5, 9], [1.0, 3, 7]), (2, 2), "the interval for equal gains")
    # END HIDDEN TESTS


# %% [markdown]
# ### Task 7: your ablations (3 marks)
#
# Return a dictionary with three entries. Each key is a few words that name an idea taken out, and
# its value is a function that builds `my_network` without that one idea. All three must be within
# the budget. Where taking an idea out changes the price, refit the width, so that each still spends
# at least three quarters of what `my_network` does. Otherwise you would be measuring a loss of
# size.


# %%
def my_ablations():
    # BEGIN SOLUTION
    return {
        "no early stride": at_full_width(early_stride=False),
        "places averaged away": at_full_width(keep_places=False),
        "no batch norm": at_full_width(batch_norm=False),
    }
    # END SOLUTION


# %% name="ablations" marks=3
@run_now
def check_my_ablations():
    ablations, behaviours = my_ablations(), []
    assert len(ablations) == 3, f"There should be three ablations, not {len(ablations)}."
    for name, make_network in ablations.items():
        assert not isinstance(make_network, nn.Module), f"{name!r} should be a function."
        require_fair(make_network)
        share = price(make_network()) / price(my_network())
        assert share >= 0.75, f"{name!r} costs only {share:.1%} as much as your network."
    for name, make_network in [("my_network", my_network), *ablations.items()]:
        torch.manual_seed(0)
        network = make_network().train()
        logits = network(normalise.sample(4))
        behaviours.append((name, (repr(network), logits.tolist())))
    for (name, behaviour), (other_name, other_behaviour) in combinations(behaviours, 2):
        assert behaviour != other_behaviour, f"{name!r} and {other_name!r} are the same network."


# %% [markdown]
# The next cell trains sixteen networks, so it takes several minutes. It leaves out seed 0, which
# you have been choosing by.
#
# > **Predict.** Put your three ideas in order, from the largest gain to the smallest.

# %%
# Experiment: every design from four fresh seeds.
designs = {"my network": my_network} | my_ablations()
scores = {}
for name, make_network in designs.items():
    scores[name] = [trial(make_network, seed + 1) for seed in budget.seeds(4)]
    print(f"{name:25}", *(f"{score:.1f}" for score in scores[name]))

# %%
# Experiment: what each idea is worth. A dot is one seed, and a bar is the 95% interval.
intervals = {name: paired_interval(scores["my network"], scores[name]) for name in my_ablations()}
for name, (low, high) in intervals.items():
    gains = np.subtract(scores["my network"], scores[name])
    print(f"my network beats {name!r} by {gains.mean():.1f}, probably {low:.1f} to {high:.1f}")
    plt.plot([low, high], [name, name], "C0", linewidth=8, alpha=0.4, solid_capstyle="butt")
    plt.plot(gains, [name] * len(gains), "k.")
plt.axvline(0, color="grey", linestyle=":")
plt.xlabel("my network's lead (points of validation accuracy)")
plt.show()

# %% [markdown]
# ### Question C: reading the ablation (3 marks)
#
# Say what each of your three intervals lets you conclude. A classmate's interval, also from four
# seeds, runs from −0.4 to 1.6, and they write that their idea "makes no difference". What should
# they have written, and about how many seeds would halve the width of their interval?

# %% [markdown] name="question_c" marks=3
# In the solution, keeping the places is worth about 6 points (4.6 to 7.6), and batch norm about 5
# (3.4 to 7.0). The early stride is not shown to help (−3.0 to 0.4). With another version of
# PyTorch its whole interval lay below 0, so a rerun can change such a verdict.
#
# - 1 mark: each conclusion follows from its interval. An idea is shown to help only if the whole
#   interval is above 0, and only for this network, price and recipe. A failed idea costs no marks.
# - 1 mark: that four seeds could not tell. The idea may cost 0.4 points or gain 1.6.
# - 1 mark: about sixteen, since the width falls with the square root of the count. Credit 9 or 10
#   from a student who notes that $t$ falls too.

# %% [markdown]
# ## Choosing one
#
# The doorbell is short of memory as well. If we cannot show that a network with fewer parameters is
# worse, we will take it.
#
# ### Task 8: the choice (4 marks)
#
# `scores` maps each design's name to its list of validation scores, and `sizes` maps it to its
# number of parameters. The *leader* is the design with the highest mean score. A design is *beaten*
# if the whole 95% paired interval for the leader's gain over it is above 0. Return the name of the
# smallest design that is not beaten, which may be the leader. No two means or sizes are equal.


# %%
def choose(scores, sizes):
    # BEGIN SOLUTION
    leader = max(scores.values(), key=np.mean)
    unbeaten = [name for name in scores if paired_interval(leader, scores[name])[0] <= 0]
    return min(unbeaten, key=sizes.get)
    # END SOLUTION


# %% name="choose" marks=4
@run_now
def check_choose():
    def expect_choice(scores, sizes, expected):
        found = choose(dict(scores), dict(sizes))
        assert found == expected, f"Of {scores}, sized {sizes}, choose {expected!r}, not {found!r}."

    scores = {"large": [70.0, 72, 71], "medium": [71.0, 70, 70], "small": [60.0, 61, 62]}
    expect_choice(scores, {"large": 900, "medium": 500, "small": 100}, "medium")
    # BEGIN HIDDEN TESTS
    scores = {
        "spiky": [50.0, 80, 55, 65],  # the best single run
        "steady": [59.5, 63.4, 67.6, 71.5],  # always just behind, which only pairing shows
        "leader": [60.0, 64, 68, 72],
        "close": [59.8, 63.0, 67.5, 70.5],  # beaten if t is taken to be 2
        "poor": [40.0, 45, 47, 52],
    }
    for expected, smallest_first in [
        ("leader", ["poor", "steady", "leader", "close", "spiky"]),
        ("close", ["steady", "close", "poor", "spiky", "leader"]),
        ("spiky", ["poor", "spiky", "close", "steady", "leader"]),
    ]:
        sizes = {name: 100 * (smallest_first.index(name) + 1) for name in sorted(scores)}
        expect_choice(scores, sizes, expected)
    expect_choice({"only": [50.0, 51]}, {"only": 10}, "only")
    # END HIDDEN TESTS


# %% [markdown]
# Once you have finished choosing, run the last cell. The test score earns no marks.

# %%
# Experiment: the test set, once.
sizes = {name: count_parameters(make_network()) for name, make_network in designs.items()}
chosen = choose(scores, sizes)
network = train(designs[chosen], splits.train, seed=1)
test_score = accuracy(network, splits.test)
print(f"{chosen}: {price(network):,} multiplications, {sizes[chosen]:,} parameters")
print(f"validation {accuracy(network, splits.validation):.1f}%, test {test_score:.1f}%")

# %% [markdown]
# ### Question D: your report (3 marks)
#
# Report the chosen network in a sentence that the doorbell's makers could rely on, with chapter 7's
# margin for luck, $2\sqrt{a(1-a)/n}$, for the 10,000 test pictures. Why should you expect the best
# of your many validation scores to be a little too high? And which luck would remain in your paired
# intervals even with a thousand seeds?

# %% [markdown] name="question_d" marks=3
# The solution chose the version with no early stride, which has 26,746 parameters and takes 966,144
# multiplications. It scored about 65% on the test set.
#
# - 1 mark: the test accuracy, with a margin of about a point, the price, and that it was
#   measured on CIFAR-10 and not at a door.
# - 1 mark: each score is the design's true worth plus luck, and picking the highest favours those
#   whose luck was good. That luck does not carry over to the test set.
# - 1 mark: the luck of which pictures are in the validation set, or the training set. Every seed
#   uses the same ones, so the intervals do not measure it, and more seeds do not shrink it.

# %% tags=["claims"]
from course import above, below, between, claim

claim("the plain network misses both targets", below(plain_score, 57))
claim("every seed of the solution clears 61% by a point", above(min(scores["my network"]), 62))
claim("keeping the places helps", above(intervals["places averaged away"][0], 0))
claim("batch norm helps", above(intervals["no batch norm"][0], 0))
claim("the early stride is not shown to help", below(intervals["no early stride"][0], 0))
claim("the chosen network gets about 65%", between(test_score, 63, 67.5))
speed_up = min(times["ordinary"]) / min(times["separable"])
claim("the separable layer is not seven times as fast", below(speed_up, 7))

# %% [markdown]
# ## Handing in
#
# Restart the kernel, run every cell, and save the notebook with its outputs. Hand in that one
# `.ipynb` file, named after you. On Colab, choose *File*, *Download*, *Download .ipynb*.
