// A person's game: keeps up with the server, shows each new move, and sends the person's own.

const POLL_MS = 200;
const PAUSE_MS = { own: 250, other: 900, boarding: 3500 }; // after a step, to read it

let now = 0; // the step that is shown
let run = 0; // counts calls of follow(), so that an overtaken one can tell
let isWaiting = false; // for the person
let isClosed = false;

const isChoosing = () => isWaiting && now === STEPS.length - 1;
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

function complain(message) {
  byId("problem").textContent = message;
}

function button(key, label, action) {
  const hint = element("kbd", "", { Escape: "Esc", " ": "Space" }[key] ?? key);
  const made = element("button", "", ...(/\d/.test(key) ? [label, " ", hint] : [hint, " ", label]));
  made.dataset.key = key;
  made.addEventListener("click", action);
  return made;
}

function ask(question, ...options) {
  const hadFocus = byId("options").contains(document.activeElement);
  byId("ask").textContent = question;
  byId("options").replaceChildren(...options);
  if (hadFocus) options[0]?.focus();
  byId("back").setAttribute("aria-disabled", now === 0);
  byId("next").setAttribute("aria-disabled", now === STEPS.length - 1);
}

function close(message) {
  run++;
  isClosed = true;
  isWaiting = false;
  byId("leave").hidden = true;
  complain("");
  ask(message);
}

// Resolves to the server's answer, or to nothing if it has refused or gone.
async function call(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  try {
    const response = await fetch(`api/${path}`, options);
    const answer = await response.json();
    if (response.ok) return answer;
    complain(`That did not work: ${answer.detail}.`);
  } catch {
    if (!isClosed) close("The game has stopped. The terminal that started it may say why.");
  }
}

async function refresh() {
  const fresh = await call("game");
  if (!fresh || countTurns(fresh) < countTurns(REPLAY)) return;
  REPLAY = fresh;
  STEPS = layOut();
}

function countTurns({ rounds }) {
  return rounds.reduce((sum, { turns }) => sum + turns.length, 0);
}

async function send({ text }) {
  isWaiting = false;
  run++;
  ask("Playing…");
  await call("move", { turn: countTurns(REPLAY), move: text });
  await refresh();
  follow();
}

function show(index, animated) {
  now = index;
  drawCaption(STEPS[now], REPLAY.you);
  return drawStep(now, REPLAY.you, 1.25, animated);
}

// Shows the steps that are still to see, or with `hurry` only the last, until it is the person's turn or the end.
async function follow(hurry = false) {
  if (isClosed) return;
  const mine = ++run;
  isWaiting = false;
  choice = [];
  if (hurry) show(STEPS.length - 1, false);
  while (now < STEPS.length - 1 || !(REPLAY.legal.length || REPLAY.result)) {
    ask("The others are playing.", button(" ", "skip", () => follow(true)));
    if (now === STEPS.length - 1) {
      await sleep(hurry ? POLL_MS / 4 : POLL_MS);
      if (mine === run) await refresh();
    } else if (hurry) {
      show(STEPS.length - 1, false);
    } else {
      await show(now + 1, true);
      const { seat, rest } = STEPS[now];
      if (now < STEPS.length - 1) await sleep(PAUSE_MS[rest.boarded ? "boarding" : seat === REPLAY.you ? "own" : "other"]);
    }
    if (mine !== run) return;
  }
  isWaiting = !REPLAY.result;
  if (isWaiting) return drawChoice();
  ask("The game is over.", Object.assign(element("a", "", "Watch it again, with every hand"), { href: "replay.html" }));
  byId("leave").textContent = "Finish";
}

function look(index) {
  if (isClosed || index < 0 || index >= STEPS.length) return;
  if (index === STEPS.length - 1) return follow(true);
  run++;
  isWaiting = false;
  show(index, false);
  ask("You are looking back.", button(" ", "back to the game", () => follow(true)));
}

async function leave() {
  const { dataset } = byId("leave");
  if (!REPLAY.result && !dataset.asked) {
    dataset.asked = true;
    byId("leave").textContent = "Give up this game?";
  } else if (await call("leave", {})) {
    close("You have left the table, and can close this page.");
  }
}

function onKey(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.altKey || event.ctrlKey || event.metaKey || (key === " " && event.target.matches("button"))) return;
  const option = [...byId("options").children].find(({ dataset }) => dataset.key === key);
  const target = option ?? { ArrowLeft: byId("back"), ArrowRight: byId("next") }[key];
  if (target) {
    event.preventDefault();
    target.click();
  } else if (isChoosing() && /^\d$/.test(key)) {
    pick(choice.length < 2 ? "queue" : "pile", Number(key));
  }
}

function start() {
  layTable(MARKUP.prompt);
  byId("back").addEventListener("click", () => look(now - 1));
  byId("next").addEventListener("click", () => look(now + 1));
  byId("leave").addEventListener("click", leave);
  byId("leave").addEventListener("blur", ({ target }) => {
    if (target.dataset.asked) target.textContent = "Leave";
    delete target.dataset.asked;
  });
  byId("board").addEventListener("click", (event) => {
    if (isChoosing()) onBoardClick(event);
    else if (!isClosed && !STEPS[now].rest.over) follow(true);
  });
  document.addEventListener("keydown", onKey);
  show(STEPS.some(({ seat }) => seat === REPLAY.you) ? STEPS.length - 1 : 0, false);
  follow();
}

start();
