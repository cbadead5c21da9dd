// Lays the game (see replay_data.py) out as steps: a deal, its turns and the boarding, for each round.
// A step is a list of scenes, which are whole pictures of the table. The last is the one that stays.

const ROUNDS = 3;

let REPLAY = JSON.parse(document.getElementById("replay-data").textContent); // a game in play grows

const DECK = [null, ...REPLAY.cards.split(" ").map((name) => name.split("-"))];
const familyOf = (card) => DECK[card][0];
const isBack = (card) => DECK[card].length === 1;

function replaced(list, index, value) {
  return list.map((old, at) => (at === index ? value : old));
}

function dealStep(round, number) {
  const { starter, elevators, queues, worth, hands, piles, scores, why } = round;
  const sets = hands.map(() => []);
  return {
    anchor: `deal=${number}`,
    where: `Round ${number} · the deal`,
    told: `The cards are dealt, and ${REPLAY.seats[starter].name} starts.`,
    why,
    scenes: [{ action: "deal", elevators, queues, worth, hands, piles, scores, sets, seat: starter }],
  };
}

function turnStep(before, recorded, turn, number) {
  const [seat, told, note, card, drag, queue, stages, worth, took, draw, scores, why] = recorded;
  const left = before.hands[seat].findIndex((held) => (isBack(held) ? familyOf(held) === familyOf(card) : held === card));
  const kept = before.hands[seat].filter((_, index) => index !== left);
  const swings = scores.map((score, index) => score - before.scores[index]);
  const base = { ...before, swings: null, seat, card, drag, hands: replaced(before.hands, seat, kept) };
  const scenes = stages.map((stage, index) => ({
    ...base,
    action: index ? "shift" : "arrive",
    queues: replaced(before.queues, queue, stage),
    worth: replaced(before.worth, queue, []),
  }));
  const settled = Object.assign(scenes.at(-1), { scores, swings, worth: replaced(before.worth, queue, worth) });
  if (took) {
    settled.action = "set";
    settled.sets = replaced(before.sets, seat, [...before.sets[seat], took]);
  }
  if (draw) {
    const [pile, drawn, left] = draw;
    // In order of number, as the rules keep them, so that a card's place does not tell its age.
    const hands = replaced(before.hands, seat, [...kept, drawn].sort((a, b) => a - b));
    scenes.push({ ...settled, action: "draw", pile, drawn, hands, piles: replaced(before.piles, pile, left) });
  }
  return { anchor: `turn=${turn}`, where: `Round ${number} · turn ${turn}`, told, why, note, seat, card, scenes };
}

function boardingStep(before, round, number) {
  const over = number === ROUNDS;
  const open = { ...before, action: "open", open: true, seat: null, card: null, swings: null };
  return {
    anchor: `boarding=${number}`,
    where: over ? `Round ${number} · the end` : `Round ${number} · boarding`,
    told: over ? `The last elevators leave. ${REPLAY.result}` : `Round ${number} is over, and the people board.`,
    why: round.boarding,
    scenes: [open, { ...open, action: "board", boarded: true, swings: round.earned, over }],
  };
}

function layOut() {
  const steps = [];
  let played = 0;
  const add = (step) => steps.push({ ...step, played, rest: step.scenes.at(-1) });
  REPLAY.rounds.forEach((round, index) => {
    add(dealStep(round, index + 1));
    for (const turn of round.turns) add(turnStep(steps.at(-1).rest, turn, played++, index + 1));
    // In a game that is being played, the last boarding waits for the result.
    if (index + 1 < ROUNDS ? round.earned : REPLAY.result) add(boardingStep(steps.at(-1).rest, round, index + 1));
  });
  return steps;
}

let STEPS = layOut();
