// Chapter 8: draw a digit, and watch it pass through the CNN.

{
  // As shares of the picture's side. MNIST's digits fit in 20 of its 28 pixels.
  const [PEN, BOX] = [2.4 / 28, 20 / 28];

  const widget = new Widget("digit", async (network) => {
    if (!pad.strokes.length) {
      widget.clear();
      for (const note of widget.root.querySelectorAll(".live-layers span")) note.textContent = "";
      return "Draw a digit, or pick an example.";
    }
    const strokes = widget.control("centre").checked ? centred(pad.strokes) : pad.strokes;
    const shift = widget.control("shift").valueAsNumber / size;
    const pixels = toPixels(mapPoints(strokes, ([x, y]) => [x + shift, y]));
    const { probabilities, layers } = await network(pixels);
    widget.show(pixels, probabilities);
    for (const [index, canvas] of widget.root.querySelectorAll(".live-layers canvas").entries()) {
      showLayer(canvas, layers[index]);
    }
    return widget.describe(probabilities);
  });
  const { size } = widget.preprocessing;
  const example = widget.control("example");
  let examples;

  const pad = new Pad(widget, () => {
    example.value = ""; // what is on the pad is now the reader's own
    redraw();
  });
  example.addEventListener("change", async () => {
    examples ??= loadFile("digits.json").then(async (file) => JSON.parse(await file.text()));
    const digits = await examples.catch((error) => widget.say(error.message));
    if (!digits) return;
    pad.strokes = structuredClone(digits[example.value] ?? []);
    redraw();
  });
  widget.control("centre").addEventListener("change", redraw);
  widget.control("shift").addEventListener("input", ({ target }) => {
    widget.find(".live-shift").textContent = target.value;
    redraw();
  });

  function redraw() {
    drawStrokes(pad.context, pad.strokes, PEN);
    widget.refresh();
  }

  function mapPoints(strokes, change) {
    return strokes.map((stroke) => stroke.map(change));
  }

  function toPixels(strokes) {
    const context = newCanvas(10 * size, 10 * size);
    drawStrokes(context, strokes, PEN);
    return shrink(context.canvas, size, "black");
  }

  // Fit the strokes to the box, and then put their centre of mass where MNIST has it.
  function centred(strokes) {
    const axes = [0, 1].map((axis) => strokes.flat().map((point) => point[axis]));
    const extents = axes.map((values) => Math.max(...values) - Math.min(...values));
    const middle = axes.map((values) => (Math.max(...values) + Math.min(...values)) / 2);
    const scale = (BOX - PEN) / Math.max(...extents, PEN); // a dot stays a dot
    const fitted = mapPoints(strokes, (point) =>
      point.map((value, axis) => 0.5 + scale * (value - middle[axis])),
    );
    const move = centreOfMass(toPixels(fitted)).map((place) => Math.round(size / 2 - place));
    return mapPoints(fitted, (point) => point.map((value, axis) => value + move[axis] / size));
  }

  function centreOfMass({ data }) {
    let [x, y, total] = [0, 0, 0];
    for (let pixel = 0; pixel < size * size; pixel++) {
      x += data[4 * pixel] * (pixel % size);
      y += data[4 * pixel] * Math.floor(pixel / size);
      total += data[4 * pixel];
    }
    return [x / total, y / total];
  }

  // One tile for each channel. Zero is black, and the layer's largest value is white.
  function showLayer(canvas, { data, dims: [, channels, side = 1] }) {
    const columns = Number(canvas.dataset.columns);
    const gap = side > 1 ? 1 : 0;
    canvas.width = columns * (side + gap) - gap;
    canvas.height = Math.ceil(channels / columns) * (side + gap) - gap;
    const tiles = new ImageData(canvas.width, canvas.height);
    const largest = Math.max(...data);
    for (const [index, value] of data.entries()) {
      const channel = Math.floor(index / side ** 2);
      const x = (channel % columns) * (side + gap) + (index % side);
      const y = Math.floor(channel / columns) * (side + gap) + (Math.floor(index / side) % side);
      const grey = 255 * Math.sqrt(value / largest); // the root brings out faint values
      tiles.data.set([grey, grey, grey, 255], 4 * (y * canvas.width + x));
    }
    canvas.getContext("2d").putImageData(tiles, 0, 0);
    const active = data.filter((value) => value > 0).length / data.length;
    canvas.parentElement.querySelector("span").textContent = `, ${percent(active)} above zero`;
  }
}
