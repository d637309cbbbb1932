// A map that did not arrive would look like a map of zeros. It turns into grey stripes until it does.
import { persistentFetch } from "./connection.js";

const MISSING = `data:image/svg+xml,<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9" preserveAspectRatio="none">
<path stroke="silver" stroke-width="9" d="M0 4.5h9"/><path stroke="darkgray" stroke-width="9" stroke-dasharray="1" d="M0 4.5h9"/></svg>`;
// An element may be given another map while it waits for this one.
const wanted = new WeakMap();

async function fetchAgain(image) {
  const name = { img: "src", image: "href" }[image.localName];
  const url = name && image.getAttribute(name);
  if (!url || /^(data|blob):/.test(url)) return;
  wanted.set(image, url);
  image.setAttribute(name, MISSING);
  const response = await persistentFetch(url, { purpose: "image" });
  if (!response.ok) return;
  const reader = new FileReader();
  reader.onload = () => wanted.get(image) === url && image.getAttribute(name) === MISSING && image.setAttribute(name, reader.result);
  reader.readAsDataURL(await response.blob());
}

document.addEventListener("error", ({ target }) => fetchAgain(target), true);
document.querySelectorAll(".unloaded").forEach(fetchAgain);
