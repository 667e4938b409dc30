"""Folders of photos, in two layers.

Reading one is data, and knows nothing of training. `layout` finds each photo's class, from the
`structure` of the folders or from a `table`. `photos` decodes them, and finds their `duplicates`
and `groups`. `division` splits them, and has `load_folder`. `weather` is the book's own folder.

Above that, `training.train_folder` makes a run in one of the `ways`, then its `scores` (from its
`trials`), `suspects` and `report`. `scoring` scores a saved run on another folder.
"""
