"""Folders of photos, in two layers.

Reading one is data, and knows nothing of training: `layout`, `photos` (with `duplicates`) and
`division`, which has `load_folder`. `weather` is the book's own folder.

Above that, `training.train_folder` makes a run by `frozen` or `scratch` (each with `head`), and
then its `scores` and `report`.
"""
