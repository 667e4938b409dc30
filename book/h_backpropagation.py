# %% [markdown]
# # H. Backpropagation
#
# One call to `loss.backward()` finds the slope for each of a million weights, and is done in about
# the time that it takes to run the model twice. Nudging each weight in turn would take two million
# runs. How can so much be known so cheaply?
#
# On this page you will find out by building it. First you will write an autograd for single
# numbers, in about thirty lines. Then you will work out the backward passes of a linear layer, a
# ReLU and cross-entropy, and train a network with them and nothing else. It assumes chapters 3 to
# 7, and no calculus. It needs no data set, and runs in seconds.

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
from torch.nn import functional

from course import above, below, claim
from course.diagrams import draw_graph

torch.set_default_dtype(torch.float64)  # sixteen digits, so that rounding cannot hide a mistake

# %% [markdown]
# ## The slopes of small steps
#
# However large a model is, its forward pass is a long list of very small steps. Each step has a
# **local slope** for each of its inputs: how fast the step's result changes when that input changes
# and the others stay still. We need to know only five kinds of step. To find each slope, raise the
# input $a$ by a tiny $h$, and see how many $h$'s the result gains.
#
# | Step | Result, once $a$ is raised by $h$ | Local slope for $a$ |
# |---|---|---|
# | $a + b$ | $(a + b) + h$ | $1$ |
# | $ab$ | $ab + bh$ | $b$ |
# | $\text{ReLU}(a)$ | $a + h$ if $a$ is positive, and still 0 if it is negative | $1$ or $0$ |
# | $e^a$ | $e^a e^h \approx e^a + e^a h$ | $e^a$ |
# | $\log a$ | $\log a + \log(1 + h/a) \approx \log a + h/a$ | $1/a$ |
#
# The last two rows use one fact, that $e^h \approx 1 + h$ when $h$ is tiny. Try it on a calculator:
# $e^{0.001}$ is 1.0010005. No other base has this property, and it is the reason why $e$ is
# everywhere. Taking the logarithm of both sides gives $\log(1 + h) \approx h$. The last row first
# writes $a + h$ as $a(1 + h/a)$, and the logarithm turns that product into a sum.
#
# At exactly zero a ReLU has a corner, and so no slope. PyTorch uses 0 there, and so shall we.
#
# ## A graph, and a fork
#
# Draw a box for each value in a calculation, with an arrow from it to every value that is made from
# it, and you have a **computational graph**. Chapter 4's was a single chain, along which the local
# slopes multiply. But most values are used more than once. In the graph below, $x$ is multiplied by
# a weight, and is then also added to the product. The loss is the square of the sum.
#
# > **Predict.** If $x$ rises by 0.01, by how much does $y$ rise? Remember that there are two ways
# > to get there.

# %% alt="A graph in which w is 4 and x is 3. Their product a is 12, y is a plus x, or 15, and the loss is y squared, or 225. The loss's slope is 30 for y and for a, 90 for w, and 150 for x, from which two arrows leave."
draw_graph(
    {  # for each box: where to draw it, its value, and the loss's slope for it
        "x": ((0, 1.3), 3, 150),
        "w": ((0, 0), 4, 90),
        "a = wx": ((1.1, 0), 12, 30),
        "y = a + x": ((2.1, 1.3), 15, 30),
        "L = y²": ((3.1, 1.3), 225, 1),
    },
    [
        ("w", "a = wx", 3),
        ("x", "a = wx", 4),
        ("a = wx", "y = a + x", 1),
        ("x", "y = a + x", 1),
        ("y = a + x", "L = y²", 30),
    ],
)
plt.show()

# %% [markdown]
# It rises by 0.04 by way of $a$, and by 0.01 directly, which makes 0.05. Both things happen at
# once, so their effects add. That completes the chain rule: *multiply along a path, and add where
# paths meet*. Here,
#
# $$
# \frac{\partial L}{\partial x}
# = \frac{\partial L}{\partial a} \times \frac{\partial a}{\partial x}
# + \frac{\partial L}{\partial y} \times 1
# = 30 \times 4 + 30 \times 1 = 150.
# $$
#
# Notice how little we needed to know. To find a box's slope, take each arrow that leaves it,
# multiply the arrow's local slope by the slope of the box that it points to, and add up. So start
# at the loss, whose slope for itself is 1, and work backwards. Whenever you reach a box, the boxes
# that it points to are already done. A deep network has an astronomical number of paths, yet this
# visits each arrow just once.
#
# Why not work forwards? We could follow a nudge from $w$ to the loss, as in chapter 4, but that
# gives the slope for $w$ alone, and every other weight would need a journey of its own. There are a
# million weights and only one loss, so we start at the end where there is one.
#
# ## An autograd of our own
#
# To automate this, each number must remember where it came from. A `Number` holds its value, and a
# list of the numbers that it was made from, each paired with its local slope. It also writes itself
# on a *tape*, a list of all the numbers in the order in which they were made.

# %%
tape = []


class Number:
    def __init__(self, value, sources=()):
        self.value = value
        self.sources = sources  # the arrows that come in: pairs of a Number and a local slope
        self.slope = 0.0  # the loss's slope for this number, which PyTorch calls .grad
        tape.append(self)


# %% [markdown]
# Each kind of step becomes a function, which computes the result and copies its row of our table.


# %%
def add(a, b):
    return Number(a.value + b.value, [(a, 1), (b, 1)])


def multiply(a, b):
    return Number(a.value * b.value, [(a, b.value), (b, a.value)])


def relu(a):
    return Number(max(a.value, 0), [(a, 1 if a.value > 0 else 0)])


def exp(a):
    return Number(math.exp(a.value), [(a, math.exp(a.value))])


def log(a):
    return Number(math.log(a.value), [(a, 1 / a.value)])


# %% [markdown]
# A number is always made after its sources. So if we read the tape backwards, every number has
# received all of its slope before it has to pass any on. Here is the whole of backpropagation, and
# the graph above as a test.


# %% tags=["varies"]
def backward(loss):
    loss.slope = 1.0
    for number in reversed(tape):
        for source, local_slope in number.sources:
            source.slope += number.slope * local_slope  # multiply along a path, add where they meet
    tape.clear()


x, w = Number(3.0), Number(4.0)
y = add(multiply(w, x), x)
backward(multiply(y, y))

print(f"y: {y.slope:g}, w: {w.slope:g}, x: {x.slope:g}")
claim("these are the slopes in the diagram", (y.slope, w.slope, x.slope) == (30, 90, 150))

# %% [markdown]
# We never taught it the slope of a square. `multiply(y, y)` has two arrows from $y$, each with the
# local slope $y$, and they add up to $2y$.
#
# Three of PyTorch's habits now make sense. Gradients add up until you clear them, since that `+=`
# is how forks are handled. A second `backward` on the same loss is [an
# error](b_errors.ipynb#trying-to-backward-through-the-graph-a-second-time), because the record is
# thrown away after use. And `torch.no_grad()` saves memory, because nothing is written on the tape.
#
# For a harder test, here is a tiny classifier that uses all five steps. Its input is 1.5, it has
# one hidden unit, and the first of its two classes is the true one. The loss is chapter 6's,
# $-\log(e^{z_1} / (e^{z_1} + e^{z_2}))$, which is the same as $\log(e^{z_1} + e^{z_2}) - z_1$.

# %% tags=["varies"]
start = [0.8, -0.2, 0.5, 1.3]
weight, bias, to_first, to_second = numbers = [Number(value) for value in start]
unit = relu(add(multiply(weight, Number(1.5)), bias))
first, second = multiply(to_first, unit), multiply(to_second, unit)  # the two logits
backward(add(log(add(exp(first), exp(second))), multiply(Number(-1), first)))
our_slopes = torch.tensor([number.slope for number in numbers])

tensors = torch.tensor(start, requires_grad=True)
pair = tensors[2:] * (tensors[0] * 1.5 + tensors[1]).relu()
functional.cross_entropy(pair, torch.tensor(0)).backward()

print("ours:     ", our_slopes)
print("PyTorch's:", tensors.grad)
claim("our autograd agrees with PyTorch's", torch.allclose(our_slopes, tensors.grad))

# %% [markdown]
# Nothing is missing but speed. An MLP of the size of chapter 7's would put three million numbers on
# the tape for each picture. PyTorch is quick because each of its steps is a whole layer, working on
# a whole batch. So we need the backward pass of each layer, as a formula. They all have the same
# job: *given the gradient for the layer's output, find the gradients for its input and its
# weights*. A gradient always has the same shape as the thing that it is the gradient for.
#
# ## The linear layer
#
# For picture $n$, output $j$ of a linear layer is a weighted sum of the inputs, which we number
# with $i$:
#
# $$
# Y_{n,j} = \sum_i X_{n,i} \, W_{j,i} + b_j.
# $$
#
# Suppose that the later layers have handed us $G$, a table with the loss's slope for each entry of
# $Y$. We ask of each number where it was used. The weight $W_{j,i}$ was used once for each picture,
# to make output $j$, and it was multiplied by $X_{n,i}$, so that is its local slope. The bias $b_j$
# was used in the same places, with a local slope of 1. The input $X_{n,i}$ was used once for each
# output, with a local slope of $W_{j,i}$. Multiply along each path, and add:
#
# $$
# \frac{\partial L}{\partial W_{j,i}} = \sum_n G_{n,j} \, X_{n,i}, \qquad
# \frac{\partial L}{\partial b_j} = \sum_n G_{n,j}, \qquad
# \frac{\partial L}{\partial X_{n,i}} = \sum_j G_{n,j} \, W_{j,i}.
# $$
#
# The last sum runs along a row of $G$ and down a column of $W$, so it is the matrix product $GW$.
# The first runs down a column of both $G$ and $X$, so we transpose $G$, and it is $G^\top X$. To
# test them, we make up a $G$. Given such a table, PyTorch's `.backward` starts from it instead of
# from a loss. We give every axis a different length, so that a missing transpose cannot go
# unnoticed.


# %% tags=["varies"]
def linear_backward(gradient, inputs, weights):
    """The gradients for the inputs, the weights and the biases."""
    return gradient @ weights, gradient.T @ inputs, gradient.sum(dim=0)


torch.manual_seed(0)
inputs = torch.randn(5, 3, requires_grad=True)  # five pictures of three numbers
weights = torch.randn(4, 3, requires_grad=True)  # four outputs
biases = torch.randn(4, requires_grad=True)
handed_back = torch.randn(5, 4)
functional.linear(inputs, weights, biases).backward(handed_back)

for_inputs, for_weights, for_biases = linear_backward(handed_back, inputs, weights)
claim("the inputs' gradient is PyTorch's", torch.allclose(for_inputs, inputs.grad))
claim("so is the weights'", torch.allclose(for_weights, weights.grad))
claim("and so is the biases'", torch.allclose(for_biases, biases.grad))

# %% [markdown]
# The forward pass took one matrix product, and the backward pass takes two of the same size. That
# is why it costs about twice as much. It also needs `inputs` again, so every layer's input has to
# be kept until then, and chapter 11 finds that these take most of the memory in training. Finally,
# the gradient goes back through the very weights that the signal came forward through. If they
# shrink the one, they shrink the other.
#
# ## ReLU
#
# A ReLU treats each number on its own, so there are no forks and nothing to add up. Its local slope
# is 1 where its input was positive, and 0 elsewhere. On the way back it is a gate, which lets the
# gradient through just where it let the signal through.


# %% tags=["varies"]
def relu_backward(gradient, inputs):
    return gradient * (inputs > 0)


signal = torch.tensor([-2.0, 0.0, 0.5, 3.0], requires_grad=True)
arriving = torch.tensor([10.0, 20.0, 30.0, -40.0])
signal.relu().backward(arriving)

print(relu_backward(arriving, signal))
claim("PyTorch agrees", torch.equal(relu_backward(arriving, signal), signal.grad))

# %% [markdown]
# A unit whose input is negative for every picture passes no gradient to its weights, so they stop
# learning. Such a unit is called *dead*, and one wild step can kill many. A max pool is a gate too:
# it hands each block's gradient to the value that won, and zero to the others.
#
# ## Softmax with likelihood
#
# The backward pass begins at the loss. Take one picture, with logits $z_i$ and the true class $c$,
# and call the softmax's total $S$. A logarithm turns division into subtraction, so
#
# $$
# L = -\log \frac{e^{z_c}}{S} = \log S - z_c, \qquad S = \sum_i e^{z_i}.
# $$
#
# Every logit reaches the loss by way of $S$, in three steps from our table: an exponential, a sum
# and a logarithm. Their local slopes are $e^{z_i}$, 1 and $1/S$. The product is $e^{z_i} / S$,
# which is just the probability $p_i$. The true class's logit has a second path, straight to the
# loss, with a slope of $-1$. So with $t$ for the one-hot label,
#
# $$
# \frac{\partial L}{\partial z_i} = p_i - t_i.
# $$
#
# That is the rule which chapter 6 observed. A batch's loss is the mean of its pictures' losses, so
# we also divide by the number of pictures.


# %% tags=["varies"]
def cross_entropy_backward(logits, labels):
    one_hot = functional.one_hot(labels, logits.shape[1])
    return (logits.softmax(dim=1) - one_hot) / len(labels)


scores = torch.randn(5, 4, requires_grad=True)
truth = torch.tensor([2, 0, 3, 3, 1])
functional.cross_entropy(scores, truth).backward()
claim("PyTorch agrees", torch.allclose(cross_entropy_backward(scores, truth), scores.grad))

# %% [markdown]
# Done as two layers, this would divide by a probability and then multiply by it again, which goes
# wrong when the probability has rounded to zero. That is one more reason to give the loss raw
# logits.
#
# ## A whole network
#
# Now we can join the three. The network is an MLP: a linear layer, a ReLU and another linear layer.
# Its forward pass keeps the values in between, and its backward pass goes through the same layers
# in the opposite order, each handing its gradient to the one before.


# %%
def forward(parameters, points):
    weights_1, biases_1, weights_2, biases_2 = parameters
    sums = points @ weights_1.T + biases_1
    hidden = sums.relu()
    return sums, hidden, hidden @ weights_2.T + biases_2


def gradients(parameters, points, labels, through_relu=relu_backward):
    weights_1, _, weights_2, _ = parameters
    sums, hidden, logits = forward(parameters, points)

    for_logits = cross_entropy_backward(logits, labels)
    for_hidden, for_weights_2, for_biases_2 = linear_backward(for_logits, hidden, weights_2)
    for_sums = through_relu(for_hidden, sums)
    _, for_weights_1, for_biases_1 = linear_backward(for_sums, points, weights_1)
    return [for_weights_1, for_biases_1, for_weights_2, for_biases_2]


# %% [markdown]
# (We will use `through_relu` later, to plant a bug.) For a task that we can draw, take 300 points
# on a plane, in three arms of a spiral. No straight lines can separate them. Before we train, we
# compare all four gradients with autograd's.


# %% tags=["varies"]
def new_parameters():
    torch.manual_seed(0)
    return [torch.randn(32, 2), torch.randn(32), 0.1 * torch.randn(3, 32), torch.zeros(3)]


def loss_of(parameters):
    return functional.cross_entropy(forward(parameters, points)[-1], labels)


torch.manual_seed(1)
labels, distance = torch.arange(300) % 3, torch.linspace(0.2, 2, 300)
angle = 2 * math.pi * labels / 3 + 2 * distance + 0.2 * torch.randn(300)
points = torch.stack([distance * angle.cos(), distance * angle.sin()], dim=1)

recorded = [parameter.requires_grad_() for parameter in new_parameters()]
loss_of(recorded).backward()
pairs = zip(gradients(new_parameters(), points, labels), recorded, strict=True)
claim("all four agree", all(torch.allclose(ours, theirs.grad) for ours, theirs in pairs))

# %% [markdown]
# From here on, PyTorch only does arithmetic for us. There is no autograd, no module and no
# optimiser.


# %% tags=["varies"] alt="On the left, the loss falls from nearly 1 to about 0.1 in 500 steps. On the right, three spiral arms of points lie in three curved regions, one for each of the network's answers."
def train(through_relu=relu_backward):
    parameters, losses = new_parameters(), []
    for _ in range(500):
        slopes = gradients(parameters, points, labels, through_relu)
        parameters = [old - 0.2 * slope for old, slope in zip(parameters, slopes, strict=True)]
        losses.append(loss_of(parameters).item())
    return parameters, losses


trained, losses = train()
side = torch.linspace(-2.2, 2.2, 200)
answers = forward(trained, torch.cartesian_prod(side, side))[-1].argmax(dim=1).reshape(200, 200)

_, (left, right) = plt.subplots(1, 2)
left.plot(losses)
left.set(xlabel="step", ylabel="loss")
right.contourf(side, side, answers.T, [-0.5, 0.5, 1.5, 2.5], colors=["C0", "C1", "C2"], alpha=0.2)
for label, marker in enumerate("os^"):
    right.plot(*points[labels == label].T, marker, markersize=2.5)
right.set(xlabel="first input", ylabel="second input", aspect="equal")
plt.show()

# %% [markdown]
# The shading shows the network's answer at every point of the plane. It has bent its borders round
# the spiral, each of them out of short straight pieces, with a corner wherever a ReLU switches on.
#
# ## Pitfall: a wrong gradient that still learns
#
# A mistake in a backward pass seldom raises an error. Suppose that we forget the ReLU's gate, and
# let the whole gradient through.
#
# > **Predict.** The first layer's gradient is now wrong. Will the loss still fall?


# %% tags=["varies"]
def no_gate(gradient, inputs):
    return gradient


_, wrong_losses = train(through_relu=no_gate)
for name, curve in [("right", losses), ("wrong", wrong_losses)]:
    print(f"{name} gradient: the loss goes from {curve[0]:.2f} to {curve[-1]:.2f}")
claim("the right gradient brings the loss near zero", below(losses[-1], 0.2))
claim("the wrong one still halves it", below(wrong_losses[-1], wrong_losses[0] / 2))

# %% [markdown]
# It does, since the last layer's gradient is still right, and that layer makes the best of whatever
# it is given. You might spend days on the learning rate and never suspect a bug. A falling loss is
# no proof of a right gradient.
#
# The proof is a **gradient check**: compare your gradient with chapter 4's finite differences,
# which need nothing but the forward pass. That works even where there is no autograd to compare
# with. We nudge each of the first layer's weights, and measure the largest disagreement as a share
# of the largest slope.


# %% tags=["varies"]
def loss_with_nudge(row, column, nudge):
    parameters = new_parameters()
    parameters[0][row, column] += nudge
    return loss_of(parameters)


estimate = torch.zeros(32, 2)
for row in range(32):
    for column in range(2):
        rise = loss_with_nudge(row, column, 1e-6) - loss_with_nudge(row, column, -1e-6)
        estimate[row, column] = rise / 2e-6

errors = {}
for name, rule in [("right", relu_backward), ("wrong", no_gate)]:
    found = gradients(new_parameters(), points, labels, rule)[0]
    errors[name] = (found - estimate).abs().max() / estimate.abs().max()
claim("the right gradient passes the check", below(errors["right"], 1e-6))
claim("the wrong one fails it", above(errors["wrong"], 0.1))

# %% [markdown]
# There is no mistaking the two. Run such a check in `float64`, on a small network, with nothing
# random in its forward pass. In `float32` so small a nudge would be lost in rounding. And if just
# one slope in many disagrees, see whether its nudge carried a ReLU across its corner.
#
# ## Convolution
#
# The same question, *where was this number used?*, gives the backward pass of any layer. A kernel's
# weight $w_{i,j}$ was used at every position $(r, c)$ of the output, where it multiplied the pixel
# $x_{r+i,\,c+j}$. So
#
# $$
# \frac{\partial L}{\partial w_{i,j}} = \sum_r \sum_c G_{r,c} \, x_{r+i,\,c+j}.
# $$
#
# Compare that with chapter 3's formula. It is itself a convolution, with $G$ as the kernel. As for
# the pixels, each was used by every window that covered it. So each output hands its slope back to
# its own window, multiplied by the kernel, and where windows overlap the slopes add.

# %% tags=["varies"]
picture = torch.randn(1, 1, 6, 7, requires_grad=True)
kernel = torch.randn(1, 1, 3, 3, requires_grad=True)
for_map = torch.randn(1, 1, 4, 5)
functional.conv2d(picture, kernel).backward(for_map)

for_kernel = functional.conv2d(picture, for_map)
for_picture = torch.zeros(6, 7)
for row in range(4):
    for column in range(5):
        for_picture[row : row + 3, column : column + 3] += for_map[0, 0, row, column] * kernel[0, 0]

claim("the kernel's gradient is PyTorch's", torch.allclose(for_kernel, kernel.grad))
claim("so is the picture's", torch.allclose(for_picture, picture.grad[0, 0]))

# %% [markdown]
# ## Recap
#
# A forward pass is a graph of small steps, each with a local slope. Slopes multiply along a path
# and add where paths meet, and working back from the loss finds them all in one sweep. A linear
# layer's backward pass is two matrix products, a ReLU's is a gate, and cross-entropy's is the
# probabilities minus the label. A wrong gradient may still learn, so check yours against finite
# differences.
#
# ### Pencil questions
#
# **Question 1.** Draw the graph of $L = (a + b) \times a$, for $a = 2$ and $b = 5$. Find the slopes
# for $a$ and $b$ by working backwards.
#
# <details><summary>Answer</summary>
#
# The sum is 7 and the loss 14. The product hands a slope of 2 to the sum, and 7 straight to $a$.
# The sum passes its 2 on to both of its inputs. So the slope for $b$ is 2, and that for $a$ is
# $7 + 2 = 9$.
#
# </details>
#
# **Question 2.** A linear layer has the weight rows (1, 2) and (3, 4). One input, (5, 6), goes in,
# and the gradient (1, −1) comes back. Find the gradients for the weights, the biases and the input.
#
# <details><summary>Answer</summary>
#
# Each row of weights gets the input times its own output's slope, so the rows are (5, 6) and (−5,
# −6). The biases get (1, −1). The input gets the first row of weights minus the second, which is
# (−2, −2).
#
# </details>
#
# **Question 3.** Start every weight and bias of our MLP at zero. Which of them get a gradient that
# is not zero?
#
# <details><summary>Answer</summary>
#
# At most the last layer's biases. Its weights' gradient is multiplied by the hidden values, which
# are zero. The gradient for the hidden layer is multiplied by those weights, which are zero too. No
# step can change either, so the network learns only how common each class is.
#
# </details>
#
# ## What to read next
#
# If you came from chapter 7, go on to [chapter 8](08_handwritten_digits.ipynb). [Appendix
# I](i_mathematics_of_training.ipynb) asks how the weights should start, since zero will not do.
# Seppo Linnainmaa described this way of finding slopes in 1970, and David Rumelhart, Geoffrey
# Hinton and Ronald Williams showed what it could teach a network in "Learning Representations by
# Back-Propagating Errors" (1986). Atılım Güneş Baydin and colleagues survey how autograds are built
# in [Automatic Differentiation in Machine Learning](https://arxiv.org/abs/1502.05767) (2015).
