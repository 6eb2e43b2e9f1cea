// The WebSocket to the server. It reconnects by itself.

import { update } from "./state.js";

const RETRY_MS = 1000;
const SILENCE_MS = 15000; // the server speaks twice a second; a dead network says nothing
const LOST = { code: "LOST", message: "The connection was lost before the answer came." };

const address = new URL(`socket${location.search}`, location.href);
address.protocol = "ws:";
// By this, the server finds our frozen picture again after a reconnection.
address.searchParams.set("tab", crypto.getRandomValues(new Uint32Array(4)).join("-"));

const waiting = new Map();
let socket;
let lastId = 0;

export function tell(message) {
  const open = socket?.readyState === WebSocket.OPEN;
  if (open) socket.send(JSON.stringify(message));
  return open;
}

// `reply` always resolves, with a code and a sentence.
export function ask(request, onProgress = () => {}) {
  const id = ++lastId;
  const reply = new Promise((resolve) => {
    if (tell({ ...request, id })) waiting.set(id, { resolve, onProgress });
    else resolve(LOST);
  });
  return { reply, cancel: () => tell({ ask: "cancel", id }) };
}

export function connect(onPicture) {
  let watchdog;
  const expectWord = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(lose, SILENCE_MS);
  };

  async function lose() {
    clearTimeout(watchdog);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    for (const { resolve } of waiting.values()) resolve(LOST);
    waiting.clear();
    update({ link: (await isRefused()) ? "refused" : "lost" });
    setTimeout(connect, RETRY_MS, onPicture);
  }

  socket = new WebSocket(address);
  socket.binaryType = "arraybuffer";
  socket.onopen = () => update({ link: "open" });
  socket.onclose = lose;
  socket.onmessage = ({ data }) => {
    expectWord();
    if (typeof data === "string") hear(JSON.parse(data));
    else onPicture(new Uint8Array(data));
  };
  expectWord();
}

function hear({ id, status, progress, reply }) {
  if (status) update({ status });
  if (progress) waiting.get(id)?.onProgress(progress);
  if (reply) {
    waiting.get(id)?.resolve(reply);
    waiting.delete(id);
  }
}

// A WebSocket does not say why it failed; the page's own address does.
async function isRefused() {
  const options = { method: "HEAD", signal: AbortSignal.timeout(RETRY_MS) };
  const response = await fetch(location.href, options).catch(() => null);
  return response?.status === 403;
}
