"""The weather photos, read and divided as any folder of photos is."""

from pathlib import Path

from vislib.datasets import Splits
from vislib.downloads import download_weather
from vislib.files import data_folder
from vislib.folders.division import load_folder
from vislib.folders.layout import find_layout
from vislib.folders.photos import Photos, read_photos
from vislib.practice import practice_chosen, practice_weather
from vislib.preprocessing import Preprocessing


def weather_folder() -> Path:
    """The folder of class folders, downloaded on first use."""
    return (practice_weather if practice_chosen() else download_weather)(data_folder())


def read_weather(size: int) -> Photos:
    return read_photos(find_layout(weather_folder()), Preprocessing.unscaled(size), progress=False)


def load_weather(size: int) -> Splits:
    """The central squares at `size` pixels. The same photos are held out every time."""
    return load_folder(weather_folder(), Preprocessing.unscaled(size), progress=False)
