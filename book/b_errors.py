# %% [markdown]
# # B. Errors and their fixes
#
# Everyone who trains networks spends some of the day reading error messages, and nearly all of them
# come from a short list of slips. This page makes each slip on purpose, so that you can search it
# for the words on your screen. It runs in seconds, and needs no data set.
#
# Read a long message from the bottom up. The last line says what went wrong. Above it is the
# **traceback**, the chain of calls that led there: find the lowest one that is in *your* code, and
# print the `.shape`, `.dtype` and `.device` of every tensor on that line. That settles most cases.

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
# Below, `fails_with` runs the lines under it and prints their error, so that the page can carry on.
# The lines after it are the fix. The exact wording changes a little between versions of PyTorch.

# %%
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import skimage.data
import torch
from PIL import Image
from torch import nn
from torch.nn import functional

from course import fails_with
from vislib import VislibError, load_image

torch.manual_seed(0)
pictures, labels = torch.rand(8, 3, 32, 32), torch.arange(8)
convolution = nn.Conv2d(3, 16, 3)
model = nn.Sequential(nn.Flatten(), nn.Linear(3072, 10))

# %% [markdown]
# ## Shapes
#
# ### mat1 and mat2 shapes cannot be multiplied
#
# A linear layer was given the wrong number of inputs. In the message, the first shape is what
# arrived, as pictures × values, and the second is what the layer was built for, as inputs ×
# outputs. The two middle numbers must be equal. Here we forgot that a convolution without padding
# makes a 32 × 32 picture into 30 × 30. Ask the layers before it what they put out.

# %% tags=["varies"]
body = nn.Sequential(convolution, nn.Flatten())
with fails_with(RuntimeError):
    nn.Linear(16 * 32 * 32, 10)(body(pictures))

size = body(pictures).shape[1]
print("Fixed:", nn.Linear(size, 10)(body(pictures)).shape)

# %% [markdown]
# ### Expected input to have 3 channels, but got 300
#
# The number that it "got" is the picture's height, so the channels are last, where Pillow and NumPy
# keep them. Move them to the front with `permute`, never with `reshape` ([chapter
# 5](05_data_sets_and_loaders.ipynb)). If it got 1 or 4, the picture is grey or has a transparency
# channel, and `load_image` will make it RGB.

# %% tags=["varies"]
cat = torch.from_numpy(skimage.data.chelsea()) / 255
with fails_with(RuntimeError):
    convolution(cat[None])

cat = cat.permute(2, 0, 1)
print("Fixed:", convolution(cat[None]).shape)

# %% [markdown]
# ### Expected 4D input (got 3D input)
#
# A network takes a batch, even when you have only one picture. `[None]` adds the batch's axis. A
# network with no batch norm may get further, and then fail with the `mat1` message above.

# %% tags=["varies"]
network = nn.Sequential(convolution, nn.BatchNorm2d(16))
with fails_with(ValueError):
    network(cat)

print("Fixed:", network(cat[None]).shape)

# %% [markdown]
# ### Expected more than 1 value per channel when training
#
# Batch norm cannot find the spread of a single value. If you were predicting, you forgot
# `model.eval()` ([chapter 10](10_cnns_on_cifar10.ipynb)). If you were training, the epoch's last
# batch held one picture: give the *training* loader `drop_last=True`, or use `fit`, which copes
# with it.

# %% tags=["varies"]
norm = nn.BatchNorm1d(10)
with fails_with(ValueError):
    norm(model(pictures[:1]))

print("Fixed:", norm.eval()(model(pictures[:1])).shape)

# %% [markdown]
# ### View size is not compatible with input tensor's size and stride
#
# `view` gives a tensor a new shape without copying it, which is impossible once its numbers are out
# of their plain order, as after `permute`. `reshape` and `flatten` copy when they must.

# %% tags=["varies"]
with fails_with(RuntimeError):
    cat.view(-1)

print("Fixed:", cat.reshape(-1).shape)

# %% [markdown]
# ### Invalid shape for image data
#
# This is the channels problem in reverse: Matplotlib wants them last.

# %% tags=["varies"]
with fails_with(TypeError):
    plt.imshow(cat)

print("Fixed:", plt.imshow(cat.permute(1, 2, 0)).get_size())
plt.close()

# %% [markdown]
# ## Types and devices
#
# ### Input type and bias type should be the same
#
# The weights are `float32`, and the picture is not. *Unsigned char* or *Byte* in the message means
# `uint8`. *Double* means `float64`, which is what NumPy gives when you divide by 255.

# %% tags=["varies"]
from_numpy = torch.from_numpy(skimage.data.chelsea() / 255).permute(2, 0, 1)
with fails_with(RuntimeError):
    convolution(from_numpy[None])

print("Fixed:", convolution(from_numpy[None].float()).dtype)

# %% [markdown]
# ### Expected target dtype to be Long, but got Float
#
# Class numbers must be whole numbers, of the type that PyTorch calls `long` or `int64`. Labels read
# from a table often arrive as floats. Older versions of PyTorch, such as Colab's, say *expected
# scalar type Long but found Float*.

# %% tags=["varies"]
from_a_table = labels.float()
with fails_with(RuntimeError):
    functional.cross_entropy(model(pictures), from_a_table)

print(f"Fixed: {functional.cross_entropy(model(pictures), from_a_table.long()):.1f}")

# %% [markdown]
# ### Target is out of bounds
#
# A model with ten outputs knows the labels 0 to 9. Either it has too few outputs, or the labels
# were numbered from 1, or they were not renumbered after some classes were left out. On an NVIDIA
# GPU the same slip says only *device-side assert triggered*. Restart the notebook and run that
# batch on the CPU, to get this clearer message.

# %% tags=["varies"]
from_one = torch.tensor([1, 2, 3, 4, 7, 8, 9, 10])
with fails_with(IndexError):
    functional.cross_entropy(model(pictures), from_one)

print(f"Fixed: {functional.cross_entropy(model(pictures), from_one - 1):.1f}")

# %% [markdown]
# ### Tensors on different devices
#
# The model is on the GPU and the batch is not, or the other way round. On a GPU the message reads
# *Expected all tensors to be on the same device*, or from a convolution, *Input type
# (torch.FloatTensor) and weight type (torch.cuda.FloatTensor) should be the same*. So that this
# cell fails on any computer, it uses `"meta"`, a pretend device. The usual cause is the first line:
# `.to` moves a *module* where it stands, but for a *tensor* it returns a moved copy, which you must
# keep. Remember too that `fit` leaves your model on the GPU, and `model.cpu()` brings it back.

# %% tags=["varies"]
pictures.to("meta")  # the copy is thrown away
gains = torch.ones(3, 1, 1, device="meta")
with fails_with(RuntimeError):
    pictures * gains

moved = pictures.to("meta")
print("Fixed:", (moved * gains).device)

# %% [markdown]
# ### Can't allocate memory, or CUDA out of memory
#
# Usually a whole data set went through the network as one batch. Use batches, halve their size
# until they fit, and score inside `torch.no_grad()`. If memory fills up slowly, you may be keeping
# every `loss` tensor, and with it autograd's record, where `loss.item()` would do. When the request
# is not so absurd as this one, the operating system may simply stop Python, and Jupyter says that
# *The kernel appears to have died*.

# %% tags=["varies"]
with fails_with(RuntimeError):
    torch.empty(10_000_000, 3, 3000, 4000)  # ten million phone photos

print("Fixed:", torch.empty(32, 3, 224, 224).nbytes // 10**6, "MB for a batch of small ones")

# %% [markdown]
# ## Gradients
#
# ### Can't call numpy() on Tensor that requires grad
#
# NumPy and Matplotlib know nothing of autograd. `detach` gives the numbers without their record. On
# a GPU you need `.cpu()` as well.

# %% tags=["varies"]
logits = model(pictures)
with fails_with(RuntimeError):
    logits.numpy()

print("Fixed:", logits.detach().cpu().numpy().shape)

# %% [markdown]
# ### Trying to backward through the graph a second time
#
# `backward` uses up autograd's record, which the message calls the *graph*. Each step must run the
# model afresh, so look for a result that was computed once, above the loop. The message suggests
# `retain_graph=True`, which is almost never what you want.

# %% tags=["varies"]
loss = functional.cross_entropy(model(pictures), labels)
with fails_with(RuntimeError):
    for _ in range(2):
        loss.backward()

for _ in range(2):
    functional.cross_entropy(model(pictures), labels).backward()
print("Fixed: each step makes its own loss")

# %% [markdown]
# ### Element 0 of tensors does not require grad
#
# No record leads from this number back to any weight. It was computed inside `torch.no_grad()`, or
# every weight is frozen, or something on the way has no slope. `argmax` is such a step, which is
# why we cannot train on accuracy ([chapter 6](06_softmax_and_likelihood.ipynb)).

# %% tags=["varies"]
error_rate = (model(pictures).argmax(dim=1) != labels).float().mean()
with fails_with(RuntimeError):
    error_rate.backward()

print("Fixed:", functional.cross_entropy(model(pictures), labels).requires_grad)

# %% [markdown]
# ### The loss is NaN
#
# PyTorch itself raises no error for this, and goes on training with ruined weights. `fit` stops. If
# the loss grew before it became NaN, the learning rate is too large. If it was NaN from the first
# step, look for a NaN in the inputs, a division by a deviation of zero, or a logarithm of zero.
# Either way, begin again with a new model.

# %% tags=["varies"]
from vislib.training import fit


def train_on(inputs):
    torch.manual_seed(1)
    fresh = nn.Sequential(nn.Flatten(), nn.Linear(3072, 10))
    optimizer = torch.optim.SGD(fresh.parameters(), lr=0.01)
    return list(fit(fresh, [(inputs, labels)], optimizer, epochs=3, seed=1))


no_blue = pictures * torch.tensor([1, 1, 0]).reshape(3, 1, 1)
deviations = no_blue.std(dim=(0, 2, 3), keepdim=True)
with fails_with(VislibError):
    train_on(no_blue / deviations)

print(f"Fixed: the first loss is {train_on(no_blue / (deviations + 0.01))[0].loss:.1f}")

# %% [markdown]
# ## Data and files
#
# ### Batch must contain tensors, or: stack expects each tensor to be equal size
#
# A `DataLoader` stacks its examples, so they must be tensors, all of one shape. The first message
# means that the data set has no `ToTensor`, and the second that its pictures were never brought to
# one size.

# %% tags=["varies"]
from torch.utils.data import DataLoader
from torchvision import transforms

photos = [Image.fromarray(skimage.data.chelsea()), Image.fromarray(skimage.data.coffee())]
with fails_with(TypeError):
    next(iter(DataLoader(photos, batch_size=2)))
with fails_with(RuntimeError):
    next(iter(DataLoader([transforms.ToTensor()(photo) for photo in photos], batch_size=2)))

prepare = transforms.Compose(
    [transforms.Resize(32), transforms.CenterCrop(32), transforms.ToTensor()]
)
print("Fixed:", next(iter(DataLoader([prepare(photo) for photo in photos], batch_size=2))).shape)

# %% [markdown]
# ### DataLoader worker exited unexpectedly
#
# With `num_workers` above 0, the loader starts other Pythons, which must import your data set's
# class. They cannot import it from a notebook. The cause is in the worker's own message, which
# appears above this one or in the terminal that started Jupyter. Python 3.14 words it as
# `AttributeError: module '__main__' has no attribute 'Squares'`, and Python 3.13 as
# `AttributeError: Can't get attribute 'Squares' on <module '__main__' ...>`. A `lambda` among your
# transforms cannot reach a worker either: `PicklingError: Can't pickle <function <lambda> ...>`.
#
# Use `num_workers=0`, or move the class into a `.py` file beside the notebook and import it. In a
# script, also put the code that uses the loader under `if __name__ == "__main__":`.
#
# Before Python 3.14, Linux started a worker as a copy of the notebook's process, so code that works
# on Colab may fail at home. Here `"spawn"` asks for a fresh Python on any computer, and
# `quoting_workers` cuts the worker's traceback down to its last line.

# %% tags=["varies"]
from course.workers import quoting_workers


class Squares(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return index**2


with fails_with(RuntimeError), quoting_workers():
    list(DataLoader(Squares(), batch_size=4, num_workers=1, multiprocessing_context="spawn"))

print("Fixed:", list(DataLoader(Squares(), batch_size=4, num_workers=0)))

# %% [markdown]
# ### No such file or directory
#
# A path such as `"cat.png"` starts from the **working folder**, which `Path.cwd()` will tell you.
# For a notebook it is the folder that holds it. On Colab, a file on your own computer must be
# uploaded first. OpenCV raises no error at all: `cv2.imread` returns `None`, and the failure comes
# a line later, as *'NoneType' object has no attribute 'shape'*.

# %% tags=["varies"]
folder = Path(tempfile.mkdtemp())
(folder / "cats").mkdir()
photos[0].save(folder / "cats" / "chelsea.png")
with fails_with(FileNotFoundError):
    Image.open("chelsea.png")

print("Fixed:", load_image(folder / "cats" / "chelsea.png").size)

# %% [markdown]
# ### No such file. Looked for ...
#
# `load_image` gives the whole path at which it looked, so compare that with where your file manager
# shows the photo. Check the ending too, which Windows and macOS may hide. A path that begins with
# `~` starts from your home folder, but one that begins with `/`, like the first below, starts from
# the top of the disk. On Windows, write `r"C:\Users\..."`, or Python will take the backslashes for
# special characters.

# %% tags=["varies"]
from contextlib import chdir

with chdir(folder):  # makes it the working folder, for these lines only
    with fails_with(VislibError):
        load_image("/cats/chelsea.png")

    print("Fixed:", load_image("cats/chelsea.png").size)

# %% [markdown]
# ### Found no valid file for the classes .ipynb_checkpoints
#
# `ImageFolder` takes every folder for a class, including the hidden one that Jupyter leaves behind.
# Delete that folder. Do not pass `allow_empty=True`, which keeps it as class 0 and moves every real
# class up by one.

# %% tags=["varies"]
from torchvision.datasets import ImageFolder

(folder / ".ipynb_checkpoints").mkdir()
with fails_with(FileNotFoundError):
    ImageFolder(folder)

(folder / ".ipynb_checkpoints").rmdir()
print("Fixed:", ImageFolder(folder).classes)

# %% [markdown]
# ### Cannot identify image file
#
# The file is not a picture, whatever its name says. Often it is a web page that was saved by a
# failed download, as its first few bytes will show. Fetch it again or remove it. Plain Pillow says
# the same of a phone's HEIC photos, which `load_image` can read.

# %% tags=["varies"]
from PIL import UnidentifiedImageError

(folder / "dog.jpg").write_text("<html>Access denied</html>")
with chdir(folder), fails_with(UnidentifiedImageError):
    Image.open("dog.jpg")

print("It begins:", (folder / "dog.jpg").read_bytes()[:19])

# %% [markdown]
# ### Missing key(s) in state_dict
#
# The saved weights are for another network than the one that you built. Here a dropout layer has
# moved the linear one from position 1 to position 2. Build the network exactly as it was. Passing
# `strict=False` silences the message, and leaves that layer random.

# %% tags=["varies"]
saved = model.state_dict()
with fails_with(RuntimeError):
    nn.Sequential(nn.Flatten(), nn.Dropout(), nn.Linear(3072, 10)).load_state_dict(saved)

print("Fixed:", nn.Sequential(nn.Flatten(), nn.Linear(3072, 10)).load_state_dict(saved))

# %% [markdown]
# ## The notebook
#
# ### Name is not defined, or: no module named
#
# A notebook knows only the cells that have been run since it was opened, however many outputs it
# shows. Choose *Run All Above Selected Cell*, or *Run before* on Colab. If the missing module is
# `course` or `vislib`, it is the set-up cell that has not been run. For any other, see
# [Set-up](a_set_up.md), and note that a few packages are installed under one name and imported
# under another.

# %% tags=["varies"]
with fails_with(NameError):
    print(splits)  # noqa: F821
with fails_with(ModuleNotFoundError):
    import pillow  # noqa: F401

print("Fixed: Pillow is imported as", Image.__name__)

# %% [markdown]
# ### This run differs from the text
#
# This line is the book's own, and it is no error: the chapter goes on. A `claim` found that your
# run does not bear out the prose, and it gives your value and the limit. For example:
#
# ```text
# This run differs from the text, which says that centring loses almost none
# (0.978 is not above 0.98).
# ```
#
# If you have changed the code or the data, that may be just what you should expect. If you have
# not, first restart and run the cells in order. A near miss like this one then means that your
# hardware or your version of PyTorch rounds differently from ours. Training magnifies such
# differences, much as another seed would. A wide miss is a fault, in the book or in your set-up.
#
# ## When there is no error
#
# The worst mistakes raise nothing. Each of these is shown happening in a chapter.
#
# | What you see | What to suspect |
# |---|---|
# | Garish blotches after brightening | [Bytes that wrapped around](01_images_are_numbers.ipynb#pitfall-bytes-wrap-around) |
# | A photo on its side | [The orientation tag](01_images_are_numbers.ipynb#pitfall-the-photo-that-lies-on-its-side) |
# | Red and blue swapped | [OpenCV's BGR order](03_features_and_convolution.ipynb#pitfall-opencvs-channels-are-backwards) |
# | Dark, harsh pictures | [Drawing normalised values](05_data_sets_and_loaders.ipynb#pitfall-showing-normalised-pictures) |
# | A loss that swings and never settles | [Too large a rate](04_tensors_and_gradients.ipynb#gradient-descent), or [no `zero_grad`](04_tensors_and_gradients.ipynb#pitfall-forgetting-to-clear-the-gradient) |
# | A ten-class loss that stays above 1.46 | [A softmax before the loss](06_softmax_and_likelihood.ipynb#pitfall-a-softmax-in-front-of-the-loss) |
# | Slow learning | [Inputs not normalised](07_birds_and_planes.ipynb#pitfall-statistics-that-are-never-used), or [a schedule stepped once an epoch](12_augmentation_and_schedules.ipynb#pitfall-a-schedule-on-the-wrong-clock) |
# | Training improves while validation worsens | [Overfitting](07_birds_and_planes.ipynb#overfitting) |
# | A score that changes with the batch size | [Averaged or dropped batches](07_birds_and_planes.ipynb#pitfall-a-score-that-depends-on-the-batch-size), or [no `model.eval()`](10_cnns_on_cifar10.ipynb#pitfall-forgetting-modeleval) |
# | A score that changes each time | [Augmented validation pictures](12_augmentation_and_schedules.ipynb#pitfall-augmenting-the-validation-pictures) |
# | A good score, but the wrong names | [Classes listed in another order](14_weather_from_a_folder.ipynb#pitfall-names-in-another-order) |
# | A good score, but poor on new photos | [Other preprocessing](09_reading_handwriting.ipynb#pitfall-digits-squashed-to-a-square), [a leak](14_weather_from_a_folder.ipynb#pitfall-the-same-photo-twice), or [shortcut learning](16_looking_inside_and_shipping.ipynb#pitfall-right-for-the-wrong-reason) |
#
# If none fits, try to overfit on purpose. Train on one batch of a few pictures, over and over, with
# no augmentation or dropout. A sound model and loop will drive the loss nearly to zero. If yours
# cannot, at any learning rate, then look for a fault in the code: more data will not help.
