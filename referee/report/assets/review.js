// A review's costly moves (see replay_page.py): a numbered mark on the timeline, and an explanation at each one's turn.

const COSTLY = (REPLAY.review?.costly ?? []).map((move, index) => ({
  ...move,
  rank: index + 1,
  step: STEPS.findIndex(({ anchor }) => anchor === `turn=${move.turn}`),
}));

function layReview(goTo) {
  if (!REPLAY.review) return;
  const panel = element("section", "review");
  panel.id = "review";
  panel.setAttribute("aria-label", "Review");
  const words = element("p", "");
  words.id = "verdict";
  const next = element("button", "");
  next.id = "next-costly";
  next.hidden = !COSTLY.length;
  next.addEventListener("click", () => goTo(COSTLY[Number(next.value)].step));
  panel.append(words, next);
  byId("caption").after(panel);

  // The costliest come last, so that they lie on top where marks overlap.
  const marks = COSTLY.toReversed().map(({ rank, turn, cost, step }) => {
    const mark = element("button", "", rank);
    mark.title = `Turn ${turn} cost ${cost} points`;
    mark.setAttribute("aria-label", mark.title);
    mark.dataset.step = step;
    mark.style.left = `${(100 * step) / (STEPS.length - 1)}%`;
    mark.addEventListener("click", () => goTo(step));
    return mark;
  });
  const row = element("div", "marks", ...marks);
  row.id = "marks";
  byId("scrub").after(row);
  for (const button of [next, ...marks]) button.addEventListener("mousedown", (event) => event.preventDefault());
}

function drawReview(now, watcher) {
  if (!REPLAY.review) return;
  const { seat, summary } = REPLAY.review;
  const move = COSTLY.find(({ step }) => step === now);
  const name = element("bdi", "", REPLAY.seats[seat].name);
  let words = [element("b", "", "Review of ", name, ` in seat ${seat}. `), summary];
  if (move) {
    // The better move may name a card that only this seat held.
    const advice = watcher === null || watcher === seat ? `Better: ${move.better}.` : "The better move is hidden from this seat.";
    words = [element("b", "", `No. ${move.rank}: this cost ${move.cost} points. `), advice];
  }
  byId("verdict").replaceChildren(...words);
  byId("review").classList.toggle("costly", Boolean(move));
  const following = move ? move.rank % COSTLY.length : 0;
  byId("next-costly").value = following;
  byId("next-costly").textContent = following ? "Next costliest" : "The costliest";
  for (const mark of byId("marks").children) mark.setAttribute("aria-current", Number(mark.dataset.step) === now);
}
