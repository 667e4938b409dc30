// What the widgets share: loading the network when it is needed, the chart, and the answer in words.

class Widget {
  #network;
  #isStale = false;
  #announcement;

  // `work` is given the network, shows the answer to whatever the controls now hold, and returns
  // that answer as a sentence.
  constructor(name, work) {
    this.root = document.querySelector(`.live[data-widget="${name}"]`);
    this.preprocessing = JSON.parse(this.root.dataset.preprocessing);
    this.rows = [...this.root.querySelectorAll(".live-chart li")];
    this.classes = this.rows.map((row) => row.firstElementChild.textContent);
    this.work = work;

    const watcher = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      watcher.disconnect();
      this.refresh();
    });
    watcher.observe(this.root);
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  control(name) {
    return this.find(`[name="${name}"]`);
  }

  // Changes that arrive while the network is busy are answered together, by one more run.
  async refresh() {
    this.#isStale = true;
    if (this.root.classList.contains("live-busy")) return;
    this.root.classList.add("live-busy");
    if (!this.#network) this.say("Loading the network ...");
    this.#network ??= loadNetwork(this.root.dataset.network, this.preprocessing);
    while (this.#isStale) {
      this.#isStale = false;
      try {
        this.say(await this.work(await this.#network));
      } catch (error) {
        this.clear();
        const isOurs = error instanceof LiveError;
        this.say(isOurs ? error.message : `The network cannot run in this browser (${error}).`);
      }
    }
    this.root.classList.remove("live-busy");
  }

  say(text) {
    this.find(".live-answer").textContent = text;
    // A screen reader is told only after a pause, and not at every move of the pen.
    clearTimeout(this.#announcement);
    this.#announcement = setTimeout(() => (this.find("[role=status]").textContent = text), 400);
  }

  show(pixels, probabilities) {
    this.find(".live-input").getContext("2d").putImageData(pixels, 0, 0);
    for (const [index, row] of this.rows.entries()) {
      row.style.setProperty("--share", probabilities[index]);
      row.lastElementChild.textContent = percent(probabilities[index]);
      row.classList.toggle("live-best", index === ranking(probabilities)[0]);
    }
  }

  // So that an earlier picture's answer is never taken for this one's.
  clear() {
    for (const canvas of this.root.querySelectorAll("canvas")) canvas.getContext("2d").reset();
    for (const row of this.rows) {
      row.removeAttribute("style");
      row.removeAttribute("class");
      row.lastElementChild.textContent = "";
    }
  }

  describe(probabilities) {
    const named = (index) => `${this.classes[index]} (${percent(probabilities[index])})`;
    const [first, second] = ranking(probabilities);
    return `The network says ${named(first)}. Its next choice is ${named(second)}.`;
  }
}

// The classes' numbers, from the most likely to the least.
function ranking(probabilities) {
  return [...probabilities.keys()].sort((one, other) => probabilities[other] - probabilities[one]);
}

function percent(share) {
  return `${Math.round(100 * share)}%`;
}
