// The panel of objects: response map, rename and forget.

import { freeze, resume } from "./camera.js";
import { question } from "./dialog.js";
import { $, element, setText } from "./dom.js";
import { ask } from "./link.js";
import { isIdle, state, update, watch } from "./state.js";
import { toast } from "./toast.js";
import { perform } from "./work.js";

const cards = new Map(); // by name; kept, so that a refresh does not take the focus away

async function toggleMap(name) {
  if (state.map?.name === name || !freeze()) return update({ map: null });
  const { id } = state.picture;
  const reply = await ask({ ask: "map", name, picture: id }).reply;
  if (reply.code !== "SUCCESS") return toast(reply);
  if (!state.frozen || state.picture.id !== id) return;
  update({ map: { name, image: reply.map, message: reply.message } });
  $("stage").scrollIntoView({ block: "nearest" });
}

async function change(request, text) {
  // A frozen picture would go on showing the old name.
  if (await perform(request, text)) resume();
}

async function rename(name) {
  const field = element("input", { value: name, required: true, ariaLabel: "New name" });
  const choices = [{ label: "Rename", style: "primary" }];
  if (await question({ title: `Rename ${name}`, field, choices })) {
    change({ ask: "rename", name, new_name: field.value }, `Renaming ${name}…`);
  }
}

async function forget(name) {
  const { contexts } = state.objects.find((known) => known.name === name);
  const field = element(
    "select",
    { ariaLabel: "What to forget", hidden: contexts.length < 2 },
    element("option", { value: "" }, "Everything about it"),
    ...contexts.map((value) => element("option", { value }, `Only the context ${value}`)),
  );
  const text = "Its pictures are erased. This cannot be undone.";
  const choices = [{ label: "Forget", style: "danger" }];
  if (await question({ title: `Forget ${name}?`, text, field, choices })) {
    change({ ask: "forget", name, context: field.value }, `Forgetting ${name}…`);
  }
}

function newCard(name) {
  const card = $("object-template").content.firstElementChild.cloneNode(true);
  card.querySelector(".name").textContent = name;
  card.querySelector(".map").onclick = () => toggleMap(name);
  card.querySelector(".rename").onclick = () => rename(name);
  card.querySelector(".forget").onclick = () => forget(name);
  return card;
}

function drawCard({ name, colour, thumbnail, pictures, contexts }, index) {
  if (!cards.has(name)) cards.set(name, newCard(name));
  const card = cards.get(name);
  const chips = contexts.flatMap((text) => [element("span", { className: "context" }, text), " "]);
  card.style.setProperty("--colour", colour);
  card.querySelector("img").src = thumbnail || "static/icon.svg";
  card.querySelector(".taught").replaceChildren(pictures, ...chips);
  const there = $("objects").children[index];
  if (there !== card) $("objects").insertBefore(card, there ?? null);
}

watch(["objects"], () => {
  const names = new Set(state.objects.map((known) => known.name));
  for (const [name, card] of cards) {
    if (!names.has(name) && cards.delete(name)) card.remove();
  }
  state.objects.forEach(drawCard);
  setText($("object-count"), names.size ? String(names.size) : "");
  $("no-objects").hidden = names.size > 0;
});

watch(["objects", "status"], () => {
  const seeing = state.link === "open" && !state.status.trouble;
  const inView = new Set(seeing ? state.picture?.detections.map((found) => found.name) : []);
  for (const { name, seen } of state.objects ?? []) {
    const line = cards.get(name).querySelector(".seen");
    const earlier = seen ? `Last seen ${seen.ago} · ${seen.in}` : "Not seen yet";
    setText(line, inView.has(name) ? "In this picture" : earlier);
    line.classList.toggle("now", inView.has(name));
  }
});

watch(["objects", "link", "work", "map"], () => {
  for (const [name, card] of cards) {
    for (const button of card.querySelectorAll("button")) button.disabled = !isIdle();
    card.querySelector(".map").ariaPressed = String(state.map?.name === name);
  }
});
