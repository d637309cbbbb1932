([inPictures, elsewhere]) => {
  const shown = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const faults = new Set();
  for (const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT); texts.nextNode(); ) {
    const { data, parentElement: element } = texts.currentNode;
    if (!/\d/.test(data) || element.closest("script, title, option, .unseen, .projector-tools") || !shown(element)) continue;
    const size = parseFloat(getComputedStyle(element).fontSize) * (element.getScreenCTM?.().a ?? 1);
    // Layout rounds a picture's size to a 64th of a pixel.
    if (size + 0.01 < (element instanceof SVGElement ? inPictures : elsewhere)) faults.add(`"${data.trim()}" is ${size.toFixed(1)} px`);
  }
  const words = [...document.querySelectorAll(".pane text")].filter(shown).map((text) => [text, text.getBoundingClientRect()]);
  for (const [text, one] of words) {
    const touches = ([, other]) => other !== one && Math.abs(one.top - other.top) < 2 && one.left < other.right && other.left < one.right;
    if (words.some(touches)) faults.add(`"${text.textContent}" touches its neighbour`);
  }
  const stage = document.querySelector("[data-stage]");
  if (stage && (stage.scrollHeight > stage.clientHeight + 1 || stage.scrollWidth > stage.clientWidth + 1)) faults.add("the stage scrolls");
  if (stage?.getBoundingClientRect().bottom > innerHeight + 1) faults.add("the stage runs below the fold");
  if (document.documentElement.scrollWidth > innerWidth) faults.add("the page scrolls sideways");
  return [...faults];
}
