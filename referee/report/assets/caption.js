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
  return element("li", "", emblem(families[0]), element("bdi", "", name), change, element("span", "", cause));
}

function drawWhy([rules, text, changes], card) {
  byId("why").replaceChildren(element("b", "", "Why "), text);
  byId("changes").replaceChildren(...changes.map(changeLine));
  lightLegend(rules, card);
}

function drawCaption(step, watcher) {
  byId("where").textContent = step.where;
  byId("cpu").textContent = timeOf(step, watcher);
  byId("told").textContent = step.told;
  byId("note").replaceChildren(...noteOn(step, watcher));
  byId("note").title = byId("note").textContent;
  drawWhy(step.why, step.card);
}
