"""Record training for TensorBoard, which draws the curves in a browser."""

from torch.utils.tensorboard import SummaryWriter

from vislib.training import Epoch


def log_epoch(writer: SummaryWriter, epoch: Epoch) -> None:
    """Write an epoch's losses, accuracies and learning rate."""
    values = {
        "loss/train": epoch.loss,
        "loss/validation": epoch.validation_loss,
        "accuracy/train": epoch.accuracy,
        "accuracy/validation": epoch.validation_accuracy,
        "learning_rate": epoch.learning_rate,
    }
    for name, value in values.items():
        if value is not None:
            writer.add_scalar(name, value, epoch.number)
    writer.flush()
