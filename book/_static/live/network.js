// Run a network that vislib exported, with ONNX Runtime Web.

async function loadNetwork(name, { mean, std }) {
  const [model, engine, launcher] = await Promise.all([
    loadFile(`${name}.onnx`),
    loadFile("ort-wasm-simd-threaded.wasm"),
    loadFile("ort-wasm-simd-threaded.mjs"),
    runScript("ort.wasm.min.js"),
  ]);
  // Left to itself, the runtime would fetch these two.
  ort.env.wasm.wasmBinary = await engine.arrayBuffer();
  ort.env.wasm.wasmPaths = {
    mjs: URL.createObjectURL(new Blob([launcher], { type: "text/javascript" })),
  };
  ort.env.wasm.numThreads = 1; // more would need special headers from a server
  const session = await ort.InferenceSession.create(await model.arrayBuffer());

  return async (picture) => {
    const outputs = await session.run({ pictures: normalise(picture, mean, std) });
    const [logits, ...layers] = session.outputNames.map((output) => outputs[output]);
    return { probabilities: softmax([...logits.data]), layers };
  };
}

// A canvas keeps each pixel's red, green, blue and opacity together. A network wants whole channels.
function normalise({ data, width, height }, mean, std) {
  const area = width * height;
  const values = Float32Array.from({ length: mean.length * area }, (_, index) => {
    const channel = Math.floor(index / area);
    return (data[4 * (index % area) + channel] / 255 - mean[channel]) / std[channel];
  });
  return new ort.Tensor("float32", values, [1, mean.length, height, width]);
}

function softmax(logits) {
  const largest = Math.max(...logits);
  const shares = logits.map((logit) => Math.exp(logit - largest));
  const total = shares.reduce((sum, share) => sum + share);
  return shares.map((share) => share / total);
}
