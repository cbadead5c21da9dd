// The projector: the podium and the standings, then the last round of a close game, over and over.

import { sleep } from "./live.js";

const SLIDE_MS = 20_000;
const GAME_SECONDS = 90; // at most, should a game never load
const WINNER_MS = 6000;

const frame = document.getElementById("game");
const slides = () => [...document.querySelectorAll("[data-slide]")];
let slide = 0;

function drawSlide() {
  slides().forEach((each, index) => (each.hidden = index !== Math.min(slide, slides().length - 1)));
}

async function showGame(address) {
  frame.src = `${address}#deal=3&show`;
  for (let second = 0; second < GAME_SECONDS; second++) {
    await sleep(1000);
    const page = frame.contentDocument;
    const hasBoard = Boolean(page?.getElementById("board"));
    if (!hasBoard && second > 5) break;
    frame.hidden = !hasBoard;
    if (page?.body?.dataset.finished) {
      await sleep(WINNER_MS);
      break;
    }
  }
  frame.hidden = true;
  frame.removeAttribute("src");
}

async function alternate() {
  for (let round = 0; ; round++) {
    for (slide = 0; slide < slides().length; slide++) {
      drawSlide();
      await sleep(SLIDE_MS);
    }
    const games = document.querySelector("main").dataset.games.split(" ").filter(Boolean);
    if (games.length) await showGame(games[round % games.length]);
  }
}

document.addEventListener("pageupdated", drawSlide);
document.addEventListener("click", () => document.documentElement.requestFullscreen?.().catch(() => {}));
alternate();
