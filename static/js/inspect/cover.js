// A blank patch that follows the pointer or the arrow keys. The server runs the network under it.
import { persistentFetch } from "../page/connection.js";
import { bindKeys } from "../page/keys.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const movers = new WeakMap();

export function mount(panel) {
  const [picture, patch, reading] = ["svg", "rect", ".reading"].map((selector) => panel.querySelector(selector));
  const whole = picture.viewBox.baseVal;
  const [width, height] = [patch.width.baseVal.value, patch.height.baseVal.value];
  let wanted = null;
  let asking = false;

  // One request at a time, always for the latest place.
  async function ask() {
    asking = true;
    for (let asked; asked !== wanted && panel.isConnected; ) {
      asked = wanted;
      const response = await persistentFetch(`${panel.dataset.address}&${asked}`);
      if (response?.ok) reading.innerHTML = await response.text();
    }
    asking = false;
  }

  function centreOn(x, y) {
    const left = Math.round(Math.max(0, Math.min(whole.width - width, x - width / 2)));
    const top = Math.round(Math.max(0, Math.min(whole.height - height, y - height / 2)));
    patch.setAttribute("x", left);
    patch.setAttribute("y", top);
    patch.classList.add("laid");
    wanted = `top=${top}&left=${left}`;
    if (!asking) ask();
  }

  function follow(event) {
    if (!picture.hasPointerCapture(event.pointerId)) return;
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
    centreOn(x, y);
  }

  picture.addEventListener("pointerdown", (event) => {
    picture.setPointerCapture(event.pointerId);
    follow(event);
  });
  picture.addEventListener("pointermove", follow);
  movers.set(picture, ([across, down]) => {
    const step = Math.ceil(width / 3);
    centreOn(patch.x.baseVal.value + width / 2 + across * step, patch.y.baseVal.value + height / 2 + down * step);
  });
}

bindKeys({ keys: Object.keys(ARROWS), within: ".cover svg", priority: 1, act: ({ target, key }) => movers.get(target)(ARROWS[key]) });
