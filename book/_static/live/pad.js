// Collect strokes from a finger, a mouse or the keyboard. A stroke is a list of [x, y], from 0 to 1.

const PAD_STEPS = 16; // presses of an arrow key to cross the pad
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

class Pad {
  strokes = [];
  #pen = [0.5, 0.5];
  #isDown = false;
  #pointer = null; // the one that is drawing, so that a second finger is ignored

  constructor(widget, onChange) {
    this.element = widget.find(".live-pad");
    this.context = widget.find(".live-pad canvas").getContext("2d");
    this.announcer = widget.find(".live-pen-place");
    this.onChange = onChange;

    const on = (type, handle) => this.element.addEventListener(type, handle);
    on("pointerdown", (event) => this.#press(event));
    on("pointermove", (event) => event.pointerId === this.#pointer && this.#follow(event));
    on("lostpointercapture", (event) => event.pointerId === this.#pointer && this.#lift());
    on("keydown", (event) => this.#type(event));
    on("blur", () => this.#pointer === null && this.#lift());
    widget.control("undo").addEventListener("click", () => this.set(this.strokes.slice(0, -1)));
    widget.control("clear").addEventListener("click", () => this.set([]));
  }

  set(strokes) {
    this.#lift();
    this.strokes = strokes;
    this.onChange();
  }

  #lower() {
    this.#isDown = true;
    this.element.classList.add("live-pen-down");
    this.strokes.push([this.#pen]);
    this.onChange();
  }

  #lift() {
    [this.#isDown, this.#pointer] = [false, null];
    this.element.classList.remove("live-pen-down");
  }

  #moveTo(point) {
    this.#pen = point.map((value) => Math.min(Math.max(value, 0), 1));
    this.element.style.setProperty("--x", this.#pen[0]);
    this.element.style.setProperty("--y", this.#pen[1]);
    if (!this.#isDown) return;
    this.strokes.at(-1).push(this.#pen);
    this.onChange();
  }

  #follow({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    this.#moveTo([(clientX - left) / width, (clientY - top) / height]);
  }

  #press(event) {
    if (event.button !== 0 || this.#pointer !== null) return;
    this.#lift();
    this.#pointer = event.pointerId;
    this.element.setPointerCapture(event.pointerId);
    this.#follow(event);
    this.#lower();
  }

  #type(event) {
    const arrow = ARROWS[event.key];
    if (!(arrow || event.key === " ") || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation(); // the arrow keys can also turn the page
    if (arrow) this.#moveTo(this.#pen.map((value, axis) => value + arrow[axis] / PAD_STEPS));
    else if (event.repeat) return;
    else if (this.#isDown) this.#lift();
    else this.#lower();
    const [across, down] = this.#pen.map((value) => Math.round(value * PAD_STEPS));
    const state = this.#isDown ? "Drawing" : "Pen lifted";
    this.announcer.textContent = `${state}: column ${across}, row ${down}, of ${PAD_STEPS}.`;
  }
}

// Draw white strokes on a square canvas. The pen's width is a share of its side.
function drawStrokes(context, strokes, penWidth) {
  const side = context.canvas.width;
  context.reset();
  context.scale(side, side);
  Object.assign(context, { lineWidth: penWidth, lineCap: "round", lineJoin: "round" });
  context.strokeStyle = "white";
  for (const stroke of strokes) {
    const [x, y] = stroke[0];
    context.moveTo(x + 0.001, y); // a line of no length would leave no dot
    for (const point of stroke) context.lineTo(...point);
  }
  context.stroke();
}
