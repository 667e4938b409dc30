"""From a folder of photos to a trained run and a report on it. Start at `training.train_folder`.

Its steps, in order: `layout`, `photos` (with `duplicates`), `division`, `head`, `scores` and
`report`. `weather` loads the book's own folder by the first three.
"""
