// Keeping the list of objects current: other clients teach too.

import { ask } from "./link.js";
import { state, update, watch } from "./state.js";

const EVERY_MS = 2000;
const PATIENCE_MS = 15000; // an answer can be lost while a node restarts
let askedAt = -Infinity;

export async function refreshObjects() {
  askedAt = performance.now();
  const { code, message, objects, context } = await ask({ ask: "objects" }).reply;
  askedAt = -Infinity;
  if (code !== "SUCCESS") return update({ listing: code === "LOST" ? "" : message });
  // A thumbnail comes only when it has changed.
  const before = new Map(state.objects?.map((known) => [known.name, known]));
  const merged = objects.map((known) => ({ ...before.get(known.name), ...known }));
  update({ objects: merged, context, listing: "" });
}

watch(["link"], () => state.link === "open" && refreshObjects());

setInterval(() => {
  const free = performance.now() - askedAt > PATIENCE_MS;
  if (free && state.link === "open" && !document.hidden) refreshObjects();
}, EVERY_MS);
