// How things stand: the header, and why there is no picture.

import { $, setText } from "./dom.js";
import { state, watch } from "./state.js";

const OFFLINE = {
  connecting: ["Connecting…", ""],
  lost: ["The connection was lost", "This page reconnects by itself once the server is back."],
  refused: ["The server has a new token", "Open the address that it printed when it started."],
};

// A title and a reason, or nothing while all is well.
function obstacle() {
  if (state.link !== "open") return OFFLINE[state.link];
  if (state.frozen) return null;
  if (state.status.trouble) return ["No picture", state.status.trouble];
  return state.picture ? null : ["Waiting for the camera…", ""];
}

function summary() {
  if (state.link !== "open") return state.link === "connecting" ? "Connecting" : "Offline";
  if (obstacle()) return "No picture";
  return state.frozen ? "Frozen" : "Live";
}

watch(["link", "status", "picture", "frozen", "listing"], () => {
  const [title, reason] = obstacle() ?? ["", ""];
  $("blank").hidden = !title;
  setText($("blank-title"), title);
  setText($("blank-reason"), reason);

  const { rate, notice, trouble } = state.status;
  setText($("state"), ($("state").dataset.state = summary()));
  setText($("rate"), summary() === "Live" && rate ? `${rate.toFixed(rate < 3 ? 1 : 0)} fps` : "");

  const warning = state.link === "open" ? state.listing || (trouble ? "" : notice) : "";
  $("notice").hidden = !warning;
  setText($("notice"), warning);
});
