// Chapter 16: paint over part of a photo, and see what becomes of the answer.

{
  const BRUSH = 6 / 32; // as a share of the picture's side

  const widget = new Widget("cover", async (network) => {
    const photo = await picker.current();
    const before = (photo.probabilities ??= (await network(photo.pixels)).probabilities);
    const paint = paintedPixels();
    const pixels = underPaint(photo.pixels, paint);
    const { probabilities } = await network(pixels);

    pad.context.drawImage(photo.preview, 0, 0);
    pad.context.imageSmoothingEnabled = false;
    pad.context.drawImage(paint.canvas, 0, 0, photo.preview.width, photo.preview.height);
    widget.show(pixels, probabilities);

    const answer = widget.describe(probabilities);
    if (!paint.share) return `${photo.name}, with nothing covered. ${answer}`;
    const [first] = ranking(before);
    const change = `from ${percent(before[first])} to ${percent(probabilities[first])}`;
    return `Covering ${percent(paint.share)} takes ${widget.classes[first]} ${change}. ${answer}`;
  });
  const pad = new Pad(widget, () => widget.refresh());
  const picker = new PhotoPicker(widget, () => {
    widget.control("invert").checked = false;
    pad.set([]);
  });
  widget.control("invert").addEventListener("change", () => widget.refresh());

  // Each of the network's pixels is covered or not. The paint is the average colour of the training
  // pictures, which normalising turns into zero.
  function paintedPixels() {
    const { size, mean } = widget.preprocessing;
    const colour = mean.map((value) => 255 * value);
    const context = newCanvas(size, size);
    drawStrokes(context, pad.strokes, BRUSH);
    const paint = context.getImageData(0, 0, size, size);
    let count = 0;
    for (let place = 0; place < paint.data.length; place += 4) {
      const isBrushed = paint.data[place + 3] > 127;
      const isCovered = isBrushed !== widget.control("invert").checked;
      paint.data.set([...colour, isCovered ? 255 : 0], place);
      if (isCovered) count++;
    }
    context.putImageData(paint, 0, 0);
    return { canvas: context.canvas, share: count / size ** 2 };
  }

  function underPaint(pixels, paint) {
    const context = newCanvas(pixels.width, pixels.height);
    context.putImageData(pixels, 0, 0);
    context.drawImage(paint.canvas, 0, 0);
    return context.getImageData(0, 0, pixels.width, pixels.height);
  }
}
