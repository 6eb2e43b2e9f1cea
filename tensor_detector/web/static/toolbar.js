// The buttons under the picture, their keys, and the hint at the next step.

import { freeze, resume } from "./camera.js";
import { $, setText } from "./dom.js";
import { addBox } from "./marks.js";
import { isIdle, state, watch } from "./state.js";
import { cancelWork, perform } from "./work.js";

const KEYS = { f: "freeze", b: "add-box", u: "undo" };

function hint() {
  if (!state.picture || state.work || state.link !== "open") return "";
  if (state.marks.length) return "Name it and teach. If there are more of it here, mark them all.";
  if (state.frozen) return "Drag a box around the object, or click on it.";
  return "Drag around an object, or click on it, to teach it. Freeze to correct a mistake.";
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
  if (await perform({ ask: "undo" }, "Taking back the last change…")) resume();
};

document.addEventListener("keydown", (event) => {
  if ($("dialog").open || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") {
    document.activeElement.blur();
    if (state.work) cancelWork();
    else resume();
  } else if (!event.target.matches("input") && event.key.toLowerCase() in KEYS) {
    $(KEYS[event.key.toLowerCase()]).click();
  }
});
