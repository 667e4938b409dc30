"""Wrong answers that are right on easy inputs. The check must say what each docstring does."""

# ruff: noqa: F811

import math
from copy import deepcopy
from itertools import islice

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.utils.data import Dataset


def negative(pixels):
    "should swap"
    return pixels.max() - pixels


def negative(pixels):
    "`pixels` was changed"
    pixels[:] = 255 - pixels
    return pixels


def to_grey(pixels):
    "its own weight"
    return (pixels @ [0.3, 0.59, 0.11]).round().astype(np.uint8)


def double_exposure(first, second):
    "Add as floats"
    return first // 2 + second // 2


def central_square(pixels):
    "The odd one"
    side = min(pixels.shape[:2])
    top, left = (round((length - side) / 2) for length in pixels.shape[:2])
    return pixels[top : top + side, left : left + side]


def halve(grey):
    "stay dark"
    scale = 255 if grey.max() <= 1 else 1
    return scale * grey.reshape(len(grey) // 2, 2, -1, 2).mean(axis=(1, 3))


def stretch(grey):
    "and round"
    spread = np.ptp(grey)
    return ((grey - grey.min()) / spread * 255).astype(np.uint8) if spread else grey


def output_size(side, kernel_size, padding, stride):
    "round down"
    return math.ceil((side + 2 * padding - kernel_size) / stride) + 1


def convolve_colour(image, kernel):
    "needs floats"
    output = np.zeros_like(image[0, 2:, 2:])
    for row, column in np.ndindex(output.shape):
        output[row, column] = (image[:, row : row + 3, column : column + 3] * kernel).sum()
    return output


def centre_each(batch):
    "no loop"
    return torch.stack([picture - picture.mean() for picture in batch])


def numerical_gradient(function, point):
    "autograd"
    return torch.autograd.functional.jacobian(function, point)


def numerical_gradient(function, point):
    "each way"
    nudges = 0.001 * torch.eye(len(point))
    return [(function(point + nudge) - function(point)) / 0.001 for nudge in nudges]


def recover_edit(before, after):
    "gradient descent"
    return np.polyfit(before.flatten().numpy(), after.flatten().numpy(), 1)


class OnlyClasses(Dataset):
    "spelt"

    def __init__(self, dataset, wanted):
        self.kept = [(one, wanted.index(label)) for one, label in dataset if label in wanted]

    def __len__(self):
        return len(self.kept)

    def __get_item__(self, index):
        return self.kept[index]


class OnlyClasses(Dataset):
    "changed the first"

    def __init__(self, dataset, wanted):
        OnlyClasses.kept = [(one, wanted.index(label)) for one, label in dataset if label in wanted]

    def __len__(self):
        return len(self.kept)

    def __getitem__(self, index):
        return self.kept[index]


class OnlyClasses(Dataset):
    "in the order that they have"

    def __init__(self, dataset, wanted):
        self.kept = [(one, wanted.index(label)) for one, label in dataset if label in wanted]
        self.kept.sort(key=lambda example: example[1])

    def __len__(self):
        return len(self.kept)

    def __getitem__(self, index):
        return self.kept[index]


def streaming_mean(loader):
    "running totals"
    return torch.cat([pictures for pictures, _ in loader]).mean(dim=(0, 2, 3))


def streaming_mean(loader):
    "kept between calls"
    totals = vars(streaming_mean)
    for pictures, _ in loader:
        totals["sum"] = totals.get("sum", 0) + pictures.mean(dim=(2, 3)).sum(dim=0)
        totals["count"] = totals.get("count", 0) + len(pictures)
    return totals["sum"] / totals["count"]


def streaming_mean(loader):
    "every batch, to the very last"
    means = [pictures.mean(dim=(2, 3)) for pictures, _ in islice(loader, 100)]
    return torch.cat(means).mean(dim=0)


def split_positions(count, held_out, seed):
    "sizes"
    torch.manual_seed(seed)
    order = torch.randperm(count)
    return order[:-held_out], order[-held_out:]


def split_positions(count, held_out, seed):
    "Shuffle all"
    order = torch.arange(count).roll(seed)
    return order[held_out:], order[:held_out]


def stable_log_softmax(logits):
    "without PyTorch's"
    return nn.LogSoftmax(dim=1)(logits)


def stable_log_softmax(logits):
    "each row's largest"
    shifted = logits - logits.max()
    return shifted - shifted.exp().sum(dim=1, keepdim=True).log()


def negative_log_likelihood(log_probabilities, labels):
    "logarithms"
    return -log_probabilities.exp()[range(len(labels)), labels].log().mean()


def negative_log_likelihood(log_probabilities, labels):
    "Write your own"
    return nn.NLLLoss()(log_probabilities, labels)


def negative_log_likelihood(log_probabilities, labels):
    "Write your own"
    return functional.cross_entropy(log_probabilities, labels)


def softmax_at(logits, temperature):
    "low temperature"
    powers = (logits / temperature).exp()
    return powers / powers.sum(dim=1, keepdim=True)


def count_mlp(sizes):
    "arithmetic alone"
    layers = nn.Sequential(*map(nn.Linear, sizes[:-1], sizes[1:]))
    return sum(parameter.numel() for parameter in layers.parameters())


def count_mlp(sizes):
    "Count in integers"
    sizes = torch.tensor(sizes).float()
    return int(((sizes[:-1] + 1) * sizes[1:]).sum())


@torch.no_grad()
def accuracy_of(model, loader):
    "averages the batches"
    model.eval()
    return np.mean([(model(one).argmax(1) == labels).float().mean() for one, labels in loader])


def accuracy_of(model, loader):
    "left off"
    torch.set_grad_enabled(False)
    right = [model.eval()(pictures).argmax(dim=1) == labels for pictures, labels in loader]
    return torch.cat(right).float().mean()


@torch.no_grad()
def accuracy_of(model, loader):
    "left frozen"
    model.eval().requires_grad_(False)
    return torch.cat([model(one).argmax(1) == labels for one, labels in loader]).float().mean()


def stop_early(losses, patience):
    "patience of 1"
    for seen in range(1, len(losses) + 1):
        if seen - (best := np.argmin(losses[:seen]) + 1) >= 2:
            break
    return best


def confusion_matrix(labels, predictions, classes):
    "never occurs"
    size = max(labels.max(), predictions.max()) + 1
    return torch.bincount(labels * size + predictions, minlength=size**2).view(size, size)


def answer_when_sure(logits, labels, threshold):
    "equal to the threshold"
    sure = logits.softmax(dim=1).amax(dim=1) > threshold
    return sure.float().mean(), (logits.argmax(dim=1) == labels)[sure].float().mean()


def answer_when_sure(logits, labels, threshold):
    "overflows"
    confidence, predictions = (logits.exp() / logits.exp().sum(dim=1, keepdim=True)).max(dim=1)
    sure = confidence >= threshold
    return sure.float().mean(), (predictions == labels)[sure].float().mean()


def answer_when_sure(logits, labels, threshold):
    "large logits"
    powers = (logits - logits.max()).exp()
    confidence, predictions = (powers / powers.sum(dim=1, keepdim=True)).max(dim=1)
    sure = confidence >= threshold
    return sure.float().mean(), (predictions == labels)[sure].float().mean()


def centre_of_mass(ink):
    "wrap around"
    places = list(np.ndindex(ink.shape))
    return [sum(place[axis] * ink[place] for place in places) / sum(ink.flat) for axis in (0, 1)]


def reading_order(centres, height):
    "not the line's first"
    lines = []
    for x, y in sorted(centres, key=lambda centre: centre[1]):
        if not lines or y - lines[-1][0][1] > height / 2:
            lines.append([])
        lines[-1].append((x, y))
    return [sorted(line) for line in lines]


def drop_out(values, rate, training):
    "two calls"
    keep = torch.arange(values.numel()).view(values.shape) >= rate * values.numel()
    return values * keep / (1 - rate) if training else values


def drop_out(values, rate, training):
    "two calls"
    torch.manual_seed(0)
    return values * (torch.rand_like(values) >= rate) / (1 - rate) if training else values


def drop_out(values, rate, training):
    "follow a pattern"
    keep = torch.rand(values.shape[-1]) >= rate
    return values * keep / (1 - rate) if training else values


def drop_out(values, rate, training):
    "Write your own"
    return functional.dropout(values, rate, training)


def drop_out(values, rate, training):
    "follow a pattern"
    keep = torch.rand(values.shape[:2] + (1,) * (values.ndim - 2)) >= rate
    return values * keep / (1 - rate) if training else values


def normalise_like_batch_norm(features):
    "correction=0"
    deviation, mean = torch.std_mean(features, dim=(0, 2, 3), keepdim=True)
    return (features - mean) / deviation


def normalise_like_batch_norm(features):
    "constant channel"
    deviation, mean = torch.std_mean(features, dim=(0, 2, 3), correction=0, keepdim=True)
    return (features - mean) / deviation


def normalise_like_batch_norm(features):
    "only then take the root"
    deviation, mean = torch.std_mean(features, dim=(0, 2, 3), correction=0, keepdim=True)
    return (features - mean) / (deviation + 1e-5)


def normalise_like_batch_norm(features):
    "Write your own"
    return nn.BatchNorm2d(features.shape[1])(features)


class Residual(nn.Module):
    "spelt"

    def __init__(self, branch):
        super().__init__()
        self.branch = branch

    def foward(self, features):
        return (features + self.branch(features)).relu()


class Residual(nn.Module):
    "forward still has its `raise` line"

    def __init__(self, branch):
        super().__init__()
        self.branch = branch

    def forward(self, features):
        raise NotImplementedError


class Residual(nn.Module):
    "both paths"

    def __init__(self, branch):
        super().__init__()
        self.branch = branch

    def forward(self, features):
        return (features.detach() + self.branch(features)).relu()


class Residual(nn.Module):
    "hand back its input"

    def __init__(self, branch):
        super().__init__()
        self.branch = branch

    def forward(self, features):
        output = self.branch(features)
        output += features
        return output.relu()


class Residual(nn.Module):
    "only once"

    def __init__(self, branch):
        super().__init__()
        self.branch = branch

    def forward(self, features):
        return (features + self.branch(features)) * (features + self.branch(features) > 0)


class Residual(nn.Module):
    "`branch` itself"

    def __init__(self, branch):
        super().__init__()
        self.branch = deepcopy(branch)

    def forward(self, features):
        return (features + self.branch(features)).relu()


def make_shortcut(inputs, outputs, stride):
    "skips some pixels"
    layers = nn.Conv2d(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs)
    return nn.Identity() if inputs == outputs and stride == 1 else nn.Sequential(*layers)


def make_shortcut(inputs, outputs, stride):
    "nothing else"
    pool = nn.AvgPool2d(stride, ceil_mode=True)
    layers = pool, nn.Conv2d(inputs, outputs, 1), nn.BatchNorm2d(outputs), nn.ReLU()
    return nn.Identity() if inputs == outputs and stride == 1 else nn.Sequential(*layers)


def make_shortcut(inputs, outputs, stride):
    "keep its scale"
    pool = nn.AvgPool2d(stride, ceil_mode=True)
    layers = pool, nn.Conv2d(inputs, outputs, 1), nn.BatchNorm2d(outputs, affine=False)
    return nn.Identity() if inputs == outputs and stride == 1 else nn.Sequential(*layers)


def start_as_identity(block):
    "no gradient"
    block.branch[-1].weight.requires_grad_(False).zero_()


def start_as_identity(block):
    "shortcut.1.weight was changed"
    for name, parameter in block.named_parameters():
        if name in ("branch.2.weight", "shortcut.1.weight"):
            nn.init.zeros_(parameter)


def start_as_identity(block):
    "left in evaluation mode"
    nn.init.zeros_(block.eval().branch[-1].weight)


def start_as_identity(block):
    "running_var was changed"
    nn.init.zeros_(block.branch[-1].weight)
    nn.init.zeros_(block.branch[-1].running_var)


def clip_together(gradients, limit):
    "taken together"
    return [gradient * min(1, limit / gradient.norm()) for gradient in gradients]


def seeds_needed(scatter, gain):
    "may equal the gain"
    return int(8 * (scatter / gain) ** 2) + 1


def overall_speed_up(share, factor):
    "leave it unrounded"
    return round(1 / (1 - share + share / factor), 2)


def even_out(matrix):
    "leave out the values"
    left, values, right = torch.linalg.svd(matrix, full_matrices=False)
    return left @ values.clamp(max=1).diag() @ right


def count_leaked(groups, is_test):
    "every test photo"
    return len(set(groups[is_test].tolist()) & set(groups[~is_test].tolist()))


def count_leaked(groups, is_test):
    "count it once"
    return (groups[is_test][:, None] == groups[~is_test]).sum()


def bootstrap_interval(right):
    "2.5th and 97.5th"
    test_sets = np.random.default_rng(0).choice(right, size=(2000, len(right)))
    return np.percentile(test_sets.mean(axis=1), [5, 95])


def bootstrap_interval(right):
    "Draw with replacement"
    margin = 1.96 * right.std() / math.sqrt(len(right))
    return np.clip([right.mean() - margin, right.mean() + margin], 0, 1)


def bootstrap_interval(right):
    "2,000 test sets"
    test_sets = np.random.default_rng(0).choice(right, size=(200, len(right)))
    return np.percentile(test_sets.mean(axis=1), [2.5, 97.5])


def bootstrap_interval(right):
    "the first and the last"
    positions = np.random.default_rng(0).integers(len(right) - 1, size=(2000, len(right)))
    return np.percentile(right[positions].mean(axis=1), [2.5, 97.5])


def bootstrap_interval(right):
    "400 right of 500"
    test_sets = np.random.default_rng(0).choice(right, size=(2000, len(right)))
    return np.percentile(test_sets.sum(axis=1, dtype=np.uint8) / len(right), [2.5, 97.5])


def freeze(module):
    "batch norm"
    module.requires_grad_(False)
    for layer in module.children():
        layer.training = False


def two_rates(model, rate):
    "attention.fc1.weight"
    return [
        {"params": [weight], "lr": rate if "fc" in name else rate / 10}
        for name, weight in model.named_parameters()
    ]


def two_rates(model, rate):
    "lost or gained a layer"
    head, model.fc = model.fc, nn.Identity()
    rest = {"params": model.parameters(), "lr": rate / 10}
    return [rest, {"params": head.parameters(), "lr": rate}]


def two_rates(model, rate):
    "left in evaluation mode"
    *rest, weight, bias = model.eval().parameters()
    return [{"params": rest, "lr": rate / 10}, {"params": [weight, bias], "lr": rate}]


def most_similar(features, query, count):
    "highest cosine similarity"
    return functional.cosine_similarity(features, query[None]).abs().topk(count).indices


def most_similar(features, query, count):
    "highest cosine similarity first"
    return functional.cosine_similarity(features, query[None]).argsort()[-count:]


def occlusion_map(model, inputs, label, patch):
    "never run"
    return functional.avg_pool2d(inputs, patch, divisor_override=1).sum(dim=0)


def occlusion_map(model, inputs, label, patch):
    "left in training mode"
    model.eval()
    falls = torch.zeros(inputs.shape[1] // patch, inputs.shape[2] // patch)
    for row, column in np.ndindex(falls.shape):
        covered = inputs.clone()
        covered[:, row * patch : (row + 1) * patch, column * patch : (column + 1) * patch] = 0
        falls[row, column] = (model(inputs[None]) - model(covered[None]))[0, label]
    model.train()
    return falls


def calibration_error(confidence, right, bins):
    "on the edge"
    numbers = (confidence * bins).floor().clamp(max=bins - 1)
    gaps = [(confidence - right)[numbers == number].sum().abs() for number in range(bins)]
    return sum(gaps) / len(right)


def strangeness(known, new):
    "nearest to it"
    return torch.cdist(new, known, p=1).amin(dim=1)


def strangeness(known, new):
    "any size"
    return [min(1000, *(known - row).norm(dim=1)) for row in new]
