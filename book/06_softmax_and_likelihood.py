# %% [markdown]
# # 6. Softmax and likelihood
#
# Gradient descent needs a loss, and in chapter 4 we made one by subtracting the target from the
# output. But now the target is a word. What is "cat" minus "truck"? We could count the model's
# mistakes instead, but a tiny nudge to a weight almost never changes that count. Its slope is zero,
# and gradient descent would have nothing to follow.
#
# We need a loss that notices when a model becomes slightly *more sure* of the right answer. This
# chapter builds one in two steps: turn the model's outputs into probabilities, then score the
# probability of the true class. The result, cross-entropy, trains nearly every classifier in use.
# You will be able to write it, read its value, and avoid the two bugs that come with it. The
# chapter runs in under half a minute.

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

# %%
import math

import matplotlib.pyplot as plt
import torch
from torch import nn
from torch.nn import functional

from course import above, below, check, claim, slider
from course.diagrams import draw_tables

# %% [markdown]
# ## From scores to probabilities
#
# A classifier has one output for each class, and the largest output is its answer. These raw scores
# are called **logits**. They can be any numbers at all, positive or negative, so they are not yet
# probabilities, which must be positive and add up to 1.
#
# Two moves put that right. First raise $e \approx 2.718$ to the power of each logit. This is the
# **exponential** function, `exp`: its result is always positive, and a larger logit still gives a
# larger result. Then divide each result by the total. Together they make the **softmax** function,
# which turns the logits $z_1, \dots, z_n$ into the probabilities
#
# $$
# p_i = \frac{e^{z_i}}{e^{z_1} + \dots + e^{z_n}}.
# $$


# %% alt="Three bar charts for bird, cat and dog: logits of 1, 2 and 3, their exponentials, and probabilities of 0.09, 0.24 and 0.67."
def softmax(logits):
    powers = logits.exp()
    return powers / powers.sum()


classes = ["bird", "cat", "dog"]
logits = torch.tensor([1.0, 2.0, 3.0])
print("softmax(1, 2, 3) =", softmax(logits))

steps = {"logit": logits, "exponential": logits.exp(), "probability": softmax(logits)}
figure, panels = plt.subplots(1, 3, figsize=(6.5, 2.2))
for axes, (name, values) in zip(panels, steps.items(), strict=True):
    axes.bar_label(axes.bar(classes, values.tolist()), fmt="%.2f")
    axes.set(xlabel="class", ylabel=name, ymargin=0.12)
plt.show()

# %% [markdown]
# The order is kept, but the leader's share is exaggerated: each extra point of logit multiplies a
# class's share by $e$ relative to the others. The name comes from this. A hard "max" would give
# everything to the winner, and softmax is a soft version that leaves the others a little, and so
# has a slope.
#
# > **Predict.** What happens to the probabilities if we add 10 to every logit? And if we multiply
# > every logit by 10?


# %%
def show(name, values):
    print(f"{name:12}", "  ".join(f"{value:.4f}" for value in values))


show("original", softmax(logits))
show("plus 10", softmax(logits + 10))
show("times 10", softmax(logits * 10))
show("times 0.1", softmax(logits * 0.1))

# %% [markdown]
# Adding changes nothing, because $e^{z + 10} = e^z \times e^{10}$, and the common factor cancels
# from the top and bottom of the fraction. Only the *gaps* between logits matter. Multiplying widens
# the gaps and makes the model more certain, and shrinking them moves it towards an even split.
#
# That is useful enough to have a name. Dividing all the logits by one positive number, called the
# **temperature**, changes how sure a model is without changing its answer. The word comes from
# physics, where heat spreads things out. Try it both ways from 1.


# %%
def show_softmax(temperature):
    shares = softmax(logits / temperature)
    _, (left, right) = plt.subplots(1, 2, figsize=(6.5, 2.4))
    left.bar_label(left.bar(classes, (logits / temperature).tolist()), fmt="%.2f")
    left.set(xlabel="class", ylabel="logit / temperature", ylim=(0, 17))
    right.bar_label(right.bar(classes, shares.tolist()), fmt="%.2f")
    right.set(xlabel="class", ylabel="probability", ylim=(0, 1.12))
    return f"The answer is {classes[shares.argmax()]}, with a probability of {shares.max():.0%}."


slider(
    show_softmax,
    temperature=[0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 30],
    start={"temperature": 1},
    alt="Bars for the logits 1, 2 and 3 divided by the temperature, and for their probabilities.",
)

# %% [markdown]
# When cold, softmax is nearly a hard max. When hot, it gives each class nearly a third, yet the dog
# still leads. Chapters 15 and 16 each find a use for this.
#
# ## Pitfall: overflow
#
# Since adding a constant changes nothing, the logits 101, 102 and 103 should give the same three
# probabilities again.

# %%
large = logits + 100
print("exponentials: ", large.exp())
print("probabilities:", softmax(large))

# %% [markdown]
# A `float32` cannot hold anything above about $3 \times 10^{38}$, which is $e^{88.7}$. Beyond that
# it **overflows** to `inf`, for infinity. Infinity divided by infinity is `nan`, "not a number",
# and any arithmetic on a `nan` gives another. One of them in a loss will ruin every weight in a
# single step.
#
# The property that exposed the bug also cures it. We may subtract any constant, so subtract the
# largest logit. The largest exponential is then $e^0 = 1$, and nothing can overflow. While we are
# here, we will let the function take a whole batch, with one row of logits for each picture. `amax`
# finds the largest value along an axis, `dim=-1` means the last axis, and `keepdim=True` keeps it
# with length 1, so that each row is divided by its own total.


# %%
def stable_softmax(logits):
    powers = (logits - logits.amax(dim=-1, keepdim=True)).exp()
    return powers / powers.sum(dim=-1, keepdim=True)


show("plus 100", stable_softmax(large))
assert torch.allclose(stable_softmax(large), torch.softmax(large, dim=-1))

# %% [markdown]
# PyTorch's own `softmax` does the same.
#
# ## Scoring the probabilities
#
# A good model gives a high probability to the class that turns out to be true. That probability is
# called the **likelihood** of the label. Here are the logits for a batch of three pictures, all of
# them cats. Indexing with two lists reads them in pairs: `table[[0, 1, 2], [2, 0, 1]]` gives
# `table[0, 2]`, `table[1, 0]` and `table[2, 1]`. So we can pick from each row the entry in the
# column of its own label.

# %%
batch = torch.tensor([[0.0, 4.0, 1.0], [1.0, 1.0, 1.0], [5.0, 0.0, 1.0]])
labels = torch.tensor([1, 1, 1])

probabilities = stable_softmax(batch)
likelihoods = probabilities[range(3), labels]
for name, row in zip(["sure, right", "no idea", "sure, wrong"], probabilities, strict=True):
    show(name, row)
print()
show("likelihoods", likelihoods)

# %% [markdown]
# Imagine drawing each answer at random, with the model's probabilities. The chance that every draw
# in a data set is right is the *product* of the likelihoods, and it would be natural to make that
# as large as we can. But a product of 50,000 fractions is far too small for a float to hold. So we
# take the **logarithm**, `log`, which undoes `exp` and turns products into sums. (In this book and
# in PyTorch, `log` is the *natural* logarithm, the `ln` key on a calculator.) The logarithm of a
# probability is zero or negative, and a loss should be something to make small, so we also change
# the sign. Averaged over the batch, this is the **negative log-likelihood**, or NLL:
#
# $$
# \text{loss} = \text{the mean of } -\log p_{\text{true class}}.
# $$

# %% alt="The loss against the probability of the true class. It is zero at probability 1 and rises ever more steeply towards probability 0. The three example pictures are marked."
losses = -likelihoods.log()
show("losses", losses)
print(f"their mean   {losses.mean():.4f}")

grid = torch.linspace(0.003, 1, 300)
plt.plot(grid, -grid.log())
plt.plot(likelihoods, losses, "o")
for name, x, y in zip(["sure, right", "no idea", "sure, wrong"], likelihoods, losses, strict=True):
    plt.annotate(name, (x, y), xytext=(6, 8), textcoords="offset points")
plt.xlabel("probability given to the true class")
plt.ylabel("loss")
plt.show()

# %% [markdown]
# Think of the loss as surprise. A model that expected the right answer is hardly surprised at all.
# One that had ruled it out is very surprised, without any upper limit, and so the one confident
# mistake supplies most of this batch's loss.
#
# The middle case gives you a useful yardstick. A model with no idea spreads its belief evenly over
# $n$ classes, and its loss is $\log n$: 0.69 for two classes, 1.10 for three and 2.30 for ten. An
# untrained model should start near that number. If it stays there, it is learning nothing.
#
# ## Three spellings of one loss
#
# Taking a softmax and then a logarithm has its own danger: a very small probability rounds to zero,
# whose logarithm is minus infinity. So PyTorch does both at once, in `LogSoftmax`, with the formula
# rearranged so that the tiny number never appears. `NLLLoss` then picks out the true classes,
# changes the sign and averages. Despite its name, it takes no logarithm. The two together are so
# common that they have a single name, `CrossEntropyLoss`, and **cross-entropy** is what we will
# call this loss from now on. All three are modules, so we make each one and then call it.

# %%
by_hand = losses.mean()
log_softmax, nll, cross_entropy = nn.LogSoftmax(dim=-1), nn.NLLLoss(), nn.CrossEntropyLoss()
in_two_steps = nll(log_softmax(batch), labels)
in_one_step = cross_entropy(batch, labels)

show("three ways", [by_hand, in_two_steps, in_one_step])
assert torch.allclose(by_hand, in_two_steps) and torch.allclose(by_hand, in_one_step)

# %% [markdown]
# `functional.cross_entropy(batch, labels)` is the same thing again as a plain function. Note what
# it takes: **raw logits**, and labels as whole numbers.
#
# ## Why not squared error?
#
# Now that we have probabilities, we could go back to the loss that we know. Write the label as a
# **one-hot** row, with 1 for the true class and 0 for the others, and take the squared error
# between that and the probabilities. It is smallest in the right place. But gradient descent feels
# only the slope, so let us compare the two losses as a two-class model goes from confidently wrong
# to confidently right. The *lead* is the true class's logit minus its rival's, so a negative lead
# is a wrong answer.


# %% alt="Two losses and their slopes against the true class's lead. Where the model is badly wrong, cross-entropy keeps a steady slope, while squared error goes flat."
def squared_error(logits, labels):
    one_hot = functional.one_hot(labels, logits.shape[1])
    return ((logits.softmax(dim=1) - one_hot) ** 2).sum(dim=1).mean()


leads = torch.linspace(-8, 8, 161)
rivals = [("cross-entropy", functional.cross_entropy, "-"), ("squared error", squared_error, "--")]

figure, (left, right) = plt.subplots(1, 2, figsize=(6.5, 2.8))
for name, loss_function, style in rivals:
    curve, steepness = [], []
    for lead in leads:
        pair = torch.tensor([[lead, 0.0]], requires_grad=True)  # class 0 is the true one
        loss = loss_function(pair, torch.tensor([0]))
        loss.backward()
        curve.append(loss.item())
        steepness.append(-pair.grad[0, 0].item())
    left.plot(leads, curve, style, label=name)
    right.plot(leads, steepness, style)
left.set(xlabel="lead of the true class's logit", ylabel="loss")
right.set(xlabel="lead of the true class's logit", ylabel="steepness of the loss")
left.legend()
plt.show()

# %% [markdown]
# Look at the far left of each panel, where the model is badly wrong. Its probability for the true
# class is nearly 0, and stays nearly 0 if the logit moves a little, so squared error is flat there.
# The worst mistakes get almost no correction. Cross-entropy's logarithm undoes the softmax's
# exponential, so it pushes hardest when the model is most wrong, and fades only as the model
# becomes sure of the right answer.
#
# Its gradient is in fact as simple as it could be. For each logit, the slope is the probability
# that the model gave, minus the probability that it should have given.

# %%
one_row = torch.tensor([[1.0, 2.0, 3.0]], requires_grad=True)  # our first logits, as a batch
functional.cross_entropy(one_row, torch.tensor([1])).backward()  # the truth is "cat"

show("gradient", one_row.grad[0])
assert torch.allclose(one_row.grad, one_row.softmax(dim=1) - torch.tensor([0, 1, 0]))

# %% [markdown]
# Stepping against this gradient raises the cat's logit, and lowers each of the others in proportion
# to the belief that it wrongly held. [Appendix H](h_backpropagation.ipynb#softmax-with-likelihood)
# derives it from the chain rule.
#
# ## A first classifier
#
# Let us put the loss to work on the smallest vision problem there is: naming the colour of one
# pixel. We make 1,000 random colours with `torch.rand`, which draws numbers between 0 and 1. A
# colour's label is the tenth of the colour wheel in which its hue falls. The model never sees the
# hue, only red, green and blue, normalised as in chapter 5.

# %% alt="A colour wheel of 1,000 dots, cut by lines into ten numbered slices."
from matplotlib.colors import hsv_to_rgb

torch.manual_seed(0)
hue, saturation = torch.rand(1000), 0.3 + 0.7 * torch.rand(1000)
colours = torch.tensor(hsv_to_rgb(torch.stack([hue, saturation, torch.ones(1000)], dim=1).numpy()))
slices = (hue * 10).long()  # cut down to whole numbers: the labels, from 0 to 9
inputs = (colours - colours.mean(dim=0)) / colours.std(dim=0)

figure, axes = plt.subplots(figsize=(3.4, 3.4), subplot_kw={"projection": "polar"})
axes.scatter(2 * math.pi * hue, saturation, c=colours.numpy(), s=10)
axes.set_thetagrids(range(0, 360, 36), [""] * 10)
for label in range(10):
    axes.text(2 * math.pi * (label + 0.5) / 10, 1.2, label, ha="center", va="center")
axes.set(yticks=[], ylim=(0, 1.05))
plt.show()

# %% [markdown]
# The model is a **linear layer**, `nn.Linear(3, 10)`. Each of its ten outputs is a weighted sum of
# the three inputs, plus a constant called the **bias**. That makes 40 parameters, which start at
# small random values. The weights are kept as a table with one row for each output, so we can work
# out an output by hand.

# %%
layer = nn.Linear(3, 10)
print("weight:", tuple(layer.weight.shape), " bias:", tuple(layer.bias.shape))

colour = inputs[0]
weighted_sum = (layer.weight[7] * colour).sum() + layer.bias[7]
assert torch.allclose(layer(colour)[7], weighted_sum, atol=1e-6)

# %% [markdown]
# Output 7 is the logit for slice 7, and row 7 of the table says what that slice looks for.
#
# ### The matrix product
#
# We need that sum for every pair of a colour and a slice, ten thousand in all. One operation does
# the lot. In the **matrix product** of $A$ and $B$, written $AB$ or `A @ B`, the entry in row $i$
# and column $j$ is row $i$ of $A$ and column $j$ of $B$, multiplied number by number and added up:
#
# $$
# (AB)_{i,j} = \sum_k A_{i,k} \, B_{k,j}.
# $$

# %% alt="A table of two rows and three columns, times one of three rows and two columns, gives a table of two rows and two columns: 7 and 1 above 16 and 1."
first = torch.tensor([[1.0, 2, 3], [4, 5, 6]])
second = torch.tensor([[1.0, 0], [0, -1], [2, 1]])
draw_tables({"A": first.numpy(), "B": second.numpy(), "A @ B": (first @ second).numpy()})
plt.show()

# %% [markdown]
# Check the 16. It is in the second row and the first column, so it comes from the row 4, 5, 6 and
# the column 1, 0, 2, which give $4 + 0 + 12$. The rows of $A$ must be as long as the columns of
# $B$, and that length vanishes from the result: shapes of (2, 3) and (3, 2) give (2, 2). The order
# matters, for `second @ first` has the shape (3, 3). And `*` is another operation altogether, which
# multiplies position by position and adds nothing up.
#
# Our inputs $X$ have a row for each colour. The weights $W$ have a *row* for each slice, where the
# product wants a column, so we swap their rows and columns. That is called the **transpose**, and
# is written $W^\top$ or `.T`. With the biases $b$ broadcast over the rows, the whole layer is
#
# $$
# Y = X W^\top + b.
# $$

# %% tags=["varies"]
all_at_once = inputs @ layer.weight.T + layer.bias
print(tuple(inputs.shape), "@", tuple(layer.weight.T.shape), "gives", tuple(all_at_once.shape))
claim("that is all that nn.Linear does", torch.allclose(all_at_once, layer(inputs), atol=1e-5))

# %% [markdown]
# ### Learning the weights
#
# To learn the rows, we give a fresh layer to the loop from chapter 4, with our new loss.


# %% tags=["varies"]
def train(model, steps=300):
    optimizer = torch.optim.SGD(model.parameters(), lr=1.0)
    loss_curve, accuracy_curve = [], []
    for _ in range(steps):
        optimizer.zero_grad()
        outputs = model(inputs)
        loss = functional.cross_entropy(outputs, slices)
        loss.backward()
        optimizer.step()
        loss_curve.append(loss.item())
        accuracy_curve.append((outputs.argmax(dim=1) == slices).float().mean().item())
    return loss_curve, accuracy_curve


torch.manual_seed(0)
loss_curve, accuracy_curve = train(nn.Linear(3, 10))
print(f"first step: loss {loss_curve[0]:.2f}, accuracy {accuracy_curve[0]:.0%}")
print(f"last step:  loss {loss_curve[-1]:.2f}, accuracy {accuracy_curve[-1]:.0%}")
assert loss_curve[-1] < loss_curve[0]

# %% [markdown]
# The loss starts not far from $\log 10 = 2.30$, and falls until the model names about nine colours
# in ten. (These are its training examples. We are studying the loss here, so we have kept none
# back.)
#
# ## Pitfall: a softmax in front of the loss
#
# It feels natural to end a classifier with a softmax layer, so that it puts out probabilities. Many
# tutorials do, and then use `CrossEntropyLoss`, which applies a softmax of its own. `nn.Sequential`
# chains modules one after another, so we can make the same mistake. Since the starting weights are
# random, we will try each model from three different seeds.
#
# > **Predict.** The second softmax treats the probabilities as logits, and they can never be more
# > than 1 apart. How low can the loss go?

# %% tags=["varies"] alt="Loss and accuracy over 300 steps for three seeds. With raw logits the loss falls to 0.5 and accuracy reaches 90 percent. With an extra softmax the loss stays above 1.46 and accuracy rises more slowly."
floor = -math.log(math.e / (math.e + 9))  # the loss for "logits" of one 1 and nine 0s
figure, (left, right) = plt.subplots(1, 2, figsize=(6.5, 2.8))
final = {"raw logits": [], "extra softmax": []}
for seed in range(3):
    for name, ending, style in [
        ("raw logits", [], "C0-"),
        ("extra softmax", [nn.Softmax(1)], "C1--"),
    ]:
        torch.manual_seed(seed)
        loss_curve, accuracy_curve = train(nn.Sequential(nn.Linear(3, 10), *ending))
        left.plot(loss_curve, style)
        right.plot(accuracy_curve, style, label=name if seed == 0 else None)
        final[name].append(accuracy_curve[-1])
left.axhline(floor, color="grey", linestyle=":")
left.set(xlabel="step", ylabel="loss", ylim=(0, None))
right.set(xlabel="step", ylabel="accuracy")
right.legend()
plt.show()

for name, scores in final.items():
    print(f"{name:14}", ", ".join(f"{score:.0%}" for score in scores))
claim("raw logits pass 85% on every seed", above(min(final["raw logits"]), 0.85))
claim("the extra softmax stays under 80% on every seed", below(max(final["extra softmax"]), 0.8))

# %% [markdown]
# At best, the first softmax gives one 1 and nine 0s. The second turns these into $e^1 = e$ and nine
# of $e^0 = 1$, so even a perfect answer earns only $e / (e + 9)$, or 23%. The loss can never fall
# below minus the logarithm of that, the dotted line at 1.46. Worse, the first softmax flattens the
# slope for confident mistakes, just as squared error did, so learning is slower and can stall. What
# makes this bug dangerous is that the model does still learn, and nothing looks broken. A high loss
# has many causes, but if accuracy is fair and a ten-class loss never gets below 1.46, look for an
# extra softmax. Let your models return logits, and apply softmax only when a person wants to read
# the probabilities.
#
# ## Entropy and KL divergence
#
# So far each label has been certain. But suppose that a blurred shape is a cat seven times in ten,
# and otherwise a dog. The best that a model can do is to say so, and its target is then a row of
# probabilities, $t = (0.7, 0.3)$. If it answers with the probabilities $p$, its surprise is
# $-\log p_1$ seven times in ten, and $-\log p_2$ the other three. The average is cross-entropy in
# its general form:
#
# $$
# H(t, p) = -\sum_i t_i \log p_i.
# $$
#
# With a one-hot target only the true class's term is left, and we have our loss again. With an
# uncertain target, even the perfect answer $p = t$ is sometimes surprised. That unavoidable part is
# the target's **entropy**, $H(t)$. It is 0 when one class is certain (a class that never occurs
# adds nothing), and at most $\log n$, when all $n$ are equally likely. The rest of the loss is the
# model's own fault, and is called the **KL divergence**, after Solomon Kullback and Richard
# Leibler:
#
# $$
# H(t) = -\sum_i t_i \log t_i, \qquad
# \text{KL}(t, p) = H(t, p) - H(t) = \sum_i t_i \log \frac{t_i}{p_i}.
# $$
#
# > **Predict.** *Cat* is the better guess for this shape. Does the loss keep falling as the model
# > grows more sure of it?

# %% tags=["varies"] alt="Cross-entropy against the model's probability for cat. It is a bowl that touches a level line, the entropy of 0.61, at a probability of 0.7. The shaded gap between the two is the KL divergence."
target = torch.tensor([0.7, 0.3])
for_cat = torch.linspace(0.1, 0.99, 90)
beliefs = torch.stack([for_cat, 1 - for_cat], dim=1)  # 90 possible answers, one to a row

cross_entropies = -(target * beliefs.log()).sum(dim=1)
entropy = -(target * target.log()).sum()
divergences = cross_entropies - entropy

plt.plot(for_cat, cross_entropies, label="cross-entropy")
plt.fill_between(for_cat, entropy, cross_entropies, alpha=0.2, label="KL divergence")
plt.axhline(entropy, color="C1", linestyle="--", label=f"entropy of the target: {entropy:.2f}")
plt.gca().set(xlabel="the model's probability for cat", ylabel="loss", ylim=(0, None))
plt.legend()
plt.show()

theirs = functional.kl_div(beliefs.log(), target.expand(90, 2), reduction="none").sum(dim=1)
claim("PyTorch finds the same divergences", torch.allclose(divergences, theirs, atol=1e-5))
claim("the loss is least at 0.7", below(abs(for_cat[cross_entropies.argmin()] - 0.7), 0.005))

# %% [markdown]
# The loss is least when the model tells the truth, and claiming to be surer than that costs more.
# The divergence is zero there and positive everywhere else, so it serves as a measure of how far
# $p$ is from $t$. (Unlike a distance, it changes if the two swap places.) No weight can alter the
# target's entropy, so lowering the cross-entropy and lowering the KL divergence are the same job.
# You will meet uncertain targets in chapters 12 and 15, and should not expect their losses to reach
# zero.
#
# ## Recap
#
# A classifier puts out logits. Softmax turns them into probabilities, depends only on their gaps,
# and must subtract the largest to be safe. Cross-entropy is the mean of minus the logarithm of the
# true class's probability. It starts near $\log n$, and keeps a useful slope however wrong the
# model is. It includes the softmax, so give it raw logits. It can fall no lower than the target's
# entropy, and what lies above that is the KL divergence. A linear layer is a matrix product plus a
# bias.
#
# ## Exercises
#
# ### Exercise 1: a log-softmax that cannot overflow
#
# Write the logarithm of the softmax for a batch of shape (pictures, classes), without PyTorch's
# `softmax`, `log_softmax` or `logsumexp`. It must give finite answers even for the row
# `[0.0, 1000.0]`. You will need the rule $\log(a/b) = \log a - \log b$.


# %% tags=["exercise"]
def stable_log_softmax(logits):
    raise NotImplementedError


check(stable_log_softmax)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Apply the rule to the softmax's fraction, and remember that $\log e^z$ is just $z$. Subtract each
# row's largest logit first.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def stable_log_softmax(logits):
#     shifted = logits - logits.amax(dim=1, keepdim=True)
#     return shifted - shifted.exp().sum(dim=1, keepdim=True).log()
# ```
#
# The sum is always at least 1, so its logarithm is safe. `stable_softmax(logits).log()` fails here,
# because $e^{-1000}$ rounds to zero.
#
# </details>
#
# ### Exercise 2: the other half
#
# Write `NLLLoss` yourself, without PyTorch's losses. Given log-probabilities of shape (pictures,
# classes) and labels of shape (pictures,), return the batch's loss. With exercise 1, you will have
# built cross-entropy from nothing.


# %% tags=["exercise"]
def negative_log_likelihood(log_probabilities, labels):
    raise NotImplementedError


check(negative_log_likelihood)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Pick one entry from each row, as we did for the likelihoods. The logarithm has been taken already.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def negative_log_likelihood(log_probabilities, labels):
#     return -log_probabilities[range(len(labels)), labels].mean()
# ```
#
# Taking the mean, and not the sum, keeps the size of the gradient about the same when you change
# the size of the batch.
#
# </details>
#
# ### Exercise 3: temperature
#
# Our slider worked on one picture's logits. Return the probabilities for a whole batch, of shape
# (pictures, classes), at a given temperature. You may use `torch.softmax`. Then try a temperature
# of 0.01 on `batch`, and explain why our first `softmax` could not have managed it.


# %% tags=["exercise"]
def softmax_at(logits, temperature):
    raise NotImplementedError


check(softmax_at)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Divide before the softmax, not after it. Each *row* must add up to 1.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def softmax_at(logits, temperature):
#     return torch.softmax(logits / temperature, dim=1)
# ```
#
# At 0.01, the logit 5 becomes 500, whose exponential overflows unless the largest is subtracted
# first. Our first `softmax` would also have divided by the total of the whole batch, and not of
# each row. Trained networks are often too confident, and a temperature chosen on the validation set
# is the simplest remedy.
#
# </details>
#
# ### Pencil questions
#
# **Question 1.** Three logits are 0, $\log 2$ and $\log 5$, and the second class is the true one.
# Find the probabilities, the loss, and the loss's slope for each logit.
#
# <details><summary>Answer</summary>
#
# The exponentials are 1, 2 and 5, so the probabilities are 1/8, 2/8 and 5/8. The loss is
# $\log 4 = 1.39$. Taking away the one-hot label gives slopes of 1/8, −6/8 and 5/8. They add up to
# zero, as they must, since raising all the logits together changes nothing.
#
# </details>
#
# **Question 2.** A linear layer's weights have the rows (1, 0), (−1, 1) and (2, 3), and its biases
# are 0, 1 and −2. What does it make of the input (1, 2)? For a batch of 64 inputs, what are the
# three shapes in `inputs @ weight.T`?
#
# <details><summary>Answer</summary>
#
# The weighted sums are 1, 1 and 8, and with the biases the outputs are 1, 2 and 6. The shapes are
# (64, 2) and (2, 3), which give (64, 3).
#
# </details>
#
# **Question 3.** The target is (0.5, 0.5), and a model says (0.8, 0.2). Find the entropy, the
# cross-entropy and the KL divergence. Is the divergence the same if the two swap places?
#
# <details><summary>Answer</summary>
#
# The entropy is $\log 2 = 0.69$. The cross-entropy is the mean of $-\log 0.8$ and $-\log 0.2$,
# which is 0.92, so the divergence is 0.22. Swapped, it is $0.8 \log 1.6 + 0.2 \log 0.4$, or 0.19.
#
# </details>
#
# ## What to read next
#
# We now have data, a loss and a way to descend it. [Chapter 7](07_birds_and_planes.ipynb) puts them
# together on real photographs. For what entropy has to do with codes and messages, see Christopher
# Olah's [Visual Information Theory](https://colah.github.io/posts/2015-09-Visual-Information/).
