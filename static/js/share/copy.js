// Copy buttons. Each gives, in data-copy, the id of the field or element whose text it copies.
const SHOWN_MS = 1800;
const labels = new WeakMap();

async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.value ?? source.textContent);
    return true;
  } catch {
    // Plain http on a classroom's network has no navigator.clipboard.
    if (source.select) source.select();
    else getSelection().selectAllChildren(source);
    return document.execCommand("copy");
  }
}

export function mount(container) {
  container.addEventListener("focusin", ({ target }) => target.matches("input[readonly]") && target.select());
  container.addEventListener("click", async ({ target }) => {
    const button = target.closest("[data-copy]");
    if (!button) return;
    if (!labels.has(button)) labels.set(button, button.textContent);
    button.setAttribute("aria-live", "polite");
    const copied = await copy(document.getElementById(button.dataset.copy));
    if (copied) button.focus();
    button.textContent = copied ? "Copied" : "Press Ctrl+C";
    setTimeout(() => (button.textContent = labels.get(button)), SHOWN_MS);
  });
}
