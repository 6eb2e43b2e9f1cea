// A question that must be answered first.

import { $, element } from "./dom.js";

// `choices` are { label, style }, the default first. Resolves with a label, or "" if dismissed.
export function question({ title, text = "", field = "", choices }) {
  const dialog = $("dialog");
  const buttons = choices.map(({ label, style = "" }) =>
    element("button", { value: label, className: style }, label),
  );
  const dismiss = element("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  $("dialog-title").textContent = title;
  $("dialog-text").textContent = text;
  $("dialog-field").replaceChildren(field);
  $("dialog-buttons").replaceChildren(...buttons, dismiss);
  dialog.returnValue = "";
  dialog.showModal();
  // An Enter pressed out of habit must neither erase nor teach anything.
  if (field instanceof HTMLInputElement) field.select();
  else dismiss.focus();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue);
  });
}
