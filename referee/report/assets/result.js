// The winner and the scores by round. Nothing of them is in the page before the last step.

const LONG_HEADLINE = 32; // characters
const CUP = `<path d="M12 4h24v14a12 12 0 0 1-24 0zM21 28h6v10h-6zM14 38h20v6H14z"/>
  <path d="M12 9H5q0 13 10 14M36 9h7q0 13-10 14" fill="none" stroke="currentColor" stroke-width="3"/>`;

function headline() {
  const names = REPLAY.winners.flatMap((seat) => [" and ", element("bdi", "", REPLAY.seats[seat].name)]).slice(1);
  if (!names.length) return ["Nobody wins"];
  return [...names, names.length === 1 ? " wins" : " share the win"];
}

function resultRow({ name, families, rank, fault }, seat) {
  const earned = REPLAY.rounds.map((round) => round.earned[seat]);
  return element(
    "tr",
    REPLAY.winners.includes(seat) ? "won" : "",
    element("td", fault ? "forfeit" : "", fault ? "out" : ordinal(rank)),
    element("th", "", ...families.map(emblem), element("bdi", "", name)),
    ...[...earned, earned.reduce((sum, points) => sum + points)].map((points) => element("td", "", points)),
  );
}

function drawResult(isOver) {
  const result = byId("result");
  result.hidden = !isOver;
  if (!isOver) return result.replaceChildren();
  const headings = ["", "Round", ...REPLAY.rounds.map((_, index) => index + 1), "Total"];
  const rows = REPLAY.seats.map((seat, index) => [seat.rank, resultRow(seat, index)]).sort(([a], [b]) => a - b);
  const title = element("h2", "", ...headline());
  title.classList.toggle("long", title.textContent.length > LONG_HEADLINE);
  result.className = `result ${REPLAY.seats[REPLAY.winners[0]]?.families[0] ?? ""}`;
  result.replaceChildren(
    REPLAY.winners.length ? picture("cup", "cup", 48, 48, CUP) : "",
    title,
    element("p", "", REPLAY.margin),
    element(
      "table",
      "",
      element("thead", "", element("tr", "", ...headings.map((heading) => element("td", "", heading)))),
      element("tbody", "", ...rows.map(([, row]) => row)),
    ),
  );
}
