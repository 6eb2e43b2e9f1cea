// The sentence of the latest reply.

import { $ } from "./dom.js";

const SHOWN_MS = { success: 5000, failure: 10000 };
let timer;

export function toast({ code, message }) {
  const failed = !["SUCCESS", "CANCELLED"].includes(code);
  $("toast").textContent = message;
  $("toast").className = failed ? "shown failed" : "shown";
  clearTimeout(timer);
  timer = setTimeout(
    () => $("toast").classList.remove("shown"),
    failed ? SHOWN_MS.failure : SHOWN_MS.success,
  );
}
