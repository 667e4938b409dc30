"""Small things, and which way they face, are kept wherever they lie in a photo."""

import huggingface_hub
import numpy as np
import pytest
import torch

from benchmarks import made_folders
from vislib.folders.training import train_folder
from vislib.models.backbones import DEFAULT_BACKBONE
from vislib.models.pooling import compare_sides, standing_out


def with_thing(thing, top, left):
    maps = torch.ones(1, 8, 16, 16)
    maps[0, :, top : top + 2, left : left + 3] = thing
    return maps


@pytest.mark.parametrize("seed", range(5))
def test_a_thing_faces_the_same_way_anywhere_and_the_other_way_in_a_mirror(seed):
    generator = torch.Generator().manual_seed(seed)
    thing = torch.randn(8, 2, 3, generator=generator) - 1
    top, left = torch.randint(13, (2,), generator=generator).tolist()
    here, there = with_thing(thing, 7, 7), with_thing(thing, top, left)
    assert standing_out([there])[0, 0, top : top + 2, left : left + 3].sum() > 0.999
    ours, moved, mirrored = (
        compare_sides(maps, standing_out([maps]))[0] for maps in (here, there, here.flip(3))
    )
    assert ours.abs().max() > 0.1
    torch.testing.assert_close(moved, ours, atol=1e-3, rtol=0)
    torch.testing.assert_close(mirrored, torch.cat([-ours[:8], ours[8:]]), atol=1e-3, rtol=0)


@pytest.mark.parametrize("side", [1, 7])
def test_nothing_stands_out_in_a_blank_picture(side):
    weights = standing_out([torch.zeros(2, 4, side, side)])
    torch.testing.assert_close(weights, torch.full_like(weights, 1 / side**2))


@pytest.mark.skipif(
    not huggingface_hub.try_to_load_from_cache(f"timm/{DEFAULT_BACKBONE}", "model.safetensors"),
    reason="needs the default backbone's weights, which `vislib train FOLDER` fetches",
)
@pytest.mark.usefixtures("no_hub")
def test_thin_arrows_are_learned_anywhere_in_a_photo(real_data, tmp_path):
    for number, (way, photo) in enumerate(made_folders.arrows(70, np.random.default_rng(5), 110)):
        (tmp_path / "photos" / way).mkdir(parents=True, exist_ok=True)
        photo.save(tmp_path / "photos" / way / f"{number}.jpg")
    assert train_folder(tmp_path / "photos", tmp_path / "run").metrics["test_accuracy"] > 0.8
