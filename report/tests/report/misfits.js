// Given [path, svg] pairs and a font, lists the labels that leave their figure or run into another label.
(figures, font) => figures.flatMap(([path, source]) => {
  document.body.innerHTML = source;
  const svg = document.querySelector("svg");
  Object.assign(svg.style, { fontFamily: font, textRendering: "geometricPrecision" });
  const frame = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll("text")].map((text) => ({ text, box: text.getBoundingClientRect() }));
  const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
  const cut = labels.filter(({ box }) =>
    shared(box, frame, "left", "right") < box.width - 1 || shared(box, frame, "top", "bottom") < box.height - 2);
  // The box of a turned label covers much more than its letters, and every box has room above and below them.
  const level = labels.filter(({ text }) => !text.hasAttribute("transform"));
  const collide = (a, b) => shared(a.box, b.box, "left", "right") > 1 && shared(a.box, b.box, "top", "bottom") > 5;
  const crowded = level.filter((label, index) => level.slice(0, index).some((other) => collide(label, other)));
  const named = (fault) => ({ text }) => `${path}: "${text.textContent}" ${fault}`;
  return [...cut.map(named("is cut")), ...crowded.map(named("overlaps"))];
})
