// Let the reader pick a sample, choose a file or drop one, and read it as `vislib predict` would.

// Two kinds of file that a browser opens, but not as vislib does, and the bytes that mark them.
const MISREAD = {
  // Its orientation tag, in either byte order, is from 2 to 8. A browser may leave it on its side.
  "a WebP that is tagged as turned":
    /^RIFF.{4}WEBP.*(\x01\x12\0\x03\0\0\0\x01\0|\x12\x01\x03\0\x01\0\0\0)[\x02-\x08]/s,
  // A sensor may use only 12 of the bits, which a browser shows as nearly black.
  "a grey PNG of 16 bits": /^.PNG.{8}IHDR.{8}\x10\0/s,
};

class PhotoPicker {
  #name;
  #getFile;
  #photo;

  constructor(widget, onChange) {
    const [sample, chooser] = [widget.control("sample"), widget.control("file")];
    const pick = (name, getFile) => {
      [this.#name, this.#getFile, this.#photo] = [name, getFile, null];
    };
    const pickSample = () => {
      const { text, value } = sample.selectedOptions[0];
      pick(text, () => loadFile(value));
    };
    const pickOwn = (file) => {
      if (!file) return widget.say("That is not a file. Save the picture, and then choose it.");
      sample.value = "";
      pick(file.name, () => file);
      onChange();
    };

    this.size = widget.preprocessing.size;
    pickSample();
    sample.addEventListener("change", () => {
      pickSample();
      onChange();
    });
    widget.control("choose").addEventListener("click", () => chooser.click());
    chooser.addEventListener("change", () => {
      if (chooser.files.length) pickOwn(chooser.files[0]);
      chooser.value = ""; // or choosing the same file again would be no change
    });
    widget.root.addEventListener("dragover", (event) => event.preventDefault());
    widget.root.addEventListener("drop", (event) => {
      event.preventDefault(); // or the browser would leave the book to show the file
      pickOwn(event.dataTransfer.files[0]);
    });
  }

  // The photo's name, a preview, and its pixels at the network's size. Each is read only once.
  current() {
    return (this.#photo ??= readPhoto(this.#name, this.#getFile(), this.size));
  }
}

async function readPhoto(name, file, size) {
  const picture = await decode(name, await file);
  const background = isAllPale(picture) ? "black" : "white";
  const pixels = shrink(picture, size, background);
  const preview = centralSquare(picture, 560, background);
  picture.close();
  return { name, pixels, preview };
}

// The browser turns the photo upright, and brings its colours to the standard ones.
async function decode(name, file) {
  const advice = "save a copy as a JPEG, or give it to vislib predict.";
  const picture = await createImageBitmap(file).catch(() => {
    throw new LiveError(
      `${name}: this is not a picture that your browser can read. ` +
        `If it is a photo, such as a HEIC from an iPhone, ${advice}`,
    );
  });
  const bytes = new TextDecoder("latin1").decode(await file.arrayBuffer());
  for (const [kind, pattern] of Object.entries(MISREAD)) {
    if (pattern.test(bytes)) {
      throw new LiveError(`${name}: browsers can misread ${kind}. Please ${advice}`);
    }
  }
  return picture;
}

// Transparent parts are laid on white, unless the rest is so pale that it would vanish.
function isAllPale(picture) {
  const tile = 1024;
  let anyVisible = false;
  for (let top = 0; top < picture.height; top += tile) {
    for (let left = 0; left < picture.width; left += tile) {
      const bytes = readPart(picture, left, top, tile, tile, "transparent");
      for (let place = 0; place < bytes.length; place += 4) {
        if (bytes[place + 3] === 0) continue;
        if (Math.min(bytes[place], bytes[place + 1], bytes[place + 2]) <= 220) return false;
        anyVisible = true;
      }
    }
  }
  return anyVisible;
}

function centralSquare(picture, side, background) {
  const context = newCanvas(side, side);
  const scale = side / Math.min(picture.width, picture.height);
  const [width, height] = [scale * picture.width, scale * picture.height];
  context.fillStyle = background;
  context.fillRect(0, 0, side, side);
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, (side - width) / 2, (side - height) / 2, width, height);
  return context.canvas;
}
