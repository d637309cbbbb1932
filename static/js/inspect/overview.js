// The overview, and the dialog of all of a layer's maps: load what is in view, and choose a map and a cell.
import { addressWith } from "../page/address.js";
import { bindKeys } from "../page/keys.js";
import { player } from "../stage/player.js";
import { numbersOf, shape } from "../stage/stage.js";
import { Mosaic } from "./tiles.js";

const MOST_WIRES = 24;
const LOUPE_OFFSET = 14;
// Room for the heading of the layer that a click on the map scrolls to.
const LEAD_IN = 60;
// Maps load when they are this many pixels from being seen.
const AHEAD = 300;

const outline = ({ x, y, width, height }, grow = 0) =>
  `M${x - grow} ${y - grow}h${width + 2 * grow}v${height + 2 * grow}h${-width - 2 * grow}z`;

// The overview on the page now. A new picture or scale replaces it, and takes over its scroll position.
let overview = null;
const choosers = new WeakMap();

class MapChooser {
  constructor(element) {
    this.element = element;
    this.pane = element.querySelector(".pane");
    this.isAllMaps = element.matches(".all-maps");
    this.mosaics = [...element.querySelectorAll("[data-mosaic]")].map((each) => new Mosaic(each));
    this.marks = Object.fromEntries(["fed", "pointed", "chosen", "chosen-cell"].map((name) => [name, shape("path", name)]));
    this.loupe = element.appendChild(Object.assign(document.createElement("div"), { className: "loupe", hidden: true }));
    this.loupe.setAttribute("aria-hidden", "true");
    this.pane.addEventListener("pointermove", (event) => event.pointerType !== "touch" && this.point(this.#under(event)));
    this.pane.addEventListener("pointerleave", () => this.point(null));
    this.pane.addEventListener("blur", () => this.point(null));
    this.pane.addEventListener("click", (event) => this.#click(event));
    choosers.set(this.pane, this);
    this.pane.addEventListener("scroll", () => this.#scrolled());
    this.pane.addEventListener("wheel", (event) => this.#wheel(event), { passive: true });
    element.querySelector(".map")?.addEventListener("click", (event) => this.#travel(event));
    new ResizeObserver(() => this.#scrolled()).observe(this.pane);
  }

  mosaicOf = (layer) => (this.isAllMaps ? null : this.mosaics[layer + 1]);

  #load(mosaic) {
    mosaic.image.setAttribute("href", `${this.element.dataset.images}&layer=${mosaic.layer}&first=${mosaic.listed ? 0 : mosaic.first}`);
  }

  // Not an IntersectionObserver: WebKit's never reports a part of an SVG.
  #loadNear({ left, right, top, bottom }) {
    const isNear = (box) => box.right > left - AHEAD && box.left < right + AHEAD && box.bottom > top - AHEAD && box.top < bottom + AHEAD;
    const wanted = this.mosaics.filter(({ image }) => !image.hasAttribute("href") && isNear(image.getBoundingClientRect()));
    for (const mosaic of wanted) this.#load(mosaic);
  }

  #under({ target, clientX, clientY }) {
    const svg = target.closest("svg");
    if (!svg || target.closest("a")) return null;
    const point = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    return this.mosaics.filter((each) => each.svg === svg).map((each) => each.hit(point)).find(Boolean) ?? null;
  }

  #mark(name, mosaic, path) {
    this.marks[name].setAttribute("d", path ?? "");
    if (mosaic && this.marks[name].parentNode !== mosaic.svg) mosaic.svg.append(this.marks[name]);
  }

  point(hit) {
    if (hit?.mosaic === this.pointed?.mosaic && hit?.slot === this.pointed?.slot) return;
    this.pointed = hit;
    this.pane.classList.toggle("aiming", Boolean(hit));
    this.loupe.hidden = !hit;
    for (const arc of this.element.querySelectorAll("[data-skip]")) {
      arc.classList.toggle("lit", Boolean(hit) && arc.dataset.skip.endsWith(` ${hit.mosaic.layer}`));
    }
    this.#mark("pointed", hit?.mosaic, hit && outline(hit.mosaic.box(hit.slot), 1.5));
    this.#mark("fed", hit?.mosaic, hit && this.#wires(hit));
    if (hit) this.#magnify(hit);
  }

  #wires({ mosaic, slot }) {
    const end = mosaic.box(slot);
    const [toX, toY] = [mosaic.x, end.y + end.height / 2];
    return mosaic.sources(mosaic.mapAt(slot), this.mosaicOf).flatMap(({ source, slots }) => {
      const rows = [...new Set(slots.map((each) => source.box(each).y + source.height / 2))];
      const x = source.box(source.lanes - 1).x + source.width;
      const wires = rows
        .filter((_, row) => source.layer === mosaic.layer - 1 && row % Math.ceil(rows.length / MOST_WIRES) === 0)
        .map((y) => `M${x} ${y}C${(x + toX) / 2} ${y} ${(x + toX) / 2} ${toY} ${toX} ${toY}`);
      return [...wires, ...(slots.length <= MOST_WIRES ? slots.map((each) => outline(source.box(each))) : [])];
    }).join("");
  }

  #magnify({ mosaic, slot }) {
    const { x, y, width, height } = mosaic.box(slot);
    const caption = Object.assign(document.createElement("p"), { textContent: mosaic.name });
    caption.prepend(Object.assign(document.createElement("b"), { textContent: mosaic.describe(slot) }));
    this.loupe.replaceChildren(caption);
    if (mosaic.shape[1] > 1 && mosaic.shape[2] > 1) {
      const view = shape("svg", "picture");
      view.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
      view.append(mosaic.image.cloneNode());
      this.loupe.prepend(view);
    }
    const tile = this.marks.pointed.getBoundingClientRect();
    const { offsetWidth, offsetHeight } = this.loupe;
    const fitsRight = tile.right + LOUPE_OFFSET + offsetWidth < innerWidth;
    const left = fitsRight ? tile.right + LOUPE_OFFSET : Math.max(0, tile.left - LOUPE_OFFSET - offsetWidth);
    const top = Math.max(4, Math.min(innerHeight - offsetHeight - 4, (tile.top + tile.bottom - offsetHeight) / 2));
    this.loupe.style.translate = `${left}px ${top}px`;
  }

  #click(event) {
    if (event.ctrlKey || event.metaKey) return;
    const heading = event.target.closest("[data-heading]");
    if (heading && this.#staysOnPage) {
      event.preventDefault();
      player.open(heading.getAttribute("href"));
    }
    const hit = this.#under(event);
    if (hit) this.#choose(hit);
  }

  get #staysOnPage() {
    return document.getElementById("tools") !== null;
  }

  #choose({ mosaic: { layer, shape }, cell }) {
    const address = addressWith(this.element.dataset.address, { layer, cell });
    if (!this.#staysOnPage) return location.assign(address);
    this.element.closest("dialog")?.close();
    this.point(null);
    player.pause();
    if (player.walk?.layer !== layer) return player.open(address);
    player.go(cell.reduce((position, index, axis) => position * shape[axis] + index));
  }

  press(key) {
    const from = this.pointed ?? this.resting;
    if (key === "Enter") return from ? this.#choose(from) : false;
    const to = from ? this.#neighbour(from, key) : key.startsWith("Arrow") && [this.mosaics[0], 0];
    if (!to) return false;
    const [mosaic, slot] = to;
    this.#reveal(mosaic, slot);
    this.point((this.resting = { mosaic, slot, cell: mosaic.cellOf(slot) }));
    this.element.querySelector("[role=status]").textContent = `${mosaic.name}. ${mosaic.describe(slot)}`;
  }

  #neighbour({ mosaic, slot }, key) {
    const { lanes, filled } = mosaic;
    const beside = (steps) => this.mosaics[Math.max(0, Math.min(this.mosaics.length - 1, this.mosaics.indexOf(mosaic) + steps))];
    const level = (other, last) => [other, other === mosaic ? slot : other.level(mosaic.box(slot).y + mosaic.height / 2, last)];
    const jump = { Home: -Infinity, End: Infinity, PageUp: -10, PageDown: 10 }[key];
    if (jump) return level(beside(jump), false);
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -lanes, ArrowDown: lanes }[key];
    const sideways = key === "ArrowLeft" || key === "ArrowRight";
    const inside = slot + step >= 0 && slot + step < filled;
    if (this.isAllMaps) {
      const next = inside ? mosaic : beside(Math.sign(step));
      return [next, next.slotOf(mosaic.mapAt(slot) + step) ?? (next === mosaic ? slot : 0)];
    }
    // A ribbon of entries is crossed in one step.
    const sameRow = inside && mosaic.across > mosaic.width && Math.floor((slot + step) / lanes) === Math.floor(slot / lanes);
    if (sideways && !sameRow) return level(beside(step), step < 0);
    return [mosaic, inside ? slot + step : slot];
  }

  // Scrolls only if a tile is out of sight, and then brings it to the middle.
  #reveal(mosaic, slot) {
    const box = mosaic.box(slot);
    const matrix = mosaic.svg.getScreenCTM();
    const [from, to] = [new DOMPoint(box.x, box.y), new DOMPoint(box.x + box.width, box.y + box.height)].map((each) => each.matrixTransform(matrix));
    const view = this.pane.getBoundingClientRect();
    const top = view.top + (this.pane.querySelector(".heads")?.getBoundingClientRect().height ?? 0);
    if (from.x < view.left || to.x > view.right) this.pane.scrollLeft += (from.x + to.x - view.left - view.right) / 2;
    if (from.y < top || to.y > view.bottom) this.pane.scrollTop += (from.y + to.y - top - view.bottom) / 2;
  }

  // Marks the stage's cursor, turning a column to the page that holds its map.
  showCursor() {
    const mosaic = player.walk && this.mosaicOf(player.walk.layer);
    const [map, row, column] = mosaic ? player.cell : [];
    if (mosaic && !mosaic.listed && mosaic.slotOf(map) === null) {
      mosaic.first = map - (map % mosaic.count);
      this.#load(mosaic);
    }
    const slot = mosaic?.slotOf(map) ?? null;
    const box = slot === null ? null : mosaic.box(slot);
    const [, rows, columns] = mosaic?.shape ?? [];
    const [width, height] = [box?.width / columns, box?.height / rows];
    this.#mark("chosen", mosaic, box && outline(box, 2));
    this.#mark("chosen-cell", mosaic, box && rows * columns > 1 ? outline({ x: box.x + column * width, y: box.y + row * height, width, height }, 1) : null);
    const place = `${mosaic?.layer} ${map}`;
    if (place === this.shownPlace) return;
    this.shownPlace = place;
    for (const heading of this.element.querySelectorAll("[data-heading]")) {
      heading.classList.toggle("current", Number(heading.dataset.heading) === mosaic?.layer);
    }
    if (mosaic) this.#reveal(mosaic, slot ?? 0);
    if (box) this.resting = { mosaic, slot, cell: player.cell };
  }

  #scrolled() {
    const { scrollLeft, scrollTop } = this.pane;
    const view = this.pane.getBoundingClientRect();
    // It has left the page, or its dialog is closed.
    if (!view.width) return;
    this.scroll = { left: scrollLeft, top: scrollTop };
    for (const link of this.element.querySelectorAll("[data-layers]")) {
      const [first, last] = numbersOf(link.dataset.layers).map((layer) => this.#screenLeftOf(layer));
      link.classList.toggle("in-view", first < view.right && last >= view.left);
    }
    this.#loadNear(view);
  }

  #screenLeftOf(layer) {
    const { x, svg } = this.mosaicOf(layer);
    return new DOMPoint(x, 0).matrixTransform(svg.getScreenCTM()).x;
  }

  // A plain mouse wheel has no sideways roll.
  #wheel({ deltaX, deltaY, ctrlKey }) {
    const pageScrolls = document.documentElement.scrollHeight > innerHeight;
    if (!deltaX && !ctrlKey && !pageScrolls && this.pane.scrollHeight <= this.pane.clientHeight + 1) this.pane.scrollLeft += deltaY;
  }

  // A volume of the map brings its layers into view.
  #travel(event) {
    const link = event.target.closest("[data-layers]");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const [first] = numbersOf(link.dataset.layers);
    this.pane.scrollLeft += this.#screenLeftOf(first) - this.pane.getBoundingClientRect().left - LEAD_IN;
  }
}

export function mount(element) {
  const chooser = new MapChooser(element);
  if (chooser.isAllMaps) return;
  if (overview?.scroll) chooser.pane.scrollTo(overview.scroll);
  overview = chooser;
  overview.showCursor();
}

player.addEventListener("show", () => overview?.showCursor());
document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  // Only a morph keeps the overview; Back and Forward replace it.
  if (overview?.element.isConnected && ctx.swap === "outerMorph") ctx.request.headers["Convlens-Overview"] = overview.element.id;
});
// The player says nothing when the stage closes.
document.addEventListener("htmx:after:settle", () => player.walk || overview?.showCursor());

const inPane = (keys, does) => ({ keys, does, within: ".pane", priority: 1, act: ({ target, key }) => choosers.get(target)?.press(key) ?? choosers.has(target) });
bindKeys(
  inPane(["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"], "In the overview: choose a map"),
  inPane(["Home", "End", "PageUp", "PageDown"], "In the overview: the first or last layer, or ten along"),
  inPane(["Enter"], "In the overview: explain the map"),
);
