() => {
  const shown = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const svg = document.querySelector("[data-stage] svg"), scale = svg.getScreenCTM().a;
  const stage = svg.getBoundingClientRect(), faults = [];
  // A line's box is taller than its letters, so the ink is taken from the baseline.
  const texts = [...svg.querySelectorAll("text")].filter(shown).map((text) => {
    const size = parseFloat(getComputedStyle(text).fontSize) * scale, { left, right } = text.getBoundingClientRect();
    const bottom = text.getAttribute("y") * scale + svg.getScreenCTM().f;
    return { text, words: text.textContent, size, left, right, top: bottom - 0.73 * size, bottom };
  });
  texts.forEach((one, index) => {
    if (one.left < stage.left || one.right > stage.right || one.top < stage.top || one.bottom > stage.bottom) {
      faults.push(`"${one.words}" is clipped`);
    }
    for (const other of texts.slice(index + 1)) {
      const apart = one.right <= other.left || other.right <= one.left || one.bottom <= other.top || other.bottom <= one.top;
      // The window's cells are drawn over the same cells of the input, on paper of their own.
      const covered = one.text.closest("[data-grid=input]") && other.text.closest("[data-grid=window]");
      if (!apart && !covered) faults.push(`"${one.words}" overlaps "${other.words}"`);
    }
  });
  const sentence = document.querySelector("[data-sentence]").getBoundingClientRect(), root = document.documentElement;
  if (sentence.top < stage.bottom || sentence.bottom > innerHeight) faults.push("the sentence does not fit");
  if (root.scrollHeight > innerHeight || root.scrollWidth > innerWidth) faults.push("the page scrolls");
  const figures = texts.filter(({ text }) => text.closest(".num"));
  return { smallest: Math.min(999, ...figures.map(({ size }) => size)), faults };
}
