// Loads projector mode on use.
import { keyIsTaken } from "./controls.js";

export function mount(button) {
  const load = () => import("./present.js");
  button.onclick = (event) => {
    event.preventDefault();
    load().then((mode) => mode.toggle());
  };
  addEventListener("keydown", (event) => /^p$/i.test(event.key) && !event.repeat && !keyIsTaken(event) && button.click());
  if (document.body.matches(".present")) load();
}
