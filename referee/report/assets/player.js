// The controls: stepping, playing, scrubbing, keys and the address.

const READING_MS = 2200;

let now = 0;
let watcher = null; // the seat whose knowledge is shown, or null for all hands
let playing = false;
let showing = 0; // counts calls of show(), so that an overtaken one can tell

const speed = () => Number(byId("speed").value);
const address = () => `#${STEPS[now].anchor}${watcher === null ? "" : `&seat=${watcher}`}`;

function drawConsole() {
  const step = STEPS[now];
  drawCaption(step, watcher);
  byId("scrub").value = now;
  byId("scrub").setAttribute("aria-valuetext", step.where);
  byId("watch").value = watcher ?? "";
  byId("link").href = address();
  // Not `disabled`: a disabled button that has the focus swallows the keys.
  for (const id of ["first", "back"]) byId(id).setAttribute("aria-disabled", now === 0);
  for (const id of ["next", "last"]) byId(id).setAttribute("aria-disabled", now === STEPS.length - 1);
  drawChart(now, watcher);
  drawReview(now, watcher);
}

async function show(index, animated = false) {
  const mine = ++showing;
  now = Math.max(0, Math.min(index, STEPS.length - 1));
  drawConsole();
  const isDrawn = await drawStep(now, watcher, speed(), animated);
  if (isDrawn && playing) playOn(mine);
}

function playOn(mine) {
  if (now === STEPS.length - 1) return setPlaying(false);
  const pause = READING_MS * (STEPS[now].rest.boarded || stillness.matches ? 1.5 : 1);
  setTimeout(() => playing && mine === showing && go(now + 1), pause / speed());
}

function go(index) {
  show(index, index === now + 1 && index < STEPS.length);
  try {
    if (location.protocol !== "about:") history.replaceState(null, "", address()); // a framed page has no address
  } catch {
    // Safari refuses when this comes too often, as under a held key. The link below the board stays right.
  }
}

function setPlaying(wanted) {
  playing = wanted;
  byId("play").classList.toggle("playing", playing);
  byId("play").setAttribute("aria-label", playing ? "Pause" : "Play");
  byId("caption").setAttribute("aria-live", playing ? "off" : "polite");
}

function togglePlay() {
  setPlaying(!playing);
  if (playing) go(now === STEPS.length - 1 ? 0 : now + 1);
}

function jump(index) {
  setPlaying(false);
  go(index);
}

function followAddress() {
  const parts = location.hash.slice(1).split("&");
  const seat = REPLAY.seats.findIndex((_, number) => parts.includes(`seat=${number}`));
  watcher = seat < 0 ? null : seat;
  setPlaying(false);
  const index = Math.max(0, STEPS.findIndex(({ anchor }) => parts.includes(anchor)));
  if (parts.includes("show")) return project(index, watcher);
  stopProjecting();
  show(index);
}

const isEdge = ({ rest }) => rest.action === "deal" || rest.boarded;
const KEYS = {
  ArrowLeft: () => jump(now - 1),
  ArrowRight: () => jump(now + 1),
  Home: () => jump(0),
  End: () => jump(STEPS.length),
  PageUp: () => jump(STEPS.findLastIndex((step, index) => index < now && isEdge(step))),
  PageDown: () => jump(STEPS.findIndex((step, index) => index === STEPS.length - 1 || (index > now && isEdge(step)))),
  " ": togglePlay,
};

function onKey(event) {
  const { target, key } = event;
  const ownsKey = target.matches("select") ? !key.startsWith("Arrow") : target.matches("button") && key === " ";
  if (!KEYS[key] || isProjecting() || ownsKey || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  KEYS[key]();
}

function start() {
  layTable(MARKUP.playback);
  layReview(jump);
  byId("scrub").max = STEPS.length - 1;
  byId("watch").append(...REPLAY.seats.map(({ name }, seat) => new Option(`Seat ${seat}: ${name}`, seat)));
  const buttons = { first: "Home", back: "ArrowLeft", play: " ", next: "ArrowRight", last: "End" };
  for (const [id, key] of Object.entries(buttons)) {
    byId(id).addEventListener("click", KEYS[key]);
    // A click leaves the focus where it was, so that Space goes on meaning play.
    byId(id).addEventListener("mousedown", (event) => event.preventDefault());
  }
  byId("scrub").addEventListener("input", ({ target }) => {
    setPlaying(false);
    show(Number(target.value));
  });
  byId("scrub").addEventListener("change", () => go(now));
  byId("watch").addEventListener("change", ({ target }) => {
    watcher = target.value === "" ? null : Number(target.value);
    go(now);
  });
  document.addEventListener("keydown", onKey);
  window.addEventListener("hashchange", followAddress);
  followAddress();
}

start();
