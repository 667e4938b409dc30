"""Record training for TensorBoard, which draws the curves in a browser."""

from torch.utils.tensorboard import SummaryWriter

from vislib.training import Epoch


def log_epoch(writer: SummaryWriter, epoch: Epoch) -> None:
    """Write an epoch's learning rate, its losses and whichever scores it has."""
    writer.add_scalar("learning_rate", epoch.learning_rate, epoch.number)
    for split, scores in [("train", epoch.scores), ("validation", epoch.validation_scores)]:
        for name, value in scores.items():
            writer.add_scalar(f"{name}/{split}", value, epoch.number)
    writer.flush()
