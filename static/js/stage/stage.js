// Paints frames that the server drew. It places things and never computes a value.
const SVG = "http://www.w3.org/2000/svg";
const FLIGHT = { duration: 420, easing: "cubic-bezier(0.5, 0, 0.3, 1)" };
export const calm = matchMedia("(prefers-reduced-motion: reduce)");

export const numbersOf = (text) => text.split(" ").map(Number);

export function shape(name, className) {
  const element = document.createElementNS(SVG, name);
  element.setAttribute("class", className);
  return element;
}

// A piece may have other markup for each beat.
const piecesAt = (frame, beat) => frame.pieces.map((piece) => (Array.isArray(piece) ? piece[beat] : piece));

export class Stage {
  constructor(element, walk, frame) {
    this.element = element;
    this.walk = walk;
    this.svg = element.querySelector("svg");
    this.slots = [...this.svg.querySelectorAll(":scope > [data-piece]")];
    this.painted = piecesAt(frame, walk.beat);
    this.flights = this.svg.appendChild(shape("g", "flight"));
  }

  // Without a frame, the window moves on and the old numbers go, so they never sit beside it.
  paint(frame, [row, column], beat, { glide, unfold }) {
    const { classList } = this.element;
    classList.toggle("waiting", !frame);
    classList.toggle("gliding", glide);
    classList.toggle("unfolding", unfold);
    if (this.flights.firstChild) this.flights.replaceChildren();
    if (frame) {
      this.withheld?.result.setAttribute("data-value", this.withheld.value);
      this.withheld = null;
      piecesAt(frame, beat).forEach((piece, slot) => {
        if (piece === this.painted[slot]) return;
        this.slots[slot].innerHTML = this.painted[slot] = piece;
        this.grids = null;
      });
      this.svg.setAttribute("aria-label", frame.says[beat]);
    } else if (!this.withheld) {
      const result = this.svg.querySelector("[data-value]");
      this.withheld = result && { result, value: result.dataset.value };
      result?.removeAttribute("data-value");
    }
    for (const mover of this.slots.at(-1).children) {
      const [across, down] = numbersOf(mover.dataset.glide);
      mover.style.transform = `translate(${column * across}px, ${row * down}px)`;
    }
    for (let later = 1; later < this.walk.beats; later++) this.svg.classList.toggle(`no${later}`, later > beat);
    if (frame && unfold && !calm.matches) this.#fly(beat);
  }

  // Copies of a beat's numbers travel to where they end up: products to their sum, a total to its cell.
  #fly(beat) {
    for (const group of this.svg.querySelectorAll(`[data-fly^="${beat} "]`)) {
      const [, x, y] = numbersOf(group.dataset.fly);
      for (const figure of group.querySelectorAll("text.num, .num text")) {
        const copy = this.flights.appendChild(figure.cloneNode(true));
        copy.classList.remove("unseen", "start", "end");
        copy.removeAttribute("data-full");
        const [dx, dy] = [x - copy.getAttribute("x"), y + 8 - copy.getAttribute("y")];
        const keyframes = { transform: ["none", `translate(${dx}px, ${dy}px)`], opacity: [1, 0.9, 0.9, 0.2] };
        copy.animate(keyframes, FLIGHT).onfinish = () => copy.remove();
      }
    }
  }
}
