// The words under the board: what happened, why, and what it did to the scores.

function noteOn(step, watcher) {
  if (step.seat === undefined) return [];
  const { fault } = REPLAY.seats[step.seat];
  if (fault?.turn === step.played - 1) return [`It forfeits here (${fault.reason}). Random moves finish its game.`];
  if (hasForfeited(step.seat, step.played)) return ["A random move for a forfeited seat."];
  if (!step.note || (watcher !== null && watcher !== step.seat)) return [];
  return ["Its note: ", element("q", "", step.note)];
}

function timeOf(step, watcher) {
  const time = step.anchor.startsWith("turn=") && REPLAY.cpu[step.played - 1];
  return time && (watcher === null || watcher === step.seat) ? `${time} of CPU` : "";
}

function changeLine([seat, points, cause]) {
  const { name, families } = REPLAY.seats[seat];
  const change = element("b", points < 0 ? "down" : "up", signed(points));
  return element("li", "", element("span", "", ...families.map(emblem)), element("bdi", "", name), change, element("span", "", cause));
}

let isFitDue = false;

// Long captions get smaller type, since nobody scrolls a projector. Past the last size a caption does scroll.
// Measuring lays out the whole page, so it waits until the caller has drawn the board too.
async function fitCaption() {
  if (isFitDue) return;
  isFitDue = true;
  await null;
  isFitDue = false;
  const caption = byId("caption");
  for (const fit of [1, 0.92, 0.85, 0.78, 0.72]) {
    caption.style.setProperty("--fit", fit);
    if (caption.scrollHeight <= caption.clientHeight) break;
  }
}

function drawWhy([rules, text, changes], card) {
  byId("why").replaceChildren(element("b", "", "Why "), text);
  byId("changes").replaceChildren(...changes.map(changeLine));
  lightLegend(rules, card);
  fitCaption();
}

function drawCaption(step, watcher) {
  byId("where").textContent = step.where;
  byId("cpu").textContent = timeOf(step, watcher);
  byId("told").textContent = step.told;
  byId("note").replaceChildren(...noteOn(step, watcher));
  drawWhy(step.why, step.card);
}
