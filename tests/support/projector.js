() => {
  const shown = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const svg = document.querySelector("[data-stage] svg"), scale = svg.getScreenCTM().a;
  const stage = svg.parentElement.getBoundingClientRect(), faults = [];
  const outside = (one, frame, slack = 0) =>
    one.left < frame.left - slack || one.right > frame.right + slack || one.top < frame.top - slack || one.bottom > frame.bottom + slack;
  const apart = (one, other, slack = 0) =>
    one.right <= other.left + slack || other.right <= one.left + slack || one.bottom <= other.top + slack || other.bottom <= one.top + slack;
  // A line's box is taller than its letters, so the ink is taken from the baseline.
  const texts = [...svg.querySelectorAll("text")].filter(shown).map((text) => {
    const size = parseFloat(getComputedStyle(text).fontSize) * scale, { left, right } = text.getBoundingClientRect();
    const bottom = text.getAttribute("y") * scale + svg.getScreenCTM().f;
    return { text, words: text.textContent, size, left, right, top: bottom - 0.73 * size, bottom };
  });
  texts.forEach((one, index) => {
    if (outside(one, stage)) faults.push(`"${one.words}" is clipped`);
    for (const other of texts.slice(index + 1)) {
      // The window's cells are drawn over the same cells of the input, on paper of their own.
      const covered = one.text.closest("[data-grid=input], [data-grid=canvas]") && other.text.closest("[data-grid=window]");
      if (!apart(one, other) && !covered) faults.push(`"${one.words}" overlaps "${other.words}"`);
    }
  });
  const grids = [...svg.querySelectorAll("[data-grid] > .paper")].filter(shown).map((paper) => {
    const { left, right, top, bottom } = paper.getBoundingClientRect();
    return { words: paper.parentElement.dataset.grid, left, right, top, bottom };
  });
  grids.forEach((grid, index) => {
    if (outside(grid, stage)) faults.push(`the ${grid.words} grid is clipped`);
    // A grid holds its numbers, and a window lies on its map.
    for (const other of [...grids.slice(index + 1), ...texts]) {
      if (!apart(grid, other, 1) && outside(other, grid, 1) && outside(grid, other, 1)) faults.push(`"${other.words}" overlaps the ${grid.words} grid`);
    }
  });
  const sentence = document.querySelector("[data-sentence]").getBoundingClientRect(), root = document.documentElement;
  if (sentence.top < stage.bottom || sentence.bottom > innerHeight) faults.push("the sentence does not fit");
  if (root.scrollHeight > innerHeight || root.scrollWidth > innerWidth) faults.push("the page scrolls");
  const figures = texts.filter(({ words }) => /\d/.test(words));
  return { smallest: Math.min(999, ...figures.map(({ size }) => size)), faults };
}
