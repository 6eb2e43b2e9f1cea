// A request in progress: one at a time, with its progress and its way to cancel.

import { $, setText } from "./dom.js";
import { ask } from "./link.js";
import { refreshObjects } from "./listing.js";
import { state, update, watch } from "./state.js";
import { toast } from "./toast.js";

const STAGES = {
  following: "Following it. Move slowly around it.",
  searching: "Looking for it again…",
};

// Resolves with whether the change was made.
export async function perform(request, text, { cancellable = false, onProgress } = {}) {
  const { reply, cancel } = ask(request, (progress) => {
    onProgress?.(progress);
    update({ work: { ...state.work, progress } });
  });
  update({ work: { text, cancel: cancellable ? cancel : null } });
  const answer = await reply;
  update({ work: null });
  toast(answer);
  refreshObjects();
  return ["SUCCESS", "CONFLICT"].includes(answer.code); // in a conflict, the correction is kept
}

export function cancelWork() {
  if (!state.work?.cancel) return;
  state.work.cancel();
  update({ work: { ...state.work, text: "Cancelling…", cancel: null } });
}

watch(["work"], () => {
  const { work, frozen } = state;
  $("teach-form").hidden = Boolean(work);
  $("work").hidden = !work;
  if (!work) return;
  const { stage, views } = (!frozen && work.progress) || {};
  setText($("work-stage"), (work.cancel && STAGES[stage]) || work.text);
  setText($("work-views"), views ? `${views} ${views === 1 ? "view" : "views"} kept` : "");
  $("cancel").hidden = !work.cancel;
});

$("cancel").onclick = cancelWork;
