# %% [markdown]
# # E. Coming from TensorFlow
#
# Many older tutorials, and a good deal of working code, use TensorFlow 1 with its library TF-Slim.
# The ideas are those of this book under other names. This page translates them, and then shows how
# to write and read TensorFlow's data files without installing TensorFlow. It assumes chapters 4 to
# 10, and runs in about a minute.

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
# ## The same ideas, by other names
#
# The largest difference is *when* things happen. TensorFlow 1 first builds a graph of operations,
# with placeholders for the data, and later runs it in a session. PyTorch computes each line as
# Python reaches it, so there is no session, and you can print any tensor.
#
# The tables leave off prefixes such as `tf.`, `slim.` and `nn.`. First, the layers:
#
# | TF-Slim | PyTorch |
# |---|---|
# | `conv2d` | `Conv2d`, then `ReLU` |
# | `fully_connected` | `Linear`, then `ReLU` |
# | `max_pool2d` | `MaxPool2d` |
# | `batch_norm` | `BatchNorm2d` |
# | `dropout` | `Dropout` |
# | `reduce_mean` over height and width | `AdaptiveAvgPool2d`, then `Flatten` |
# | `arg_scope`, `repeat` | A function such as `conv_norm_relu`, and a loop |
#
# Their defaults differ. `slim.conv2d(x, 64, [3, 3])` pads and adds a ReLU unasked, so it is
# `nn.Conv2d(inputs, 64, 3, padding=1)` and then `nn.ReLU()`. `fully_connected` adds a ReLU too,
# unless it is given `activation_fn=None`. Slim pools with a stride of 2, and PyTorch with the
# window's size, so `slim.max_pool2d(x, [3, 3])` is `nn.MaxPool2d(3, stride=2)`.
#
# Two numbers are turned round. Slim's `keep_prob=0.8` is the share kept, and `nn.Dropout(0.2)`
# gives the share dropped. Batch norm's `decay=0.999` becomes `momentum=0.001`. (Slim's batch norm
# also learns no scale by default, and its epsilon is 0.001.) The axes differ as well: TensorFlow's
# batches are NHWC, for pictures, height, width and channels, and `permute(0, 3, 1, 2)` makes them
# PyTorch's NCHW.
#
# Then the training:
#
# | TensorFlow 1 | PyTorch |
# |---|---|
# | `placeholder`, `feed_dict`, `session.run` | Call the model |
# | `is_training` | `model.train()`, `model.eval()` |
# | `UPDATE_OPS` | Running averages update themselves |
# | Sparse softmax cross-entropy | `cross_entropy` |
# | `l2_regularizer` | `weight_decay` |
# | `exponential_decay` | `ExponentialLR` |
# | `minimize`, `learning.train` | `zero_grad`, `backward` and `step`, or `fit` |
# | `train.Saver` | `state_dict` and safetensors |
# | `summary.scalar` | `add_scalar` of a `SummaryWriter` |
# | `DatasetDataProvider`, `train.batch`, `tf.data` | `Dataset` and `DataLoader` |
#
# The loss's arguments change places: `sparse_softmax_cross_entropy(labels, logits)` becomes
# `cross_entropy(logits, labels)`. `slim.l2_regularizer(0.0001)` is `weight_decay=0.0001` in `SGD`
# or `Adam`, but not in `AdamW` ([chapter 12](12_augmentation_and_schedules.ipynb)), and PyTorch
# applies it to the biases too. `ExponentialLR` decays each time that you call its `step`. The same
# TensorBoard reads both libraries' logs.
#
# The recipes `seven-conv` and `bottleneck-resnet`, from chapters 10 and 11, are networks that such
# tutorials train.
#
# ## Pitfall: "same" padding is not the same
#
# TensorFlow's `padding="SAME"` adds just enough zeros for the output to be the input's size divided
# by the stride, rounded up. If that takes an odd number, the extra one goes at the bottom and the
# right. PyTorch's `padding=1` always adds one on every side. With a 3 × 3 kernel, a stride of 2 and
# an even size, the shapes agree and the values do not. A kernel that copies its centre shows which
# pixels each one visits.

# %%
import io
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from course import above, budget, claim, expect_learning

picture = torch.arange(16.0).reshape(1, 1, 4, 4)
copy_centre = functional.pad(torch.ones(1, 1, 1, 1), [1, 1, 1, 1])
padded_as_same = functional.pad(picture, [0, 1, 0, 1])  # left, right, top, bottom
print("padding=1:", functional.conv2d(picture, copy_centre, stride=2, padding=1).flatten())
print("as SAME:  ", functional.conv2d(padded_as_same, copy_centre, stride=2).flatten())

# %% [markdown]
# When you train afresh, either will do. When you carry trained weights across, pad by hand as here,
# and turn each kernel from TensorFlow's order (height, width, inputs, outputs) with `permute(3, 2,
# 0, 1)`. A linear layer's weights need transposing. If it follows a flatten, its inputs are in
# another order too, since TensorFlow flattens with the channels last.
#
# ## Writing CIFAR-10 as TFRecord
#
# A **TFRecord** file is a series of records, one after another, each with its length and checksums.
# A record is usually an `Example`: a small dictionary whose values are bytes, whole numbers or
# floats. A large data set is cut into several such files, called **shards**. Reading a few large
# files from start to finish is far quicker than opening millions of small ones, above all over a
# network.
#
# The small `tfrecord` package reads and writes the format. We store each picture as a PNG, under
# the names that TF-Slim's own data sets use, and deal the pictures into four shards. They are
# shuffled first, for a reason that we will come to.

# %% tags=["varies"]
import tfrecord

from vislib.datasets import load_cifar10

splits = budget.pictures(load_cifar10())


def write_shard(path, pictures):
    writer = tfrecord.TFRecordWriter(str(path))
    for image, label in zip(pictures.images, pictures.labels.tolist(), strict=True):
        png = io.BytesIO()
        Image.fromarray(image.permute(1, 2, 0).numpy()).save(png, "PNG")
        example = {"image/encoded": (png.getvalue(), "byte"), "image/format": (b"png", "byte")}
        writer.write(example | {"image/class/label": (label, "int")})
    writer.close()


torch.manual_seed(0)
shuffled = splits.train.subset(torch.randperm(len(splits.train)))
folder = tempfile.TemporaryDirectory()  # to keep the files, name a folder of your own below
shards = [Path(folder.name, f"train-{number}.tfrecord") for number in range(4)]
for number, path in enumerate(shards):
    write_shard(path, shuffled.subset(slice(number, None, 4)))
    print(f"{path.name}: {path.stat().st_size / 1e6:.0f} MB")

# %% [markdown]
# ## Streaming it back
#
# Records differ in length, so there is no jumping to example 111, and chapter 5's `__getitem__`
# will not do. PyTorch has a second kind of data set for this. An `IterableDataset` promises only
# `__iter__`, which hands out examples one at a time with `yield`, and holds hardly any in memory.
#
# It must take over two jobs from the `DataLoader`. One is sharing out the work. Every worker
# process gets its own copy of the data set, so unless each takes different shards, an epoch shows
# every picture once *for each worker*. The other is shuffling. We keep a **shuffle buffer** of
# waiting examples, and hand out a random one as each new one arrives. (To use workers, move the
# class into a `.py` file, as [appendix B](b_errors.ipynb#dataloader-worker-exited-unexpectedly)
# explains.)


# %%
class Records(IterableDataset):
    def __init__(self, shards, transform, buffer_size=1):
        self.shards, self.transform, self.buffer_size = shards, transform, buffer_size

    def read(self):
        worker = get_worker_info()  # None unless the loader has workers
        mine = self.shards[worker.id :: worker.num_workers] if worker else self.shards
        for path in mine:
            for example in tfrecord.tfrecord_loader(str(path), None):
                pixels = np.array(Image.open(io.BytesIO(example["image/encoded"])))
                image = torch.from_numpy(pixels).permute(2, 0, 1)
                yield self.transform(image), int(example["image/class/label"][0])

    def __iter__(self):
        waiting = []
        for example in self.read():
            waiting.append(example)
            if len(waiting) == self.buffer_size:
                yield waiting.pop(torch.randint(len(waiting), ()).item())
        yield from (waiting[place] for place in torch.randperm(len(waiting)))


# %% [markdown]
# A buffer of one does no shuffling, so the first shard should come back exactly as we wrote it.

# %%
first_shard = shuffled.subset(slice(0, None, 4))
unchanged = Records(shards[:1], transform=lambda image: image)
images, labels = next(iter(DataLoader(unchanged, batch_size=len(first_shard))))

assert torch.equal(images, first_shard.images) and torch.equal(labels, first_shard.labels)
print("Every pixel and every label came back.")

# %% [markdown]
# A buffer mixes only examples that lie close together in the files. Had we written the classes one
# after another, a buffer of 2,000 would hold little but the last class or two, and that is why we
# shuffled before writing. To `fit`, the stream is just another source of batches. It has no `len`,
# so we count the steps for the schedule ourselves.

# %% tags=["varies"]
import math

from vislib.batches import Batches
from vislib.models import three_conv
from vislib.preprocessing import Preprocessing
from vislib.schedules import make_schedule
from vislib.training import fit

normalise = Preprocessing.measure(splits.train.images)
loader = DataLoader(Records(shards, normalise, buffer_size=2000), batch_size=128)
torch.manual_seed(0)
model, epochs = three_conv(), budget.epochs(2)
optimizer = torch.optim.AdamW(model.parameters(), lr=0.003)
schedule = make_schedule("one-cycle", optimizer, epochs * math.ceil(len(shuffled) / 128))
validation = Batches(splits.validation, normalise)

training = fit(model, loader, optimizer, epochs, schedule=schedule, validation=validation, seed=0)
history = list(training)
print(*history, sep="\n")
expect_learning(history)
claim("two epochs from the stream pass 60%", above(history[-1].validation_accuracy, 0.6))

# %% [markdown]
# It learns as it did in chapter 10, though each epoch takes longer, since every PNG is decoded
# again. For a data set that fits in memory, `Batches` is simpler and quicker. Stream when yours
# does not fit, or when it reaches you as TFRecord already. In that case, print the keys of one
# example first, since every author names them differently. Note too that this package skips the
# checksums as it reads, so it may not notice a damaged file. And do not import it in a program that
# also imports TensorFlow, since both define `Example` and the second import fails.
