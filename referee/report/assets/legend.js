// The legend. Its entries light up when a step's explanation names them.

function entry(rule, sample, title, ...words) {
  const made = element("div", "entry", sample, element("p", "", element("b", "", title), ...words));
  made.dataset.rule = rule;
  return made;
}

function cutOrder(order) {
  const people = [...order, order[0]].map((person) => element("li", "", portrait(person), person));
  const made = entry("cut", "", "Cutting in", "each before the next");
  made.append(element("ol", "ring", ...people));
  return made;
}

function drawLegend() {
  const { order, nobodys, sets } = REPLAY.legend;
  const [own] = REPLAY.seats[0].families;
  const trio = element("span", "trio", ...[0, 1, 2].map(() => portrait(order[0])));
  byId("legend").append(
    cutOrder(order),
    entry("drag", portrait("lost_child"), "Lost child", "drags family back"),
    entry("set", trio, `Three alike: +${sets[0]}`, `lost children +${sets[1]}`),
    entry("place", element("span", `pill scoring ${own}`, "3"), "Points", "for that colour"),
    entry("double", element("span", `pill scoring ${own}`, "3×2"), "Doubled", "as on the sign"),
    entry("struck", element("span", "pill wasted", "3"), "No points: lost child,", "or ", ...nobodys.map(emblem), ` ${nobodys.join(", ")} (nobody's)`),
  );
  const { rules } = byId("replay-data").dataset;
  if (rules) byId("legend").append(Object.assign(element("a", "", "Rules"), { href: rules }));
}

function lightLegend(rules, card) {
  for (const made of byId("legend").querySelectorAll(".entry")) made.classList.toggle("lit", rules.includes(made.dataset.rule));
  const cutter = rules.includes("cut") ? REPLAY.legend.order.indexOf(DECK[card][1]) : NaN;
  byId("legend").querySelectorAll(".ring li").forEach((person, at) => person.classList.toggle("lit", at === cutter || at === cutter + 1));
}
