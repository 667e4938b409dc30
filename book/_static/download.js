// A page that was opened from disk may neither fetch a file nor download it by a link, but it may
// run a script. So each source has a twin, from tooling/pages/downloads.py, that calls saveSource.

function saveSource(name, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest(".btn-download-source-button");
  if (!button) return;
  event.preventDefault();
  const script = document.createElement("script");
  script.src = `${button.href}.js`;
  document.head.append(script);
});
