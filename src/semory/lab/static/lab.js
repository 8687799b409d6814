// The form holds the whole state. Each change fetches the view that the server draws for it.

const form = document.getElementById("lab");
const view = document.getElementById("view");
const message = document.getElementById("message");
const fields = form.elements;
const STEP_MS = 700;

let fetching;
let timer;

const state = () => new URLSearchParams([...new FormData(form)].filter(([, v]) => v !== "")).toString();

async function fetched(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The lab has stopped. Run semory lab again.");
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return text;
}

// The server escapes all that it draws. A message is only ever set as text.
function draw(html) {
  const focused = document.activeElement.id;
  view.innerHTML = html;
  for (const part of view.querySelectorAll("[data-aside]")) {
    const place = form.querySelector(`aside #${part.id}`);
    if (place.isEqualNode(part)) part.remove(); // It keeps its scroll position.
    else place.replaceWith(part);
  }
  document.getElementById(focused)?.focus();
  message.textContent = "";
}

// One request at a time: a fast drag skips the states that it has already left.
async function refresh() {
  view.ariaBusy = true;
  for (let sent; sent !== state(); ) {
    sent = state();
    await fetched(`${form.dataset.view}?${sent}`).then(draw, complain);
  }
  fetching = null;
  view.ariaBusy = false;
  history.replaceState(null, "", `?${state()}`);
}

function complain(error) {
  message.textContent = error.message;
}

function change(values) {
  clearTimeout(timer);
  const stepping = "step" in values;
  for (const [name, value] of Object.entries({ step: "", ...(!stepping && { answer: "" }), ...values })) {
    if (fields[name]) fields[name].value = value;
  }
  for (const output of form.querySelectorAll("output")) {
    output.value = fields[output.id.replace("-value", "")].value;
  }
  return (fetching ??= refresh());
}

async function play(step) {
  await change({ step });
  const more = fields.step.value === String(step) && !document.getElementById("next").disabled;
  if (more && !message.textContent) timer = setTimeout(play, STEP_MS, step + 1);
}

async function upload(file) {
  if (file.size > form.dataset.mostBytes) throw new Error(form.dataset.tooLarge);
  view.ariaBusy = true;
  const own = document.getElementById("own");
  const address = `${form.dataset.upload}?${new URLSearchParams({ name: file.name })}`;
  own.innerHTML = await fetched(address, { method: "POST", body: file }).finally(() => {
    view.ariaBusy = false;
  });
  own.querySelector("input").click();
}

form.addEventListener("submit", (event) => event.preventDefault());

form.addEventListener("input", ({ target }) => {
  if (target.type !== "file") return change({});
  if (target.files.length) upload(target.files[0]).catch(complain);
  target.value = ""; // The same file may be chosen again, once it is mended.
});

form.addEventListener("click", ({ target }) => {
  const setter = target.closest("[data-set]");
  if (setter) change(JSON.parse(setter.dataset.set));
  if (target.id === "play") play(0);
});

const bookmark = Object.fromEntries(new URLSearchParams(location.search));
change(location.search ? { query: "", ...bookmark } : {});
