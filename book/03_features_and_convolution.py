# %% [markdown]
# # 3. Features and convolution
#
# Move a photograph a few pixels to the left, or take it again on a darker day, and almost every
# number in it changes. Yet it shows the same things. If we want to count the coins on a table, or
# tell brick from grass, what should we measure that will not change so easily?
#
# Such a measurement is called a **feature**. In this chapter you will make four kinds by hand, for
# edges, outlines, texture and colour. Most of them rest on one small operation, convolution, which
# is also the heart of every network in the later chapters. You will write it yourself, and check it
# against the version that those networks use. The chapter runs in under half a minute.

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
import matplotlib.pyplot as plt
import numpy as np
import skimage.data

from course import above, below, check, claim, slider
from course.diagrams import draw_kernel_at, draw_padding, draw_tables
from vislib.plots import show_images, show_numbers

camera = skimage.data.camera() / 255  # floats from 0 to 1

# %% [markdown]
# ## An edge is a difference
#
# Where one object ends and another begins, the brightness usually jumps. Such a jump is an
# **edge**. To find one, subtract the pixel on the left from the pixel on the right: in a smooth
# region they cancel, and at an edge they do not. Here is the brightness along one row of a
# photograph, and that difference below it. `row[2:]` drops the first two values and `row[:-2]` the
# last two, so subtracting them gives `row[2] - row[0]`, `row[3] - row[1]` and so on.

# %% alt="A photograph with one row marked, the brightness along that row, and the difference between neighbours, which spikes where the row enters the man's coat and crosses his white collar."
row = camera[200]
difference = row[2:] - row[:-2]  # each pixel's right neighbour minus its left one

figure, axes = plt.subplot_mosaic([["photo", "row"], ["photo", "difference"]], figsize=(6.5, 3))
axes["photo"].imshow(camera, cmap="gray")
axes["photo"].axhline(200, color="orange")
axes["photo"].set(xlabel="column", ylabel="row")
axes["row"].plot(row)
axes["row"].set(ylabel="brightness")
axes["difference"].plot(range(1, 511), difference)
axes["difference"].set(xlabel="column", ylabel="right minus left")
plt.show()

# %% [markdown]
# The difference stays near zero along the dark coat, from column 40 to 170. It dips where the row
# enters the coat, and spikes up and then down at the two sides of the white collar. It is negative
# where the picture gets darker and positive where it gets brighter. If we added the same amount to
# every pixel, the differences would not change at all, and dimming the light would make the spikes
# smaller but leave them in the same places. That is our first feature that ignores something we do
# not care about.
#
# ## Convolution by hand
#
# "Right minus left" is a weighted sum of three neighbouring pixels, with the weights $-1$, $0$ and
# $1$. Other weights would measure other things, so let us write the general recipe once. Take a
# small table of weights, called a **kernel** or **filter**. Lay it over the top left corner of the
# picture, multiply each weight by the pixel beneath it, and add up the products. That gives one
# number of the output. Then slide the kernel along by one pixel and repeat, until it has been
# everywhere that it fits. This is **convolution**.


# %%
def convolve(image, kernel):
    size = len(kernel)  # the kernel is square
    output = np.zeros((image.shape[0] - size + 1, image.shape[1] - size + 1))
    for row in range(output.shape[0]):
        for column in range(output.shape[1]):
            window = image[row : row + size, column : column + size]
            output[row, column] = (window * kernel).sum()  # position by position, then add
    return output


# %% [markdown]
# In symbols, with $x$ for the picture and $w$ for the kernel, the output in row $r$ and column $c$
# is
#
# $$
# y_{r,c} = \sum_i \sum_j w_{i,j} \, x_{r+i,\,c+j}.
# $$
#
# The sign $\sum_i$ means "add up what follows, for every $i$". The small letters below the line are
# indices, so $w_{i,j}$ is `kernel[i, j]`. Here $i$ runs over the kernel's rows and $j$ over its
# columns, both from 0, so the formula says just what `(window * kernel).sum()` does. [Appendix
# G](g_notation.md) lists the symbols that the book uses most.
#
# We will try it first on a picture small enough to check by hand: a bright block on a dark ground.
# The kernel is "right minus left", repeated on three rows.

# %% alt="A six by six picture with a bright block in its lower right, a three by three kernel with columns of minus one, zero and one, and the four by four output, which is large along the block's left edge."
tiny = np.zeros((6, 6))
tiny[2:, 3:] = 9
right_minus_left = np.array([[-1.0, 0, 1], [-1, 0, 1], [-1, 0, 1]])

output = convolve(tiny, right_minus_left)
draw_tables({"picture": tiny, "kernel": right_minus_left}, {"output": output})
plt.show()

# %% [markdown]
# Check the 27 at the bottom of the output's second column. There the kernel covers the last three
# rows, and the second to fourth columns. Each of those rows reads 0, 0, 9 and contributes
# $(-1)(0) + (0)(0) + (1)(9) = 9$, and three of them make 27. In the bottom right corner every pixel
# under the kernel is 9, so left and right cancel. The block's top edge gets no response of its own,
# because this kernel never compares above with below.
#
# The output is itself a picture, called a **feature map**. It is large wherever the input looks
# like the kernel, which here means dark on the left and bright on the right. Change the nine
# numbers and the same function does a different job. Equal weights average the neighbours, which
# blurs. To sharpen, take the pixel itself plus its difference from each of four neighbours, which
# makes 5 in the centre and −1 on each side.

# %% alt="Part of the photograph as it is, blurred and sharpened."
blur = np.ones((5, 5)) / 25
sharpen = np.array([[0.0, -1, 0], [-1, 5, -1], [0, -1, 0]])

part = camera[90:260, 170:370]
retouched = [part, convolve(part, blur), convolve(part, sharpen).clip(0, 1)]
show_images(retouched, ["original", "blurred", "sharpened"])
plt.show()

# %% [markdown]
# The two **Sobel** kernels are the standard edge finders. One is our "right minus left" with the
# middle row counted twice, and the other is the same on its side (`.T` swaps rows with columns).

# %% alt="Two edge maps in red and blue. One picks out upright edges and the other level ones."
sobel = np.array([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]])
across, down = convolve(part, sobel), convolve(part, sobel.T)
show_images([across, down], ["right minus left", "below minus above"], signed=True)
plt.show()

# %% [markdown]
# In the edge maps, red is positive, blue is negative and white is zero. The first finds upright
# edges and the second level ones. Notice how much was done with how little: the same nine weights
# serve at every position, so an edge is found wherever it happens to be.
#
# ## Padding and stride
#
# Our 6 × 6 picture gave a 4 × 4 output, because the kernel's centre cannot reach the outermost
# pixels. If we applied many kernels one after another, the picture would dwindle to nothing.
# **Padding** prevents this by first adding a border of zeros. Sometimes, on the other hand, we want
# a smaller output, since it is less work for whatever comes next. The **stride** is how far the
# kernel moves at each step: a stride of 2 visits every second row and column.

# %% alt="Above, the picture inside a border of zeros. Below, its six by six output with every second cell of every second row outlined, and the three by three output that those cells make with a stride of two."
padded = np.pad(tiny, 1)
same_size = convolve(padded, right_minus_left)
strided = same_size[::2, ::2]  # a real implementation never computes the positions that it skips
draw_padding(padded, same_size, strided)
plt.show()

# %% [markdown]
# The frame in the top table holds our picture, and the zeros outside it are the padding. With a
# padding of 1, the output is 6 × 6 again. There is a price: the negative numbers down the right
# side report an edge between the bright block and the zeros that we made up. A stride of 2 keeps
# only the nine framed outputs. (Each table is shaded on a scale of its own, so compare their
# numbers and not their colours.)
#
# In general, a side of $n$ pixels with padding $p$ is $n + 2p$ long. A kernel of size $k$ can move
# $n + 2p - k$ pixels from its first position, which it does in steps of the stride $s$. Counting
# that first position too, the output's side is
#
# $$
# \left\lfloor \frac{n + 2p - k}{s} \right\rfloor + 1,
# $$
#
# where the brackets mean "round down". For our last picture that is
# $\lfloor 5 / 2 \rfloor + 1 = 3$.
#
# Now walk the kernel across the picture yourself. Move the *step* slider, and watch the output fill
# in, one weighted sum at a time. Then change the padding and the stride, and check the output's
# size against the formula. (`divmod` divides and also gives the remainder, which turns a step's
# number into a row and a column. `np.nan` marks the outputs that are still to come. `lambda` writes
# a small function without naming it: this one tells the slider how many steps there are.)


# %%
def output_of(padding, stride):
    return convolve(np.pad(tiny, padding), right_minus_left)[::stride, ::stride]


def walk(padding, stride, step):
    output = output_of(padding, stride)
    row, column = divmod(step - 1, len(output))
    output.flat[step:] = np.nan
    window = (row * stride, column * stride)
    draw_kernel_at(np.pad(tiny, padding), padding, right_minus_left, window, output)
    size = f"The output is {len(output)} × {len(output)}."
    return f"The weighted sum in this window is {int(output[row, column])}. {size}"


slider(
    walk,
    padding=[0, 1],
    stride=[1, 2, 3],
    step=lambda padding, stride: range(1, output_of(padding, stride).size + 1),
    start={"step": 6},
    alt="The picture with the kernel's window outlined, the kernel, and the output so far.",
)

# %% [markdown]
# With no padding and a stride of 2, notice that the window never reaches the last row or column of
# the picture. That is the rounding down at work: a step that would not fit is not taken.
#
# ## Pooling
#
# Often we care that an edge is present, but not exactly where. **Pooling** cuts a feature map into
# blocks, usually 2 × 2, and keeps one number for each. **Max pooling** keeps the largest, which
# answers "was the feature anywhere in this block?". **Mean pooling** keeps the average, which
# answers "how much of it was there?". Neither has any weights.


# %% alt="A four by four table, and the two by two tables of the largest and of the mean value in each block."
def pool(image, summarise):
    output = np.zeros((image.shape[0] // 2, image.shape[1] // 2))
    for row in range(output.shape[0]):
        for column in range(output.shape[1]):
            block = image[2 * row : 2 * row + 2, 2 * column : 2 * column + 2]
            output[row, column] = summarise(block)
    return output


found = np.array([[0, 8, 0, 0], [0, 0, 0, 0], [1, 3, 5, 5], [2, 2, 5, 5]])
show_numbers([found, pool(found, np.max), pool(found, np.mean)], ["map", "max", "mean"], (0, 8))
plt.show()

# %% [markdown]
# The lone 8 survives max pooling at full strength, and it would give the same result from any of
# the four places in its block. So pooling halves a map's height and width, and makes it a little
# less sensitive to position.
#
# ## When the picture moves
#
# We began by asking for a measurement that does not change when the picture moves. Is a feature map
# one? Let us put a photo of a coin on a black ground, and slide it along. `np.roll` moves every
# column to the right, and brings those that fall off back in at the left.


# %% tags=["varies"] alt="A coin at the left of a black ground and the same coin moved to the right, each above its edge map. The second edge map is the first, moved just as far."
def move(image, pixels):
    return np.roll(image, pixels, axis=1)


scene = np.pad(skimage.data.coins()[10:80, 300:370] / 255, [(4, 4), (4, 64)])
scene_map, moved_map = convolve(scene, sobel), convolve(move(scene, 50), sobel)

show_images([scene, move(scene, 50)], ["picture", "moved 50 pixels"])
show_images([scene_map, moved_map], ["its feature map", "its feature map"], signed=True)
plt.show()
mismatch = np.abs(moved_map - move(scene_map, 50)).max()
claim("the map moves with the picture", below(mismatch, 1e-9))
claim("its largest value stays the same", below(abs(moved_map.max() - scene_map.max()), 1e-9))

# %% [markdown]
# The map does change, but in the simplest way: it moves with the picture. So it makes no difference
# whether we move first and convolve afterwards, or the other way round:
#
# $$
# \text{convolve}(\text{move}(x)) = \text{move}(\text{convolve}(x)).
# $$
#
# This property is called **equivariance**, and convolution has it because the same weights serve at
# every position. A result that does not change at all, such as the map's largest value, has
# **invariance**. A classifier needs both, in that order. Its early steps must keep track of where
# things are, so that later ones can tell two eyes above a nose from a jumble of parts. Its final
# answer should be *cat* wherever the cat sits.
#
# Equivariance has limits. It fails at the border, where things slide out of view. And once we pool,
# or use a stride of 2, it holds only for moves of an even number of pixels, and the smaller map
# then moves half as far. An odd move puts different pixels together in each block.

# %% tags=["varies"]
pooled = pool(scene_map, np.max)
after_two = pool(move(scene_map, 2), np.max)
after_one = pool(move(scene_map, 1), np.max)

claim("two pixels move the pooled map by one", below(abs(after_two - move(pooled, 1)).max(), 1e-9))
nearest = min(np.abs(after_one - move(pooled, pixels)).max() for pixels in [0, 1])
claim("one pixel gives a map that matches neither position", above(nearest, 0.5))

# %% [markdown]
# So a network that pools can change its answer when a picture moves by a single pixel. Chapter 8
# measures how much a move costs.
#
# ## The same thing in PyTorch
#
# Python loops are far too slow for real work. From the next chapter on we will use PyTorch, a
# library for building and training networks, which has these operations ready made. Its arrays are
# called tensors. The operations live in `functional`, and expect a **batch**: a stack of pictures,
# each with several channels. So we use `reshape`, which keeps the numbers but changes the shape, to
# give our single grey picture two extra axes of length 1. Afterwards, `[0, 0]` takes the first
# picture's first channel back out.

# %%
import torch
from torch.nn import functional


def as_batch(array):
    return torch.tensor(array).reshape(1, 1, *array.shape)  # (pictures, channels, height, width)


picture, kernel = as_batch(part), as_batch(sobel)
theirs = functional.conv2d(picture, kernel, padding=1, stride=2)

assert np.allclose(convolve(part, sobel), functional.conv2d(picture, kernel)[0, 0])
assert np.allclose(convolve(np.pad(part, 1), sobel)[::2, ::2], theirs[0, 0])
assert np.allclose(pool(part, np.max), functional.max_pool2d(picture, 2)[0, 0])
assert np.allclose(pool(part, np.mean), functional.avg_pool2d(picture, 2)[0, 0])
print("PyTorch agrees. With padding 1 and stride 2,", part.shape, "became", tuple(theirs.shape[2:]))

# %% [markdown]
# `np.allclose` asks whether two arrays are equal apart from tiny rounding errors. They are, so you
# now know exactly what `conv2d` computes. For a colour picture there is one more step: the kernel
# has a table of weights for each channel, and the three results are added into one feature map.
# (Mathematicians turn the kernel upside down and back to front before they slide it, and call our
# version *cross-correlation*. Deep learning skips the turn and keeps the name.)
#
# ## From edges to outlines
#
# Before networks, vision systems were assembled from hand-made features, and the OpenCV library
# holds the classic ones. They are still the best tool when a scene is simple. Let us count some
# coins.
#
# OpenCV's **Canny** edge detector starts from the two Sobel maps and tidies them into thin lines.
# It keeps edges stronger than an upper limit, and those stronger than a lower limit if they join on
# to a strong one. We blur a little first, so that specks do not count. Then we thicken the lines to
# close small gaps, and trace the **contours**: lists of points that run round the outside of each
# shape.

# %% alt="Rows of old coins, their Canny edges, and the coins with an orange outline traced round each."
import cv2

coins = skimage.data.coins()
edges = cv2.Canny(cv2.GaussianBlur(coins, (5, 5), 0), 50, 150)
thick_edges = cv2.dilate(edges, np.ones((3, 3), np.uint8))
contours, _ = cv2.findContours(thick_edges, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
outlines = [contour for contour in contours if cv2.contourArea(contour) > 500]  # in pixels

drawing = cv2.cvtColor(coins, cv2.COLOR_GRAY2RGB)
cv2.drawContours(drawing, outlines, -1, (255, 160, 0), 2)  # -1 means all of them
show_images([coins, edges, drawing], ["coins", "Canny edges", "contours"])
plt.show()
print(len(outlines), "coins")

# %% [markdown]
# There are four rows of six, so the count is right. From a contour we could go on to measure each
# coin's area or roundness. But look at how many numbers we had to choose: a blur of 5, limits of 50
# and 150, an area of 500. They suit this photograph. Step back from the table, or let two coins
# touch, and the count will be wrong.
#
# ## Texture
#
# Some things have no outline to speak of, only a **texture**: a pattern of small edges that
# repeats. We can describe one by asking which way its edges face. At each pixel, go right by the
# value of the first Sobel map and down by the value of the second, and draw an arrow from start to
# finish. It points *across* the edge, from dark to bright, so an upright edge gives a level arrow,
# at 0°. Its length is the strength of the edge. This arrow is called the picture's *gradient* at
# that pixel. `cv2.Sobel` makes the maps, and `cv2.cartToPolar` gives each arrow's length and angle.
# A histogram of the angles, in which stronger edges count for more, sums up the whole patch.
#
# > **Predict.** Most of the lines in the brickwork below run up and down. How will its histogram
# > differ from that of grass?

# %% alt="Brick, grass and gravel above histograms of their edge directions. Brick has a tall peak at zero degrees, while grass and gravel are nearly flat."
textures = {
    "brick": skimage.data.brick(),
    "grass": skimage.data.grass(),
    "gravel": skimage.data.gravel(),
}

figure, axes = plt.subplots(2, 3, figsize=(6.5, 3.6), sharey="row")
for column, (name, texture) in enumerate(textures.items()):
    rightward = cv2.Sobel(texture, cv2.CV_32F, 1, 0)  # CV_32F: floats, which can be negative
    downward = cv2.Sobel(texture, cv2.CV_32F, 0, 1)
    strength, angle = cv2.cartToPolar(rightward, downward, angleInDegrees=True)
    angle = (angle + 90) % 180 - 90  # an edge and its reverse count as one direction
    axes[0, column].imshow(texture[:170, :256], cmap="gray")
    axes[0, column].set(title=name, xticks=[], yticks=[])
    shares = (strength / strength.sum()).ravel()
    axes[1, column].hist(angle.ravel(), bins=9, range=(-90, 90), weights=shares, rwidth=0.9)
axes[1, 0].set(ylabel="share", ylim=(0, 0.7))
axes[1, 1].set(xlabel="angle (0° is an upright edge)")
plt.show()

# %% [markdown]
# Nine numbers are enough to tell brick from the other two, and since a histogram ignores position,
# moving the camera sideways would hardly change them. Histograms like these, taken over a grid of
# small cells, are the *histogram of oriented gradients*, which was the leading way to find
# pedestrians in 2005. But grass and gravel both have edges in every direction, and this feature can
# barely separate them. We would have to invent another.
#
# ## Colour
#
# Colour seems the easiest feature of all, until a shadow falls and all three RGB values drop. It
# helps to describe the same colours in another way, called **HSV**. The **hue** is the colour's
# angle on the colour wheel, the **saturation** is how far it is from grey, and the **value** is how
# bright it is. Dimming the light changes the value and leaves the other two nearly alone. Let us
# pick out a red saucer with one rule in RGB and one in HSV, and then turn the lights down. The
# answer to each rule is a **mask**, a picture that is white where the rule holds. `&` keeps the
# pixels where two conditions both hold, since Python's `and` does not work on arrays.

# %% alt="The coffee cup in full and in dim light, with masks of its red parts. The RGB rule finds the saucer only in full light, while the HSV rule finds it in both."
coffee = skimage.data.coffee()
pictures = []
for photo in [coffee, coffee // 2]:
    red, green, blue = cv2.split(photo)
    hue, saturation, value = cv2.split(cv2.cvtColor(photo, cv2.COLOR_RGB2HSV))
    by_rgb = (red > 120) & (green < 70)
    by_hsv = (hue < 8) & (saturation > 180)  # OpenCV's hue runs from 0 to 179, starting at red
    pictures += [photo, by_rgb, by_hsv]

titles = ["full light", "RGB rule", "HSV rule", "dim light", "RGB rule", "HSV rule"]
show_images(pictures, titles, columns=3)
plt.show()

# %% [markdown]
# The RGB rule goes blind in the dim light. The HSV rule finds the same region both times, and even
# follows the saucer into its own shadow. It also takes in the cup and some of the reddish table,
# because a colour rule finds a colour and not an object.
#
# ## Pitfall: OpenCV's channels are backwards
#
# For historical reasons, OpenCV reads and writes files with the channels in the order blue, green,
# red, known as **BGR**. Pillow, Matplotlib and our models all use RGB. An array carries no note of
# which order it is in, so nothing warns you when they are mixed.

# %% alt="The coffee cup as OpenCV reads it, with a blue cup on a blue table, and after conversion, in its true red."
import tempfile
from pathlib import Path

from PIL import Image

path = Path(tempfile.mkdtemp()) / "coffee.png"
Image.fromarray(coffee).save(path)

from_opencv = cv2.imread(str(path))
converted = cv2.cvtColor(from_opencv, cv2.COLOR_BGR2RGB)
assert np.array_equal(converted, coffee)
show_images([from_opencv, converted], ["straight from cv2.imread", "converted to RGB"])
plt.show()

# %% [markdown]
# On a screen the mistake is obvious. Inside a program, a model simply becomes less accurate, and
# you may never learn why. Convert as soon as you have read the file, or read it with
# `np.array(load_image(path))`, which is always RGB.
#
# ## Recap
#
# Convolution slides a kernel over a picture and makes a map of where the picture resembles it. When
# the picture moves, the map moves with it. Padding keeps the map's size, while stride and pooling
# reduce it. Edges, contours, texture and colour each ignore some change that does not matter, but
# each needed us to choose the measurement and tune its numbers. Nobody has managed to do that for
# "cat". The way forward is to keep the convolutions and let the computer choose the numbers in the
# kernels.
#
# ## Exercises
#
# ### Exercise 1: the size of the output
#
# Return the side of a convolution's output, as a whole number, from the side of its input, the
# kernel's size, the padding and the stride. You will need this whenever you design a network.


# %% tags=["exercise"]
def output_size(side, kernel_size, padding, stride):
    raise NotImplementedError


check(output_size)

# %% [markdown]
# <details><summary>Hint</summary>
#
# The padding is added at both ends. `//` divides and rounds down.
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def output_size(side, kernel_size, padding, stride):
#     return (side + 2 * padding - kernel_size) // stride + 1
# ```
#
# Two cases are worth remembering. A 3 × 3 kernel with padding 1 keeps the size, and with stride 2
# as well it halves it.
#
# </details>
#
# ### Exercise 2: design a kernel
#
# Return a 3 × 3 kernel that moves a picture one pixel to the *right* when we call
# `convolve(np.pad(picture, 1), kernel)`.


# %% tags=["exercise"]
def shift_kernel():
    raise NotImplementedError


check(shift_kernel)

# %% [markdown]
# <details><summary>Hint</summary>
#
# A kernel with a 1 at its centre and zeros elsewhere copies the picture. If the picture is to move
# right, from which neighbour must each output pixel take its value?
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def shift_kernel():
#     return np.array([[0, 0, 0], [1, 0, 0], [0, 0, 0]])
# ```
#
# Each output pixel copies its *left* neighbour. A kernel says where values come from, not where
# they go.
#
# </details>
#
# ### Exercise 3: convolution in colour
#
# Convolve a picture of shape (3, height, width), with its channels first as PyTorch has them, with
# a kernel of shape (3, 3, 3), which is channels, rows and columns. Use no padding. The picture may
# be bytes, so return floats. The result is one feature map, of shape (height − 2, width − 2). You
# may call `convolve`.


# %% tags=["exercise"]
def convolve_colour(image, kernel):
    raise NotImplementedError


check(convolve_colour)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `image[0]` is the red channel and `kernel[0]` holds its weights. What happens to the three
# results?
#
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def convolve_colour(image, kernel):
#     return sum(convolve(image[channel], kernel[channel]) for channel in range(3))
# ```
#
# Because the channels are added, one kernel can respond to a mixture such as "red on the left and
# green on the right". Inside a network the channels are earlier feature maps, and the same sum
# combines simple features into richer ones.
#
# </details>
#
# ### Pencil questions
#
# **Question 1.** Slide the kernel −1, 0, 1 along the row 2, 2, 2, 8, 8, 8, with no padding. What is
# the output? Which kernels give the same output when 10 is added to every pixel?
#
# <details><summary>Answer</summary>
#
# The output is 0, 6, 6, 0. Adding 10 to every pixel adds 10 times the sum of the weights to every
# output. So a kernel ignores the change exactly when its weights add up to zero, as these do.
#
# </details>
#
# **Question 2.** A picture of 64 × 64 goes through a 5 × 5 kernel with padding 1 and stride 2, and
# then a 2 × 2 pool. What size is it after each?
#
# <details><summary>Answer</summary>
#
# The convolution gives a side of $\lfloor 61 / 2 \rfloor + 1 = 31$. The pool makes that 15, and
# leaves out the last row and column.
#
# </details>
#
# **Question 3.** Convolution is equivariant to moving a picture. Is it equivariant to mirroring
# one? Try the row and the kernel of question 1.
#
# <details><summary>Answer</summary>
#
# No. The mirrored row gives 0, −6, −6, 0, while the mirror image of the first output is 0, 6, 6, 0.
# It holds only for a kernel that is its own mirror image, such as a blur. A network has to *learn*
# that a cat may face either way.
#
# </details>
#
# ## What to read next
#
# To let the computer choose a kernel's numbers, we need a way to improve numbers automatically.
# That is the subject of [chapter 4](04_tensors_and_gradients.ipynb). Vincent Dumoulin and Francesco
# Visin's [guide to convolution arithmetic](https://arxiv.org/abs/1603.07285) draws every
# combination of padding and stride.
