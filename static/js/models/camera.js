// Takes the overview's next picture with the camera. Browsers offer one only on HTTPS and on localhost.
import { notify } from "../page/connection.js";
import { closeDialog, dialog, element, showDialog } from "../page/dialog.js";
import { putFile } from "./dropping.js";

export function mount(button) {
  button.hidden = !navigator.mediaDevices?.getUserMedia;
  button.addEventListener("click", async () => {
    button.disabled = true;
    const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } }).catch(() => null);
    button.disabled = false;
    if (stream) show(stream);
    else notify("The camera did not open. Allow it in the browser, or choose a file.", 8000);
  });
}

function show(stream) {
  const video = element("video", { srcObject: stream, autoplay: true, muted: true, playsInline: true });
  const take = element("button", { className: "primary", disabled: true }, "Use this picture");
  const note = element("p", {}, "Only the picture that you take is sent. Anyone with its link can see it.");
  video.addEventListener("playing", () => Object.assign(take, { disabled: false }).focus());
  take.addEventListener("click", () => {
    const canvas = element("canvas", { width: video.videoWidth, height: video.videoHeight });
    canvas.getContext("2d").drawImage(video, 0, 0);
    closeDialog();
    const send = (blob) => putFile(document.getElementById("picture-form").elements.file, new File([blob], "camera.jpg"));
    canvas.toBlob(send, "image/jpeg", 0.92);
  });
  dialog.addEventListener("close", () => stream.getTracks().forEach((track) => track.stop()), { once: true });
  showDialog(element("section", { className: "camera" }, element("h2", { id: "dialog-title" }, "Camera"), video, note, take));
}
