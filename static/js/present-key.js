// Loads projector mode on use.
import { keyIsTaken } from "./controls.js";

const load = () => import("./present.js");
const toggle = () => load().then((mode) => mode.toggle());

document.querySelector("[data-present]").onclick = toggle;
addEventListener("keydown", (event) => /^p$/i.test(event.key) && !event.repeat && !keyIsTaken(event) && toggle());
if (document.body.matches(".present")) load();
