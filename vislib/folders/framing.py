"""Take a photo out of the blank frame that it gains when it is padded, or turned without a cut."""

import cv2
import numpy as np
from PIL import Image

from vislib.folders.likeness import grey

SIDE = 160  # the frame is looked for at about this size
BLANK = 5  # out of 255: how far saving again moves a flat colour


def unframed(picture: Image.Image) -> Image.Image | None:
    """The rectangle inside the frame, set straight. None if there is no frame."""
    right, bottom = picture.width - 1, picture.height - 1
    corners = np.array([picture.getpixel((x, y)) for x in (0, right) for y in (0, bottom)])
    alike = (abs(corners[:, None] - corners).max(axis=2) <= BLANK).sum(axis=1)
    if alike.max() < 3:  # a slightly turned photo may reach into one corner
        return None
    pixels = np.asarray(picture.reduce(max(1, max(picture.size) // SIDE)))
    # In grey, since JPEG lets colours run much further than light and shade.
    change = abs(grey(pixels - corners[alike.argmax()])).astype(np.uint8)
    halo = cv2.dilate(change, np.ones((15, 15), np.uint8)) // 4  # JPEG smears a strong edge
    changed = (change > np.maximum(halo, BLANK)).view(np.uint8)
    filled = cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    if not 0.1 < filled.mean() < 0.97:
        return None
    outline = cv2.convexHull(cv2.findNonZero(filled))
    box = cv2.boxPoints(cv2.minAreaRect(outline))
    if len(outline) >= 4:  # a photo that was also slanted or squashed is no longer a rectangle
        slanted = cv2.approxPolyN(outline, 4).reshape(4, 2).astype(np.float32)
        box = slanted if cv2.contourArea(slanted) < 0.95 * cv2.contourArea(box) else box
    width, height = np.linalg.norm(box[[1, 3]] - box[0], axis=1).round().astype(int).tolist()
    if min(width, height) < 16 or filled.sum() < 0.5 * cv2.contourArea(box):
        return None  # a drawing, or a thing on a plain ground
    straight = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    warp = cv2.getPerspectiveTransform(box, straight - 1)  # the outermost pixels are partly frame
    return Image.fromarray(cv2.warpPerspective(pixels, warp, (width - 2, height - 2)))
