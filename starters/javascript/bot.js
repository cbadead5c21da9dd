// Plays the move that does most for its own families in the elevators, and least for its rivals'.
const readline = require("node:readline");

const options = JSON.parse(process.env.ELEVATORS_OPTIONS ?? "{}");
const SPITE = options.spite ?? 0.5; // what a rival's point costs, where one of our own is worth 1
const CUTS_BEFORE = { girl: "boy", boy: "mother", mother: "father", father: "grandma", grandma: "grandpa", grandpa: "girl" };

let owned = []; // the families that score for some seat

const family = (card) => card.split("-")[0];
const person = (card) => card.split("-")[1];

// The queue after a card has cut in or dragged, and any three of a kind have left.
function afterMove(queue, card, drag) {
  const after = queue.filter((other) => other !== drag);
  const passed = after.findIndex((other) => person(other) === CUTS_BEFORE[person(card)]);
  after.splice(passed < 0 ? after.length : passed, 0, card);
  if (drag) after.push(drag);
  const rest = after.filter((other) => person(other) !== person(card));
  return after.length - rest.length === 3 ? rest : after;
}

// What a queue would be worth to us if the round ended now.
function worth(queue, elevator, turn) {
  let total = 0;
  queue.slice(0, elevator.points.length).forEach((card, place) => {
    if (person(card) === "lost_child" || !owned.includes(family(card))) return;
    const points = elevator.points[place] * (elevator.doubles.includes(person(card)) ? 2 : 1);
    total += turn.families.includes(family(card)) ? points : -SPITE * points;
  });
  return total;
}

// A move reads "CARD to QUEUE [drag CARD] [draw PILE]".
function gain(move, turn) {
  const [card, , at, verb, object] = move.split(" ");
  const before = turn.queues[at];
  const after = afterMove(before, card, verb === "drag" ? object : null);
  const setBonus = after.length < before.length ? 1 : 0;
  return worth(after, turn.elevators[at], turn) - worth(before, turn.elevators[at], turn) + setBonus;
}

function play(turn) {
  const gains = turn.legal_moves.map((move) => gain(move, turn));
  const most = Math.max(...gains);
  const best = turn.legal_moves.filter((_, index) => gains[index] === most);
  return `${best[turn.seed % best.length]} # gain ${most}`; // the replay shows what follows the #
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.type === "welcome") {
    owned = message.families.flat();
    console.error(`${message.players} players, spite ${SPITE}`); // standard error is the log
    console.log("ready");
  } else if (message.type === "turn") {
    console.log(play(message));
  }
});
