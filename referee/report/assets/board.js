// Draws a scene, and moves each card from where the last scene had it.

const ACTION_MS = { deal: 500, arrive: 480, shift: 560, set: 700, draw: 400, open: 550, board: 900 };
const byId = (id) => document.getElementById(id);
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

let drawing = 0; // counts calls of drawStep()
let onTable = new Map(); // the drawn cards, by number or, face down, by a key that tells only the family

function placed(key, card) {
  onTable.set(key, card);
  return card;
}

function floor(scene, index) {
  const { points, doubles } = scene.elevators[index];
  const queue = scene.queues[index];
  const worth = scene.worth[index];
  const cab = element("div", "cab");
  const line = element("ol", "queue");
  for (let place = 0; place < Math.max(queue.length, points.length); place++) {
    const spot = element("div", "spot");
    const item = element("li", place < points.length ? "place" : "behind", spot);
    if (place < queue.length) {
      const card = placed(queue[place], face(queue[place]));
      card.classList.toggle("played", queue[place] === scene.card);
      (scene.boarded && place < worth.length ? cab : spot).append(card);
    }
    if (place < points.length) item.append(placeLabel(points[place], worth[place], queue[place]));
    if (scene.boarded && place < worth.length) spot.append(earnings(worth[place], queue[place]));
    line.append(item);
  }
  const sign = element("div", "sign", element("b", "number", index));
  if (doubles.length) {
    // More than two leave room only for the portraits.
    const names = element("span", "favoured", doubles.length > 2 ? "" : doubles.map(spoken).join(", "));
    sign.append(...doubles.map(portrait), element("span", "twice", element("b", "", "×2"), names));
  }
  cab.style.setProperty("--places", points.length);
  const doorway = element("div", "doorway", cab, element("i", "door"), element("i", "door"));
  return element("div", "floor", element("div", "elevator", sign, doorway), line);
}

function placeLabel(plain, worth, card) {
  const label = element("span", "points", worth > plain ? `${plain}×2` : plain);
  if (worth) label.classList.add("scoring", familyOf(card));
  if (worth === 0 && plain) {
    label.classList.add("wasted");
    label.title = `No points: ${REPLAY.legend.nobodys.includes(familyOf(card)) ? "nobody's family" : "a lost child"}`;
  }
  return label;
}

function earnings(points, card) {
  if (!points) return element("span", "earnings", "0");
  return element("span", `earnings ${familyOf(card)}`, emblem(familyOf(card)), `+${points}`);
}

// Of two like backs, it is always the last that comes and goes: which one really did is a secret.
function backKey(seat, cards, family) {
  return `${seat} ${family} ${cards.filter((card) => familyOf(card) === family).length}`;
}

// A seat that was never asked shows as out from its first turn, and not before: that would tell the result.
function hasForfeited(seat, played) {
  const { fault } = REPLAY.seats[seat];
  return Boolean(fault) && (fault.turn ?? seat) < played;
}

function seatPanel(scene, seat, played, watcher) {
  const { name, families, rank, fault } = REPLAY.seats[seat];
  const hand = scene.hands[seat].map((card, index, cards) =>
    watcher === null || watcher === seat
      ? placed(card, face(card))
      : placed(backKey(seat, cards.slice(0, index + 1), familyOf(card)), back(familyOf(card))),
  );
  const sets = scene.sets[seat].map(([cards, points]) =>
    element("span", "set", ...cards.map((card) => placed(card, face(card))), element("b", "", `+${points}`)),
  );
  const status = element("span", "status", `seat ${seat}`);
  if (scene.over) status.append(" · ", element("b", "rank", ordinal(rank)));
  if (hasForfeited(seat, played)) {
    status.append(" · ", element("b", "forfeit", fault.turn === null ? "disqualified" : `forfeited: ${fault.reason}`));
  }
  const title = element("bdi", "name", name);
  title.title = name;
  const score = element("b", "score", scene.scores[seat]);
  score.title = scene.boarded ? "Total" : "Total if the elevators left now";
  const swing = scene.swings?.[seat];
  const change = element("span", "swing", swing ? signed(swing) : "");
  const panel = element(
    "div",
    `seat ${families[0]}`,
    element("div", "who", ...families.map(emblem), title),
    element("div", "standing", change, score),
    status,
    element("div", "hand", ...hand),
    element("div", "sets", ...sets),
  );
  panel.classList.toggle("moving", scene.seat === seat || (scene.over === true && REPLAY.winners.includes(seat)));
  return panel;
}

function pile([size, family], index) {
  const stack = element("div", "spot", ...(size ? [placed(`pile ${index}`, back(family))] : []));
  stack.classList.toggle("deep", size > 1);
  return element("div", "pile", stack, element("span", "", `pile ${index}`, element("b", "size", size)));
}

function drawScene(scene, played, watcher) {
  onTable = new Map();
  byId("floors").replaceChildren(...scene.queues.map((_, index) => floor(scene, index)));
  byId("seats").replaceChildren(...REPLAY.seats.map((_, seat) => seatPanel(scene, seat, played, watcher)));
  byId("piles").replaceChildren(...scene.piles.map(pile));
  byId("board").classList.toggle("open", scene.open === true);
  byId("board").classList.toggle("boarded", scene.boarded === true);
  drawResult(scene.over === true);
}

// The key of the card that a scene moves on purpose, and the key that it had in the scene before.
function traveller(scene, watcher) {
  const hidden = watcher !== null && watcher !== scene.seat;
  const hand = scene.hands[scene.seat];
  if (scene.action === "draw") {
    return [hidden ? backKey(scene.seat, hand, familyOf(scene.drawn)) : scene.drawn, `pile ${scene.pile}`];
  }
  if (scene.action === "arrive" && hidden) {
    return [scene.card, backKey(scene.seat, [...hand, scene.card], familyOf(scene.card))];
  }
  const card = scene.action === "shift" && scene.drag ? scene.drag : scene.card;
  return [card, card];
}

function glide(card, from, timing, leads) {
  const to = card.getBoundingClientRect();
  const [x, y, scale] = [from.left - to.left, from.top - to.top, from.width / to.width];
  if (Math.hypot(x, y) < 1) return [];
  const zIndex = leads ? 6 : 5;
  const at = (left, lift) => ({
    zIndex,
    transform: `translate(${x * left}px, ${y * left - lift}px) scale(${1 + (scale - 1) * left})`,
  });
  // A card that changes places within its queue hops over the others.
  const hop = leads && Math.abs(y) < to.height / 2 ? to.height * 0.55 : 0;
  return [card.animate([at(1, 0), at(0.5, hop), at(0, 0)], timing)];
}

function animateScene(scene, played, watcher, speed) {
  const was = new Map([...onTable].map(([key, card]) => [key, card.getBoundingClientRect()]));
  drawScene(scene, played, watcher);
  const timing = { duration: ACTION_MS[scene.action] / speed, easing: "ease-in-out", fill: "backwards" };
  const all = (selector) => [...byId("board").querySelectorAll(selector)];
  if (scene.action === "open") return all(".door").map((door) => door.animate({ width: ["50%", "4%"] }, timing));
  if (scene.action === "deal") {
    return all(".card").map((card, index) =>
      card.animate({ opacity: [0, 1], translate: ["0 -12px", "0 0"] }, { ...timing, delay: (index * 25) / speed }),
    );
  }
  const [leader, source] = traveller(scene, watcher);
  const motions = [...onTable].flatMap(([key, card]) => {
    const from = was.get(key === leader ? source : key);
    return from ? glide(card, from, timing, key === leader) : [];
  });
  const late = all(".earnings, .result:not([hidden])");
  return [...motions, ...late.map((badge) => badge.animate({ opacity: [0, 0, 1] }, timing))];
}

// Draws a step, from the one before if it is animated. Resolves to false if a later call has overtaken it.
async function drawStep(index, watcher, speed, animated) {
  const mine = ++drawing;
  const step = STEPS[index];
  if (animated && !stillness.matches) {
    byId("board").setAttribute("aria-busy", true);
    drawScene(STEPS[index - 1].rest, STEPS[index - 1].played, watcher);
    for (const scene of step.scenes) {
      await Promise.allSettled(animateScene(scene, step.played, watcher, speed).map((motion) => motion.finished));
      if (mine !== drawing) return false;
    }
  } else {
    drawScene(step.rest, step.played, watcher);
  }
  byId("board").setAttribute("aria-busy", false);
  return true;
}

// `controls` is the markup that goes under the caption.
function layTable(controls) {
  document.body.insertAdjacentHTML("beforeend", MARKUP.drawings + MARKUP.viewer);
  byId("caption").insertAdjacentHTML("afterend", controls);
  byId("seats").dataset.players = REPLAY.seats.length;
  drawLegend();
  new ResizeObserver(fitCaption).observe(byId("legend")); // which is as wide as the caption, and never changed by the fit
}
