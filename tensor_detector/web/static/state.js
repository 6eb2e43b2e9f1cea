// What the page knows. Each part draws itself from this whenever it changes.

export const state = {
  link: "connecting", // or open, lost, refused
  status: { trouble: "", notice: "", rate: 0 },
  picture: null, // on the screen: { id, width, height, detections }
  frozen: false,
  marks: [], // [x, y, width, height] or [x, y], in the frame's pixels
  lit: [], // boxes of the detections that are being asked about
  map: null, // { name, image, message }
  work: null, // the request in progress: { text, cancel, progress }
  objects: null,
  context: "",
  listing: "", // why the objects cannot be listed
};

const watchers = [];

export function update(changes) {
  Object.assign(state, changes);
  for (const { keys, draw } of watchers) {
    if (keys.some((key) => key in changes)) draw();
  }
}

export function watch(keys, draw) {
  watchers.push({ keys, draw });
}

export const isIdle = () => state.link === "open" && !state.work;
