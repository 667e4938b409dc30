"""Fetch data sets from their publishers, and trust nothing that fails its check."""

from vislib.downloads.cifar10 import download_cifar10
from vislib.downloads.mnist import download_mnist
from vislib.downloads.weather import download_weather

DOWNLOADS = {"cifar10": download_cifar10, "mnist": download_mnist, "weather": download_weather}
