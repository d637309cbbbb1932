// A map that did not arrive would look like a map of zeros. It turns into a grey check until it does.
import { persistentFetch } from "./connection.js";

const MISSING = `data:image/svg+xml,${encodeURIComponent(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8" preserveAspectRatio="none">
<path fill="#999" d="M0 0h8v8H0z"/><path stroke="#bbb" stroke-dasharray="1" d="M0 .5h8m0 1H0m0 1h8m0 1H0m0 1h8m0 1H0m0 1h8m0 1H0"/></svg>`)}`;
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
