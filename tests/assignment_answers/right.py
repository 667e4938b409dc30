"""Right answers unlike the solutions, which the assignments' checks must accept."""

OTHER_STYLES = {
    ("1", "filter"): """
def filter_pictures(pictures, kernel):
    padded = np.pad(pictures, [(0, 0), *((side // 2,) * 2 for side in kernel.shape)], "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, kernel.shape, axis=(1, 2))
    return np.tensordot(windows, kernel).astype(np.float32)""",
    ("1", "gaussian"): """
import math
def gaussian_kernel(size, spread):
    line = [math.exp(-((place - size // 2) / spread) ** 2 / 2) for place in range(size)]
    return [[one * other / sum(line) ** 2 for one in line] for other in line]""",
    ("1", "edges"): """
def find_edges(pictures):
    right, down = [filter_pictures(pictures, kernel) for kernel in (SOBEL, SOBEL.T)]
    angles = np.arctan2(down, right) * 180 / np.pi
    return [np.sqrt(right**2 + down**2), np.where(angles < 0, angles + 180, angles)]""",
    ("1", "histograms"): """
def cell_histograms(strengths, angles, cell, bins):
    pictures, rows, columns = np.indices(angles.shape)
    output = np.zeros((len(angles), angles.shape[1] // cell, angles.shape[2] // cell, bins))
    chosen = np.digitize(angles % 180, np.linspace(0, 180, bins + 1)) - 1
    np.add.at(output, (pictures, rows // cell, columns // cell, chosen), strengths)
    return output""",
    ("1", "nearest_mean"): """
def nearest_mean(train, labels, others):
    means = np.stack([train[labels == label].mean(0) for label in np.unique(labels)])
    return [np.linalg.norm(means - row, axis=1).argmin() for row in others]""",
    ("2", "numerical"): """
def numerical_gradient(function, values, step=1e-5):
    slopes = []
    for index, original in enumerate(values.flatten()):
        values.flat[index] = original + step
        above = function(values)
        values.flat[index] = original - step
        slopes.append((above - function(values)) / step / 2)
        values.flat[index] = original
    return np.reshape(slopes, values.shape)""",
    ("2", "loss"): """
def softmax_loss(logits, labels):
    totals, wanted = np.logaddexp.reduce(logits, axis=1), np.eye(logits.shape[1])[labels]
    loss = float(np.mean(totals - (logits * wanted).sum(1)))
    return loss, (np.exp(logits - totals[:, None]) - wanted) / len(logits)""",
    ("2", "start"): """
def start_network(input_size, hidden_size, classes, random):
    network = {}
    for layer, (before, after) in [(2, (hidden_size, classes)), (1, (input_size, hidden_size))]:
        network[f"bias{layer}"] = np.zeros(after, np.float32)
        network[f"weights{layer}"] = random.standard_normal((before, after)).T / (before / 2) ** 0.5
    return network""",
    ("2", "train"): """
def train(network, inputs, labels, random, epochs, batch_size, rate, momentum, decay):
    moves, means = dict.fromkeys(network, 0), np.zeros(epochs)
    for epoch in range(epochs):
        order = np.arange(len(inputs))
        random.shuffle(order)
        for rows in np.split(order, range(batch_size, len(order), batch_size)):
            loss, slopes = network_loss(network, inputs[rows], labels=labels[rows], decay=decay)
            moves = {name: momentum * moves[name] - rate * slopes[name] for name in network}
            network = {name: network[name] + moves[name] for name in network}
            means[epoch] += loss * len(rows) / len(order)
    return network, means""",
    ("3", "convolution_backward"): """
def convolution_backward(upstream, inputs, weights, stride, padding):
    padded = np.pad(inputs, [(0,), (0,), (padding,), (padding,)])
    total, for_weights = 0 * padded, 0 * weights
    for (picture, kernel, row, column), value in np.ndenumerate(upstream):
        rows = slice(row * stride, row * stride + weights.shape[2])
        columns = slice(column * stride, column * stride + weights.shape[3])
        total[picture, :, rows, columns] += value * weights[kernel]
        for_weights[kernel] += value * padded[picture, :, rows, columns]
    inside = slice(padding, -padding or None)
    return [total[..., inside, inside], for_weights, np.einsum("nkij->k", upstream)]""",
    ("3", "pool_backward"): """
def pool_backward(upstream, inputs, size):
    gradient = np.zeros(inputs.shape)
    for (picture, channel, row, column), value in np.ndenumerate(upstream):
        block = inputs[picture, channel, row * size :, column * size :][:size, :size]
        down, right = divmod(block.argmax(), size)
        gradient[picture, channel, row * size + down, column * size + right] = value
    return gradient""",
    ("3", "batch_norm_backward"): """
def batch_norm_backward(upstream, inputs, scale):
    over, count = dict(axis=(0, 2, 3), keepdims=True), inputs.size / len(scale)
    distances, ratio = inputs - inputs.mean(**over), (inputs.var(**over) + EPSILON) ** -0.5
    for_normalised = upstream * scale[:, None, None]
    for_variance = (for_normalised * distances).sum(**over) * -0.5 * ratio**3
    for_distances = for_normalised * ratio + for_variance * 2 * distances / count
    for_inputs = for_distances - for_distances.sum(**over) / count
    return for_inputs, (upstream * distances * ratio).sum((0, 2, 3)), upstream.sum((0, 2, 3))""",
    ("3", "batch_norm_modes"): """
def forward(self, inputs):
    if not self.training:
        parts = self.running_mean, self.running_variance, self.scale, self.shift
        mean, variance, scale, shift = (part[:, None, None] for part in parts)
        return scale * (inputs - mean) / torch.sqrt(variance + EPSILON) + shift
    with torch.no_grad():
        self.running_mean = 0.9 * self.running_mean + 0.1 * inputs.mean((0, 2, 3))
        self.running_variance = 0.9 * self.running_variance + 0.1 * inputs.var((0, 2, 3))
    return BatchNormStep.apply(inputs, self.scale, self.shift)
BatchNorm = type("BatchNorm", (BatchNorm,), {"forward": forward})""",
    ("4", "layer"): """
def layer_multiplications(layer, shape):
    outputs = layer(torch.ones(2, *shape))[0].numel()
    if type(layer) is nn.Conv2d:
        rows, columns = layer.kernel_size
        return outputs * rows * columns * layer.in_channels / layer.groups
    return outputs * getattr(layer, "in_features", 0)""",
    ("4", "count"): """
@torch.inference_mode()
def count_multiplications(network, shape):
    modes, seen = {layer: layer.training for layer in network.modules()}, []
    def note(layer, inputs):
        seen.append((layer, tuple(inputs[0][0].shape)))
    hooks = [layer.register_forward_pre_hook(note) for layer in modes]
    network.eval()(torch.randn(3, *shape))
    for hook, (layer, mode) in zip(hooks, modes.items()):
        hook.remove()
        layer.training = mode
    return torch.tensor([layer_multiplications(*call) for call in seen]).sum()""",
    ("4", "widest"): """
import bisect
def widest(design, limit):
    too_wide = 1
    while price(design(too_wide)) <= limit:
        too_wide *= 2
    return bisect.bisect(range(1, too_wide), limit, key=lambda width: price(design(width)))""",
    ("4", "train"): """
def train(make_network, pictures, seed):
    batches = Batches(pictures, normalise, batch_size=128, flip=True, shuffle=True)
    torch.manual_seed(seed)
    model = make_network()
    optimizer = torch.optim.AdamW(model.parameters(), 1e-2, weight_decay=5e-2, fused=True)
    options = dict(seed=seed, schedule=make_schedule("one-cycle", optimizer, batches.steps(1)))
    for epoch in fit(model, batches, optimizer, epochs=1, **options):
        print(epoch, accuracy(model, splits.validation))
    return model.eval()""",
    ("4", "better_network"): """
class Mine(nn.Module):
    def __init__(self):
        super().__init__()
        self.kernels, self.norm = nn.Parameter(torch.randn(24, 3, 4, 4) / 7), nn.BatchNorm2d(24)
        self.block, self.head = conv_norm_relu(24, 24), nn.Linear(24, 10)
    def forward(self, pictures):
        maps = self.norm(nn.functional.conv2d(pictures, self.kernels, stride=4)).relu()
        return self.head((maps + self.block(maps)).mean((2, 3)))
my_network = Mine""",
    ("4", "interval"): """
import statistics
def paired_interval(first, second, level=0.95):
    gains = [one - other for one, other in zip(first, second)]
    error = statistics.stdev(gains) / len(gains) ** 0.5
    return [statistics.mean(gains) + t * error for t in stats.t.interval(level, len(gains) - 1)]""",
    ("4", "ablations"): """
class Switched(nn.Module):  # its versions print alike, and differ only in `forward`
    def __init__(self, off=None):
        super().__init__()
        self.off, self.inside = off, plain_network(9)
    def forward(self, pictures):
        for place, layer in enumerate(self.inside):
            pictures = (layer[:2] if place == self.off else layer)(pictures)
        return pictures
my_network = Switched
def my_ablations():
    return {f"no ReLU {place}": lambda place=place: Switched(place) for place in (0, 2, 4)}""",
    ("4", "choose"): """
def choose(scores, sizes):
    leader = sorted(scores, key=lambda name: sum(scores[name]))[-1]
    for name in sorted(sizes, key=sizes.get):
        if name == leader or not paired_interval(scores[name], scores[leader])[1] < 0:
            return name""",
    ("5", "groups"): """
def group_copies(likeness, threshold):
    groups = [None] * len(likeness)
    for first in range(len(groups)):
        waiting = [first]
        while waiting:
            if groups[photo := waiting.pop()] is None:
                groups[photo] = first
                waiting.extend(np.flatnonzero(likeness[photo] >= threshold))
    return groups""",
    ("5", "folds"): """
from collections import Counter
def assign_folds(groups, labels, count):
    sizes, contents, homes = Counter(groups.tolist()), [[] for _ in range(count)], {}
    for group in sorted(sizes, key=lambda one: (-sizes[one], one)):
        own = [label for label, one in zip(labels, groups) if one == group]
        ranks = [(held.count(own[0]), len(held), fold) for fold, held in enumerate(contents)]
        homes[group] = min(ranks)[-1]
        contents[homes[group]] += own
    return [homes[group] for group in groups]""",
    ("5", "held_out"): """
def held_out_logits(features, labels, folds, classify):
    parts = []
    for fold in sorted(set(folds)):
        known = np.flatnonzero(folds != fold)[::-1]
        parts.append(classify(features[known], labels[known], features[folds == fold]))
    return np.vstack(parts)[np.argsort(np.argsort(folds, kind="stable"))].astype(np.float32)""",
    ("5", "leak"): """
def measure_leak(groups, folds, right):
    leaked = np.array([group in groups[folds != fold] for group, fold in zip(groups, folds)])
    with np.errstate(invalid="ignore"):
        accuracies = [(right & part).sum() / part.sum() for part in (leaked, ~leaked)]
    return [sum(leaked) / len(leaked), *accuracies]""",
    ("5", "confusion"): """
def count_confusion(labels, predictions, count):
    return np.bincount(labels * count + predictions, minlength=count**2).reshape(count, count)""",
    ("5", "recall"): """
def recall_by_group(labels, predictions, groups, label):
    answers = {}
    for truth, answer, group in zip(labels, predictions, groups):
        if truth == label:
            answers.setdefault(group, []).append(answer == truth)
    if len(answers) == 0:
        return [float("nan"), 0.0, 1.0]
    recall = sum(sum(one) / len(one) for one in answers.values()) / len(answers)
    return (recall,) + accuracy_interval(recall, len(answers))""",
    ("5", "temperature"): """
def best_temperature(logits, labels, candidates):
    scaled = (logits - logits.max(1, keepdims=True)) / candidates[:, None, None]
    losses = np.log(np.exp(scaled).sum(2)) - scaled[:, range(len(labels)), labels]
    return float(candidates[losses.sum(1).argmin()])""",
    ("5", "cut_off"): """
def choose_cut_off(confidence, right, target):
    order = np.argsort(-confidence)
    ranked, counts = confidence[order], np.arange(1, len(order) + 1)
    last_of_equals = np.append(ranked[1:] != ranked[:-1], True)
    good = np.flatnonzero(last_of_equals & (np.cumsum(right[order]) >= target * counts))
    return [ranked[good[-1]], counts[good[-1]] / len(order)] if len(good) else [np.inf, 0.0]""",
}
