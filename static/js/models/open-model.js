// Holds a model's files until they open, so that a wrong or missing one can be put right on its own.
import { onFiles, sender } from "./sending.js";

const megabytes = (bytes) => `${Math.ceil(bytes / 1e6)} MB`;

export function mount(form) {
  const kinds = Object.entries(JSON.parse(form.dataset.kinds));
  const kindOf = ({ name }) => kinds.find(([, suffixes]) => suffixes.some((each) => name.toLowerCase().endsWith(each)))?.[0];
  const replaces = (file, old) => file.name === old.name || (kindOf(file) && kindOf(file) === kindOf(old));
  const list = form.querySelector(".held");
  const { send, stop } = sender(form, () => (list.hidden = !held.length));
  let held = [];

  function row(file) {
    const item = list.querySelector("template").content.cloneNode(true);
    const [kind, name, remove] = item.querySelectorAll("b, span, button");
    kind.textContent = kindOf(file) ?? "other";
    name.textContent = file.name;
    remove.setAttribute("aria-label", `Remove ${file.name}`);
    remove.addEventListener("click", ({ detail: clicks }) => {
      // The second click of a double click would land on the next row.
      if (clicks > 1) return;
      form.elements.file.focus();
      open(held.filter((each) => each !== file));
    });
    return item;
  }

  function open(files) {
    held = files;
    list.querySelector("ul").replaceChildren(...held.map(row));
    const [bytes, most] = [held.reduce((sum, file) => sum + file.size, 0), Number(form.dataset.mostBytes)];
    if (bytes > most) stop(`these files take ${megabytes(bytes)}, and this server’s limit is ${megabytes(most)} (CONVLENS_MAX_MODEL_BYTES)`);
    else if (held.length) send(held);
    else stop();
  }

  onFiles(form, (added) => open([...held.filter((old) => !added.some((file) => replaces(file, old))), ...added]));
}
