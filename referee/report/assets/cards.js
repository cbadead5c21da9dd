// Draws cards. Markup here is built only from the deck's own words; names and notes go through element().

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function picture(className, label, width, height, shapes) {
  const made = element("span", className);
  made.innerHTML = `<svg viewBox="0 0 ${width} ${height}" role="img" aria-label="${label}"><title>${label}</title>${shapes}</svg>`;
  return made;
}

const spoken = (person) => person.replace("_", " ");
const signed = (points) => (points ? `${points > 0 ? "+" : "−"}${Math.abs(points)}` : "±0");
const ordinal = (rank) => ["1st", "2nd", "3rd", "4th"][rank - 1];

function face(card) {
  const [family, person] = DECK[card];
  const made = picture(`card ${family}`, `${family} ${spoken(person)}`, 60, 84, `
    <use class="person" href="#person-${person}" y="8"/>
    <use href="#emblem-${family}" transform="translate(3.5 3.5) scale(.72)"/>
    <path d="M0 67h60v17H0z"/>
    <text x="30" y="79">${spoken(person)}</text>`);
  made.dataset.card = `${family}-${person}`;
  return made;
}

function back(family) {
  const made = picture(`card back ${family}`, `${family} card, face down`, 60, 84, `
    <rect x="5" y="5" width="50" height="74" rx="4"/>
    <use href="#emblem-${family}" transform="translate(15 27) scale(1.5)"/>`);
  made.dataset.back = family;
  return made;
}

function emblem(family) {
  return picture(`emblem ${family}`, `${family} family`, 20, 20, `<use href="#emblem-${family}"/>`);
}

function portrait(person) {
  return picture("portrait", spoken(person), 60, 60, `<use class="person" href="#person-${person}"/>`);
}
