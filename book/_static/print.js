// Print in the light theme with every hint and solution open, then put the page back as it was.

addEventListener("beforeprint", () => {
  const settings = document.documentElement.dataset;
  const theme = settings.theme;
  const folded = document.querySelectorAll("article details:not([open])");
  if (theme === "light" && !folded.length) return; // a browser may announce one printing twice

  settings.theme = "light";
  for (const details of folded) details.open = true;
  const restore = () => {
    settings.theme = theme;
    for (const details of folded) details.open = false;
  };
  addEventListener("afterprint", restore, { once: true });
});
