// Measures the stage, so that the server can choose the detail that suits it. No digit is drawn below the least size.
import { player } from "./player.js";

// The size of the smallest text in a picture's own units, as in svg.py.
const TEXT = 24;
// Spaces are rounded down to this, so that similar screens share cached pages.
const GRAIN = 20;
const SETTLE_MS = 120;

// Pixels for each of a picture's units.
const leastScale = (stage) => parseFloat(getComputedStyle(stage).fontSize) / TEXT;

// The stage's width and height in those units. Null on a page without one.
export function measure(stage = document.querySelector("[data-stage]")) {
  return stage && [stage.offsetWidth, stage.offsetHeight].map((side) => Math.floor(side / leastScale(stage) / GRAIN) * GRAIN);
}

export const spaceHeader = () => (player.walk ? { "Convlens-Space": measure().join("x") } : {});
export const holds = (space, size) => size.every((side, axis) => side <= space[axis]);

// A page arrives with the server's guess, which stands unless it is wrong or wasteful.
function suits(walk, space, { resized }) {
  const [across, down] = space.map((side, axis) => side / walk.space[axis]);
  const turned = space[0] < space[1] !== walk.space[0] < walk.space[1];
  const roomier = Math.max(across, down) > 1.25 && (resized || !walk.hasAllDetail);
  return (across === 1 && down === 1) || (holds(space, walk.size) && !turned && !roomier);
}

let asked;

function fit({ resized = false } = {}) {
  if (!player.walk || player.travelling) return;
  const { walk, stage } = player;
  const space = measure();
  const wish = `${walk.address} ${space}`;
  const refitting = wish !== asked && !suits(walk, space, { resized }) && player.host.refit(space);
  if (refitting) asked = wish;
  // A picture that cannot fit is scrolled, and never shrunk.
  const [minWidth, minHeight] = walk.size.map((side) => (refitting ? "" : `${Math.ceil(side * leastScale(stage.element))}px`));
  Object.assign(stage.svg.style, { minWidth, minHeight });
  const scrolls = !refitting && !holds(space, walk.size);
  if (scrolls) stage.element.tabIndex = 0;
  else stage.element.removeAttribute("tabindex");
}

let timer;
let known;
const resizes = new ResizeObserver(() => {
  const [was, now] = [known, (known = `${measure()}`)];
  clearTimeout(timer);
  if (was && was !== now) timer = setTimeout(fit, SETTLE_MS, { resized: true });
});

player.addEventListener("mount", () => {
  resizes.disconnect();
  resizes.observe(player.stage.element, { box: "border-box" });
  fit();
});
