"""fastai's first lesson, as a program: python -m benchmarks.fastai_lesson FOLDER OUT.pkl SEED"""

import sys

from fastai.vision.all import ImageDataLoaders, Resize, accuracy, set_seed, vision_learner

if __name__ == "__main__":
    folder, out, seed = sys.argv[1:]
    set_seed(int(seed))
    loaders = ImageDataLoaders.from_folder(folder, valid_pct=0.2, item_tfms=Resize(224))
    learner = vision_learner(loaders, "resnet18.tv_in1k", metrics=accuracy)
    learner.fine_tune(1)
    learner.export(out)
