// The heat map of a large field: one pixel for each pair of bots.

let ahead, level, labels, canvas, size;

function meetings(row, column) {
  const counts = [ahead[row][column], level[row][column], ahead[column][row]];
  return { counts, share: (counts[0] + counts[1] / 2) / (counts[0] + counts[1] + counts[2]) };
}

function paint() {
  if (!canvas) return;
  const style = getComputedStyle(canvas);
  const [gain, loss] = ["--gain", "--loss"].map((name) => style.getPropertyValue(name).trim().split(" ").map(Number));
  const image = new ImageData(size, size);
  for (let pixel = 0; pixel < size * size; pixel++) {
    const { share } = meetings(Math.floor(pixel / size), pixel % size);
    if (Number.isNaN(share)) continue;
    image.data.set([...(share > 0.5 ? gain : loss), 255 * (0.1 + 1.8 * Math.abs(share - 0.5))], 4 * pixel);
  }
  canvas.width = canvas.height = size;
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function link([rank, name, page]) {
  const made = document.createElement("a");
  made.href = `bots/${page}`;
  made.textContent = `${rank} ${name}`;
  return made;
}

function point({ offsetX, offsetY }) {
  const square = (offset) => Math.max(0, Math.min(size - 1, Math.floor((offset / canvas.clientWidth) * size)));
  const [row, column] = [square(offsetY), square(offsetX)];
  const { counts, share } = meetings(row, column);
  const result = Number.isNaN(share)
    ? "never met"
    : `${Math.round(100 * share)}% (${counts[0]} ahead, ${counts[1]} level, ${counts[2]} behind)`;
  const against = row === column ? [] : [" against ", link(labels[column]), `: ${result}`];
  document.getElementById("readout").replaceChildren(link(labels[row]), ...against);
  const cross = document.getElementById("cross");
  const percent = (squares) => `${(100 * squares) / size}%`;
  Object.assign(cross.style, { top: percent(row), left: percent(column), width: percent(1), height: percent(1) });
  cross.hidden = false;
}

function start() {
  canvas = document.querySelector("canvas#heat");
  if (!canvas) return;
  ({ ahead, level, labels } = JSON.parse(document.getElementById("meetings").textContent));
  size = labels.length;
  canvas.addEventListener("pointermove", point);
  canvas.addEventListener("pointerdown", point);
  paint();
}

document.addEventListener("pageupdated", start); // a live site has replaced the page's content
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
start();
