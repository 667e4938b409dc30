"""Right answers in styles other than the book's. Each is run alone, and must pass its check."""

# ruff: noqa: F811

import math
import random
from copy import deepcopy

import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.nn import functional
from torch.utils.data import Dataset, Subset


def negative(picture):
    return ~picture


def to_grey(pixels):
    return np.array(Image.fromarray(pixels).convert("L"))


def to_grey(pixels):
    return (pixels @ np.float32([0.299, 0.587, 0.114]) + 0.5).astype("uint8")


def double_exposure(first, second):
    return ((first.astype(int) + second) // 2).astype(np.uint8)


def double_exposure(first, second):
    return np.ceil(np.mean([first, second], axis=0)).astype(np.uint8)


def central_square(pixels):
    height, width, _ = pixels.shape
    if height > width:
        return pixels[(height - width) // 2 :][:width].copy()
    return pixels[:, (width - height) // 2 :][:, :height]


def halve(grey):
    return grey.reshape(len(grey) // 2, 2, -1, 2).mean(axis=(1, 3))


def stretch(grey):
    if np.ptp(grey) == 0:
        return grey.copy()
    return (np.interp(grey, [grey.min(), grey.max()], [0, 255]) + 0.5).astype(np.uint8)


def output_size(side, kernel_size, padding, stride):
    return len(range(0, side + 2 * padding - kernel_size + 1, stride))


def shift_kernel():
    return [[0, 0, 0], [1.0, 0, 0], [0, 0, 0]]


def convolve_colour(image, kernel):
    image, kernel = torch.tensor(image).float(), torch.tensor(kernel).float()
    return functional.conv2d(image[None], kernel[None])[0, 0]


def centre_each(batch):
    return batch - batch.view(len(batch), -1).mean(1)[:, None, None, None]


def numerical_gradient(function, point):
    slopes = []
    for index in range(len(point)):
        point[index] += 0.001
        above = function(point).item()
        point[index] -= 0.002
        slopes.append((above - function(point).item()) / 0.002)
        point[index] += 0.001
    return torch.tensor(slopes)


def numerical_gradient(function, point):
    point, nudges = point.float(), 0.001 * torch.eye(len(point))
    return [500 * (function(point + nudge) - function(point - nudge)) for nudge in nudges]


def recover_edit(before, after):
    gain, offset = torch.ones(1, requires_grad=True), torch.zeros(1, requires_grad=True)
    optimizer = torch.optim.SGD([gain, offset], lr=0.5)
    for _ in range(300):
        ((gain * before + offset - after) ** 2).mean().backward()
        optimizer.step()
        optimizer.zero_grad()
    return [gain, offset]


def recover_edit(before, after):
    both = torch.tensor([1.0, 0.0])
    while (error := both[0] * before + both[1] - after).abs().max() > 1e-3:
        both -= torch.stack([(error * before).mean(), error.mean()])
    return both


class OnlyClasses(Dataset):
    def __init__(self, dataset, wanted):
        self.numbers = {label: number for number, label in enumerate(wanted)}
        self.examples = Subset(dataset, np.flatnonzero(np.isin(dataset.targets, wanted)))

    def __len__(self):
        return len(self.examples)

    def __getitem__(self, index):
        picture, label = self.examples[index]
        return [picture, torch.tensor(self.numbers[label])]


def streaming_mean(loader):
    return sum(pictures.mean(dim=(2, 3)).sum(dim=0) for pictures, _ in loader) / len(loader.dataset)


def streaming_mean(loader):
    total = count = 0
    for batch in loader:
        total = total + batch[0].double().sum(dim=(0, 2, 3))
        count += batch[0][:, 0].numel()
    return total / count


def split_positions(count, held_out, seed):
    torch.manual_seed(seed)
    return list(torch.randperm(count).split([count - held_out, held_out]))


def split_positions(count, held_out, seed):
    random.seed(seed)
    validation = sorted(random.sample(range(count), held_out))
    return torch.tensor(sorted(set(range(count)) - set(validation))), torch.tensor(validation)


def stable_log_softmax(logits):
    largest = logits.max(dim=-1).values[:, None]
    return logits - (largest + torch.log(torch.exp(logits - largest).sum(-1, keepdim=True)))


def negative_log_likelihood(log_probabilities, labels):
    return -log_probabilities.gather(1, labels[:, None]).sum().item() / len(labels)


def softmax_at(logits, temperature):
    powers = ((logits - logits.amax(dim=1, keepdim=True)) / temperature).exp()
    return powers / powers.sum(dim=1, keepdim=True)


def count_mlp(sizes):
    sizes = torch.tensor(sizes)
    return ((sizes[:-1] + 1) * sizes[1:]).sum()


@torch.inference_mode()
def accuracy_of(model, loader):
    model.train(False)
    right = sum((model.forward(pictures).argmax(1) == labels).sum() for pictures, labels in loader)
    model.train()
    return right / len(loader.dataset)


@torch.no_grad()
def accuracy_of(model, loader):
    twin = deepcopy(model).eval()
    return torch.cat([twin(one).argmax(-1).eq(labels) for one, labels in loader]).double().mean()


def stop_early(losses, patience):
    lowest, kept, waited = math.inf, None, 0
    for epoch, loss in enumerate(losses, start=1):
        lowest, kept, waited = (loss, epoch, 0) if loss < lowest else (lowest, kept, waited + 1)
        if waited == patience:
            break
    return kept


def flattened_size(side, channels):
    return channels[-1] * (side >> len(channels)) ** 2


def confusion_matrix(labels, predictions, classes):
    counts = torch.bincount(labels * classes + predictions, minlength=classes**2)
    return counts.view(classes, classes).float()


def answer_when_sure(logits, labels, threshold):
    sure = logits.log_softmax(dim=1).exp().amax(dim=1) >= threshold
    right = (logits.argmax(dim=1) == labels) & sure
    return [sure.sum() / len(sure), right.sum() / sure.sum()]


def choose_threshold(grey):
    threshold, previous = float(np.mean(grey)), None
    while threshold != previous:
        dark = grey <= threshold
        previous, threshold = threshold, float(grey[dark].mean() / 2 + grey[~dark].mean() / 2)
    return threshold


def centre_of_mass(ink):
    totals = ink.sum(axis=1), ink.sum(axis=0)
    return [np.average(np.arange(len(total)), weights=total) for total in totals]


def reading_order(centres, height):
    points = np.array(centres)
    points = points[points[:, 1].argsort()]
    lines = np.split(points, np.flatnonzero(np.diff(points[:, 1]) * 2 > height) + 1)
    return tuple(line[line[:, 0].argsort()] for line in lines)


def count_convolution(inputs, outputs, size):
    return math.prod([outputs, inputs, size, size]) + outputs


def drop_out(values, rate, training):
    if training:
        return values * torch.bernoulli(torch.full_like(values, 1 - rate)) * (1 / (1 - rate))
    return values.clone()


def drop_out(values, rate, training):
    dropped = torch.from_numpy(np.random.default_rng().random(values.shape) < rate)
    return torch.where(dropped, 0, values / (1 - rate)) if training else values


def normalise_like_batch_norm(features):
    mean, square = (power.mean([0, 2, 3], keepdim=True) for power in (features, features**2))
    return (features - mean) * torch.rsqrt(square - mean**2 + 1e-5)


def precision_by_class(confusion):
    return [column[index] / column.sum() for index, column in enumerate(confusion.T)]


class Residual(nn.Module):
    def __init__(self, branch):
        super().__init__()
        self.layers = nn.ModuleList([branch, nn.ReLU(inplace=True)])

    def forward(self, x):
        return self.layers[1](self.layers[0](x) + x)


def make_shortcut(inputs, outputs, stride):
    layers = [nn.AvgPool2d(stride, stride, ceil_mode=True)] if stride > 1 else []
    if layers or inputs != outputs:
        layers += [nn.Conv2d(inputs, outputs, kernel_size=1), nn.BatchNorm2d(outputs)]
    return nn.Sequential(*layers)


def start_as_identity(block):
    norm = [layer for layer in block.branch.modules() if isinstance(layer, nn.BatchNorm2d)][-1]
    norm.weight = nn.Parameter(torch.zeros(norm.num_features))


def start_as_identity(block):
    block.branch[2].weight.data *= 0


def mix_up(pictures, labels, share):
    before, rows = torch.arange(len(pictures)) - 1, torch.eye(10)[labels]
    return [torch.lerp(pictures[before], pictures, share), torch.lerp(rows[before], rows, share)]


def clip_together(gradients, limit):
    norm = torch.cat([gradient.flatten() for gradient in gradients]).norm().item()
    if norm <= limit:
        return gradients
    return tuple(gradient * limit / (norm + 1e-6) for gradient in gradients)


def warm_cosine(step, warm_up, total):
    if step <= warm_up:
        return torch.tensor(step / warm_up)
    return math.cos(math.pi / 2 * (step - warm_up) / (total - warm_up)) ** 2


def seeds_needed(scatter, gain):
    seeds = 1
    while 2 * scatter * math.sqrt(2 / seeds) > gain:
        seeds += 1
    return seeds


def seeds_needed(scatter, gain):
    return math.ceil((2 * math.sqrt(2) * scatter / gain) ** 2)


def overall_speed_up(share, factor):
    return factor / (factor - share * (factor - 1))


def cost_in_epochs(epochs, sizes, shares):
    sizes, shares = sizes + [32] * epochs, shares + shares[-1:] * epochs
    return np.square(sizes[:epochs]) @ shares[:epochs] / 1024


def even_out(matrix):
    left, values, right = np.linalg.svd(matrix.numpy(), full_matrices=False)
    return left @ np.eye(len(values)) @ right


def count_leaked(groups, is_test):
    training = set(groups[~is_test].tolist())
    return sum(group in training for group in groups[is_test].tolist())


def normalised_weight(direction, length):
    norms = direction.square().sum(dim=(1, 2, 3), keepdim=True).sqrt()
    return length[:, None, None, None] * direction / (norms + 1e-8)


def bootstrap_interval(right):
    draws = torch.tensor(right)[torch.randint(len(right), (2000, len(right)))]
    scores = draws.float().mean(dim=1).sort().values
    return scores[50], scores[1949]


def bootstrap_interval(right):
    generator = np.random.default_rng(42)
    scores = [right[generator.integers(len(right), size=len(right))].mean() for _ in range(2000)]
    return [float(end) for end in np.quantile(scores, [0.025, 0.975])]


def freeze(module):
    for parameter in module.parameters():
        parameter.requires_grad = False
    for layer in module.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.eval()
    return module


def two_rates(model, rate):
    return tuple(
        {"params": part.parameters(), "lr": rate if part is model.fc else 0.1 * rate}
        for part in model.children()
    )


def most_similar(features, query, count):
    similarities = functional.cosine_similarity(features, query[None])
    return similarities.argsort(descending=True)[:count].tolist()


@torch.no_grad()
def occlusion_map(model, inputs, label, patch):
    model.eval()
    rows, columns = inputs.shape[1] // patch, inputs.shape[2] // patch
    masks = 1 - torch.eye(rows * columns).view(-1, 1, rows, columns)
    covered = inputs * masks.repeat_interleave(patch, 2).repeat_interleave(patch, 3)
    logits = model(torch.cat([inputs.unsqueeze(0), covered]))[:, label]
    return (logits[0] - logits[1:]).view(rows, columns).numpy()


def calibration_error(confidence, right, bins):
    edges, total = torch.linspace(0, 1, bins + 1), 0.0
    for low, high in zip(edges[:-1], edges[1:], strict=True):
        inside = (confidence > low) & (confidence <= high)
        total += abs((confidence - right)[inside].sum().item())
    return total / len(right)


def strangeness(known, new):
    return [(known - row).norm(dim=1).min() for row in new]
