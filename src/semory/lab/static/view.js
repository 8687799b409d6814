// The address holds the whole state. Each change fetches the view that the server draws for it.

import { morphChildren, resetControls } from "./morph.js";

export const form = document.getElementById("lab");
export let state = new URLSearchParams(location.search);

const view = document.getElementById("view");
const message = document.getElementById("message");
const PASSING = ["step", "search"]; // Back does not stop at changes to these.
const MOST_REMEMBERED = 60;

let fetching;
let outdated;
let worthKeeping; // Whether the history's current entry gave results.

// The server lists only the uploads whose keys this browser can give.
const uploads = () => localStorage.getItem("uploads")?.split(" ") ?? [];

export function remember(key) {
  localStorage.setItem("uploads", [...new Set([key, ...uploads()])].slice(0, MOST_REMEMBERED).join(" "));
}

export async function fetched(address, options) {
  const headers = { "X-Uploads": uploads().join(" ") };
  const response = await fetch(address, { headers, ...options }).catch(() => {
    throw new Error("The lab has stopped. Run semory lab again.");
  });
  if (response.headers.get("Content-Type").startsWith("text/plain")) throw new Error(await response.text());
  return response;
}

export function complain(error) {
  message.textContent = error.message;
  document.getElementById("remedy").replaceChildren();
}

// A view that is on its way would wipe the message.
export async function complainAfterView(error) {
  await fetching;
  complain(error);
}

export async function busyWith(job) {
  view.ariaBusy = true;
  try {
    return await job;
  } finally {
    view.ariaBusy = Boolean(fetching);
  }
}

// A value of null takes its field out of the address.
export function change(values) {
  for (const [name, value] of Object.entries(values)) {
    if (value === null) state.delete(name);
    else state.set(name, value);
  }
  return refresh();
}

export function record() {
  const before = new URLSearchParams(location.search);
  const differs = (name) => before.get(name) !== state.get(name);
  const changed = [...before.keys(), ...state.keys()].filter(differs);
  const anew = worthKeeping && changed.some((name) => !PASSING.includes(name));
  if (changed.length) history[anew ? "pushState" : "replaceState"](null, "", `?${state}`);
  if (anew) worthKeeping = false;
  sessionStorage.setItem(location.pathname, state);
}

export function open() {
  state = new URLSearchParams(location.search);
  record();
  return refresh();
}

function refresh() {
  outdated = true;
  return (fetching ??= busyWith(catchUp()));
}

// One request at a time: a fast drag skips the states that it has already left.
async function catchUp() {
  let good;
  while (outdated) {
    outdated = false;
    good = await fetched(`${form.dataset.view}?${state}`).then(draw).catch(complain);
    worthKeeping ||= good && !outdated;
  }
  if (good !== undefined) resetControls(form);
  fetching = null;
}

// The server escapes all that it draws.
async function draw(response) {
  const parts = document.createElement("template");
  parts.innerHTML = await response.text();
  const focused = document.activeElement;
  for (const part of parts.content.children) morphChildren(document.getElementById(part.id), part);
  view.inert = !response.ok; // The last results stay, dimmed, while a query is being mended.
  if (!focused.isConnected) (document.getElementById(focused.id) ?? view).focus({ preventScroll: true });
  form.dispatchEvent(new Event("drawn"));
  return response.ok;
}
