// Bring a picture's central square to a network's size, as vislib does with Pillow's bicubic filter.
// A canvas can shrink a picture too, but it skips most of the pixels, and so turns fine detail into
// false patterns. Here every pixel counts.

const STRIP = 256; // rows to read at a time, since a phone allows no canvas as large as its photos

function newCanvas(width, height) {
  return new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
}

// The bytes of one part of a picture, laid on a background.
function readPart(picture, left, top, width, height, background) {
  const context = newCanvas(width, height);
  context.fillStyle = background;
  context.fillRect(0, 0, width, height);
  context.drawImage(picture, -left, -top);
  return context.getImageData(0, 0, width, height).data;
}

function cubic(distance) {
  const x = Math.abs(distance);
  if (x < 1) return 1.5 * x ** 3 - 2.5 * x ** 2 + 1;
  return x < 2 ? -0.5 * x ** 3 + 2.5 * x ** 2 - 4 * x + 2 : 0;
}

// Along one axis, each new pixel is a weighted mean of the old ones from `start` up to `end`.
function kernels(length, side, size) {
  const step = side / size;
  const spread = Math.max(step, 1);
  return Array.from({ length: size }, (_, index) => {
    const centre = (length - side) / 2 + (index + 0.5) * step;
    const start = Math.max(Math.round(centre - 2 * spread), 0);
    const end = Math.min(Math.round(centre + 2 * spread), length);
    const weights = Float64Array.from({ length: end - start }, (_, offset) =>
      cubic((start + offset + 0.5 - centre) / spread),
    );
    const total = weights.reduce((sum, weight) => sum + weight);
    return { start, end, weights: weights.map((weight) => weight / total) };
  });
}

// The weighted mean of pixels that lie `stride` apart, as red, green, blue and opacity.
function blend(bytes, first, stride, weights) {
  let [red, green, blue] = [0, 0, 0];
  for (let index = 0, place = 4 * first; index < weights.length; index++, place += 4 * stride) {
    red += weights[index] * bytes[place];
    green += weights[index] * bytes[place + 1];
    blue += weights[index] * bytes[place + 2];
  }
  return [red, green, blue, 255];
}

function shrink(picture, size, background) {
  const side = Math.min(picture.width, picture.height);
  const [across, down] = [kernels(picture.width, side, size), kernels(picture.height, side, size)];
  const [left, top] = [across[0].start, down[0].start];
  const [width, height] = [across.at(-1).end - left, down.at(-1).end - top];

  // First shorten each row, and then each column of the result.
  const narrow = new Uint8ClampedArray(4 * size * height);
  for (let row = 0, strip; row < height; row++) {
    if (row % STRIP === 0) strip = readPart(picture, left, top + row, width, STRIP, background);
    for (const [column, { start, weights }] of across.entries()) {
      const first = (row % STRIP) * width + start - left;
      narrow.set(blend(strip, first, 1, weights), 4 * (row * size + column));
    }
  }
  const small = new ImageData(size, size);
  for (const [row, { start, weights }] of down.entries()) {
    for (let column = 0; column < size; column++) {
      const first = (start - top) * size + column;
      small.data.set(blend(narrow, first, size, weights), 4 * (row * size + column));
    }
  }
  return small;
}
