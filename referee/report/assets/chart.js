// The course of the game, drawn behind the scrubber: each seat's lead over the table's average.

const LEADS = STEPS.map(({ rest: { scores } }) => {
  const average = scores.reduce((sum, score) => sum + score) / scores.length;
  return scores.map((score) => score - average);
});

let furthest = 0;

// Neither the lines nor their scale go past what has been watched, or from a seat past the present.
function drawChart(now, watcher) {
  furthest = Math.max(furthest, now);
  const known = LEADS.slice(0, (watcher === null ? furthest : now) + 1);
  const reach = 1.25 * Math.max(5, ...known.flat().map(Math.abs));
  const lines = (leads, className) =>
    REPLAY.seats.map(({ families }, seat) => {
      const points = leads.map((lead, step) => `${step},${(-lead[seat] / reach).toFixed(3)}`).join(" ");
      return `<polyline class="${className} ${families[0]}" points="${points}"/>`;
    });
  byId("chart").setAttribute("viewBox", `0 -1 ${STEPS.length - 1} 2`);
  byId("chart").innerHTML = [...lines(known, "whole"), ...lines(known.slice(0, now + 1), "past")].join("");
  const runners = REPLAY.seats.map(({ families }, seat) => {
    const runner = emblem(families[0]);
    runner.style.left = `${(100 * now) / (STEPS.length - 1)}%`;
    runner.style.top = `${50 - (50 * LEADS[now][seat]) / reach}%`;
    return runner;
  });
  byId("runners").replaceChildren(...runners);
}
