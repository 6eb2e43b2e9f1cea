// The buttons under the picture, their keys, and the hint at the next step.

import { freeze, resume } from "./camera.js";
import { $, setText } from "./dom.js";
import { addBox } from "./marks.js";
import { isIdle, state, update, watch } from "./state.js";
import { cancelWork, perform } from "./work.js";

const KEYS = { f: "freeze", b: "add-box" };
const CONTROL_KEYS = { z: "undo" };

function hint() {
  if (!state.picture || state.work || state.link !== "open") return "";
  if (state.marks.length) return "Mark every one in view, name it, and teach.";
  if (state.frozen) return "Drag a box around the object, or click on it.";
  return "Drag or click to teach. Freeze to correct a mistake.";
}

watch(["link", "work", "picture", "frozen", "marks"], () => {
  $("freeze").disabled = $("add-box").disabled = !isIdle() || !state.picture;
  $("undo").disabled = !isIdle();
  $("freeze").classList.toggle("primary", state.frozen && !state.marks.length);
  setText($("freeze-label"), state.frozen ? "Resume" : "Freeze");
  setText($("hint"), hint());
});

$("freeze").onclick = () => (state.frozen ? resume() : freeze());
$("add-box").onclick = addBox;
$("undo").onclick = async () => {
  // While there are marks, the last of them is the last thing that the user did.
  if (state.marks.length) update({ marks: state.marks.slice(0, -1) });
  else if (await perform({ ask: "undo" }, "Taking back the last change…")) resume();
};

document.addEventListener("keydown", (event) => {
  if ($("dialog").open || event.repeat || event.altKey) return;
  if (event.key === "Escape") {
    document.activeElement.blur();
    if (state.work) cancelWork();
    else resume();
  } else if (!event.target.matches("input")) {
    const keys = event.ctrlKey || event.metaKey ? CONTROL_KEYS : KEYS;
    const button = $(keys[event.key.toLowerCase()]);
    if (button) event.preventDefault();
    button?.click();
  }
});
