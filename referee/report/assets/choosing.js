// Builds the person's move, part by part, by narrowing the legal moves that the server has listed.

const PARTS = ["card", "queue", "drag", "pile"];
const QUESTIONS = { card: "Your turn. Pick a card.", queue: "To which queue?", drag: "Whom does it drag?", pile: "Draw from which pile?" };

let choice = []; // a value for each of the parts so far

const cardName = (card) => DECK[card].map(spoken).join(" ");
const fitting = (values) => REPLAY.legal.filter((move) => values.every((value, at) => move[PARTS[at]] === value));
const optionsAfter = (values) => [...new Set(fitting(values).map((move) => move[PARTS[values.length]]))];
const keyFor = (part, value, index) => (part === "card" || part === "drag" ? "abcdefg"[index] : String(value));

// A forced drag is not asked for. A last pile is, so that no click on a queue is final while there are cards to draw.
function withForced(values) {
  if (values.length === PARTS.length) return values;
  const [only, ...others] = optionsAfter(values);
  const isForced = only === null || (PARTS[values.length] === "drag" && !others.length);
  return isForced ? withForced([...values, only]) : values;
}

function pick(part, value) {
  const values = [...choice.slice(0, PARTS.indexOf(part)), value];
  if (choice.length < PARTS.indexOf(part)) return complain(`First pick ${["one of your cards", "a queue", "whom to drag"][choice.length]}.`);
  if (!fitting(values).length) return complain(part === "pile" ? `Pile ${value} is empty.` : `There is no such ${part} to pick.`);
  complain("");
  choice = withForced(values);
  if (choice.length === PARTS.length) send(fitting(choice)[0]);
  else drawChoice();
}

function undo() {
  const isPastForcedDrag = choice.length === 3 && optionsAfter(choice.slice(0, 2)).length === 1;
  choice = choice.slice(0, isPastForcedDrag ? 1 : -1);
  complain("");
  drawChoice();
}

function targetOf(part, value) {
  if (part === "queue") return byId("floors").children[value];
  return part === "pile" ? byId("piles").children[value] : onTable.get(value);
}

// Says what the move would do, as soon as the values leave no doubt of that.
function drawPreview(values) {
  const known = withForced(values);
  if (known.length < 3) return drawCaption(STEPS.at(-1), REPLAY.you);
  const [{ card, queue, drag, why }] = fitting(known);
  byId("where").textContent = "Your move";
  byId("told").textContent = `If you play the ${cardName(card)} to queue ${queue}${drag ? `, dragging the ${cardName(drag)}` : ""}:`;
  byId("note").replaceChildren();
  drawWhy(why, card);
}

function drawChoice() {
  const part = PARTS[choice.length];
  drawScene({ ...STEPS.at(-1).rest, seat: REPLAY.you }, STEPS.at(-1).played, REPLAY.you);
  drawPreview(choice);
  choice.forEach((value, at) => value !== null && targetOf(PARTS[at], value).classList.add("chosen"));
  const buttons = optionsAfter(choice).map((value, index) => {
    const label = part === "card" ? cardName(value) : part === "drag" ? DECK[value][1] : part;
    const made = button(keyFor(part, value, index), label, () => pick(part, value));
    const target = targetOf(part, value);
    target.classList.add("option");
    for (const node of [made, target]) {
      node.addEventListener("pointerenter", () => drawPreview([...choice, value]));
      node.addEventListener("pointerleave", () => isChoosing() && drawPreview(choice));
    }
    made.addEventListener("focus", () => drawPreview([...choice, value]));
    return made;
  });
  ask(QUESTIONS[part], ...buttons, ...(choice.length ? [button("Escape", "undo", undo)] : []));
}

function onBoardClick({ target }) {
  const indexIn = (id) => [...byId(id).children].findIndex((child) => child.contains(target));
  const [card] = [...onTable].find(([, drawn]) => drawn.contains(target)) ?? [];
  if (target.closest(".hand .card")) {
    if (indexIn("seats") === REPLAY.you) pick("card", card);
    else complain("That card is not yours.");
  } else if (indexIn("piles") >= 0) {
    pick("pile", indexIn("piles"));
  } else if (PARTS[choice.length] === "drag" && indexIn("floors") === choice[1]) {
    if (optionsAfter(choice).includes(card)) pick("drag", card);
    else complain("A lost child drags one of its own family.");
  } else if (indexIn("floors") >= 0) {
    pick("queue", indexIn("floors"));
  }
}
