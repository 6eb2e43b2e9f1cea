// What is drawn on the picture: detections, the followed box and the response map.

import { $, element, place, setText } from "./dom.js";
import { state, watch } from "./state.js";

// Shares of the picture. Past them, a label outside its box would leave the picture.
const NEAR_TOP = 0.08;
const FAR_RIGHT = 0.7;

export function caption({ name, score }) {
  return [
    element("span", { className: "name" }, name),
    element("span", { className: "score" }, `${Math.round(100 * score)}%`),
  ];
}

function boxOf(found) {
  const { picture, lit } = state;
  const label = element("span", { className: "label" }, ...caption(found));
  const box = element("div", { className: "box" }, label);
  box.style.setProperty("--colour", found.colour);
  box.classList.toggle("high", found.box[1] < NEAR_TOP * picture.height);
  box.classList.toggle("right", found.box[0] > FAR_RIGHT * picture.width);
  box.classList.toggle("lit", lit.map(String).includes(String(found.box)));
  place(box, found.box, picture);
  return box;
}

watch(["picture", "lit"], () => {
  if (!state.picture) return;
  $("frame").hidden = false;
  $("stage").style.setProperty("--aspect", state.picture.width / state.picture.height);
  $("boxes").replaceChildren(...state.picture.detections.map(boxOf));
});

watch(["work", "frozen"], () => {
  const progress = state.work?.progress;
  $("stage").classList.toggle("frozen", state.frozen);
  $("followed").hidden = state.frozen || !progress || progress.stage === "training";
  if (progress) {
    $("followed").classList.toggle("searching", progress.stage === "searching");
    place($("followed"), progress.box, state.picture);
  }
});

watch(["map"], () => {
  $("map").hidden = $("legend").hidden = !state.map;
  if (state.map) {
    $("map").src = state.map.image;
    setText($("map-caption"), `Response to ${state.map.name}. ${state.map.message}`);
  }
});
