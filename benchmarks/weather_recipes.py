"""One run of each weather recipe through `vislib train`, scored on the book's test split."""

from benchmarks.common import record, train_with_command

if __name__ == "__main__":
    names = ("weather-cnn", "weather-small", "weather-resnet18")
    record("weather_recipes", {name: train_with_command(name, "--seed", "1") for name in names})
