// Takes files that are dropped anywhere on the page, for as long as an element is on it.
export function onDrop(element, take) {
  const hasFiles = (event) => element.isConnected && event.dataTransfer.types.includes("Files");
  const show = (dropping) => document.body.classList.toggle("dropping", dropping);
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    show(true);
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || show(false));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    show(false);
    if (event.dataTransfer.files.length) take([...event.dataTransfer.files]);
  });
}

export function putFile(input, file) {
  const transfer = new DataTransfer();
  transfer.items.add(file);
  input.files = transfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}
