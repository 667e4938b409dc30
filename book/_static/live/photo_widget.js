// Chapter 10: give a photo to the CIFAR-10 network.

{
  const widget = new Widget("photo", async (network) => {
    const { name, pixels, preview } = await picker.current();
    const { probabilities } = await network(pixels);
    widget.find(".live-photo").getContext("2d").drawImage(preview, 0, 0);
    widget.show(pixels, probabilities);
    return `${name}. ${widget.describe(probabilities)}`;
  });
  const picker = new PhotoPicker(widget, () => widget.refresh());
}
