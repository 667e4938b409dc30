"""From a folder of photos to a trained run and a report on it. Start at `training.train_folder`.

Its steps, in order: `layout`, `photos` (with `duplicates`), `division`, then `frozen` (with `head`)
or `scratch`, then `scores` and `report`. `weather` loads the book's own folder in the same way.
"""
