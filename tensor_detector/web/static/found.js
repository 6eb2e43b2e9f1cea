// The frozen picture's detections, each with its "That is not it".

import { resume } from "./camera.js";
import { $, element } from "./dom.js";
import { caption } from "./overlay.js";
import { isIdle, state, update, watch } from "./state.js";
import { perform } from "./work.js";

async function reject(found) {
  const request = {
    ask: "correct",
    name: found.name,
    context: $("context").value,
    picture: state.picture.id,
    negatives: [found.box],
  };
  if (await perform(request, `Correcting ${found.name}…`)) resume();
}

function rowOf(found) {
  const button = element("button", { className: "quiet", disabled: !isIdle() }, "That is not it");
  const row = element("li", {}, ...caption(found), button);
  row.style.setProperty("--colour", found.colour);
  button.onclick = () => reject(found);
  row.onpointerenter = button.onfocus = () => update({ lit: [found.box] });
  row.onpointerleave = button.onblur = () => update({ lit: [] });
  return row;
}

watch(["frozen", "work", "link"], () => {
  const detections = state.frozen ? state.picture.detections : [];
  $("found").hidden = !detections.length;
  $("found-list").replaceChildren(...detections.map(rowOf));
});
