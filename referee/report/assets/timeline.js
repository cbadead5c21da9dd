// Lays the game (see replay_data.py) out as steps: a deal, its turns and the boarding, for each round.
// A step is a list of scenes, which are whole pictures of the table. The last is the one that stays.

const REPLAY = JSON.parse(document.getElementById("replay-data").textContent);

function replaced(list, index, value) {
  return list.map((old, at) => (at === index ? value : old));
}

function dealStep(round, number) {
  const { elevators, queues, worth, hands, piles, scores } = round;
  const starter = round.turns[0][0];
  const sets = hands.map(() => []);
  return {
    anchor: `deal=${number}`,
    where: `Round ${number} · the deal`,
    told: `The cards are dealt, and ${REPLAY.seats[starter].name} starts.`,
    scenes: [{ action: "deal", elevators, queues, worth, hands, piles, scores, sets, seat: starter }],
  };
}

function turnStep(before, recorded, turn, number) {
  const [seat, told, note, card, drag, queue, stages, worth, took, draw, scores] = recorded;
  const kept = before.hands[seat].filter((held) => held !== card);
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
  return { anchor: `turn=${turn}`, where: `Round ${number} · turn ${turn}`, told, note, seat, scenes };
}

function boardingStep(before, round, number) {
  const over = number === REPLAY.rounds.length;
  const open = { ...before, action: "open", open: true, seat: null, card: null, swings: null };
  // The isolating marks keep a right-to-left name from reordering the numbers around it.
  const earned = REPLAY.seats.map(({ name }, seat) => `\u2068${name}\u2069 ${round.earned[seat]}`).join(", ");
  return {
    anchor: `boarding=${number}`,
    where: over ? `Round ${number} · the end` : `Round ${number} · boarding`,
    told: `The people board. Points this round: ${earned}.${over ? ` ${REPLAY.result}` : ""}`,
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
    add(boardingStep(steps.at(-1).rest, round, index + 1));
  });
  return steps;
}

const STEPS = layOut();
