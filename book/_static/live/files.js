// A page that was opened from disk may not fetch a file, but it may run a script. So the build
// turns each file into a script that calls receiveFile with its bytes, compressed and in base 64.

const LIVE_FILES = new URL("files/", document.currentScript.src);

// A failure whose message is written for the reader.
class LiveError extends Error {}

function runScript(name) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = new URL(name, LIVE_FILES);
    script.onload = () => resolve(script);
    script.onerror = () =>
      reject(new LiveError(`Could not load _static/live/files/${name}. Try reloading the page.`));
    document.head.append(script);
  });
}

function receiveFile(packed) {
  document.currentScript.packed = packed;
}

async function loadFile(name) {
  const script = await runScript(`${name}.js`);
  script.remove();
  const { body } = await fetch(`data:application/gzip;base64,${script.packed}`);
  return new Response(body.pipeThrough(new DecompressionStream("gzip"))).blob();
}
