"use strict";

const element = (id) => document.getElementById(id);
const colours = [[37, 99, 200], [235, 125, 20]];
const side = 60; // The predictions are drawn from this many places along each axis.
const stepsPerFrame = 5;
const shownSteps = 5000;

// Each gives the place of a point, from its colour and a number between 0 and 1.
const patterns = {
  spirals: (colour, t) => polar(0.1 + 0.8 * t, 8 * t + Math.PI * colour),
  rings: (colour, t) => polar(0.35 + 0.4 * colour, 2 * Math.PI * t),
  corners: (colour, t) => polar(0.3 + 0.6 * Math.random(), (Math.PI / 2) * (colour + 0.15 + 0.7 * Math.random() + (t < 0.5 ? 0 : 2))),
};

function polar(radius, angle) {
  const noise = () => 0.1 * (Math.random() - 0.5);
  return [radius * Math.cos(angle) + noise(), radius * Math.sin(angle) + noise()];
}

function pointsOf(pattern) {
  if (!pattern) return [];
  return Array.from({ length: 200 }, (_, i) => ({ colour: i % 2, place: pattern(i % 2, i / 200) }));
}

const grid = Array.from({ length: side * side }, (_, i) =>
  [i % side, Math.floor(i / side)].map((cell) => (2 * cell + 1) / side - 1),
).flat();

function drawPicture(chances, points) {
  const shades = new OffscreenCanvas(side, side);
  const pixels = new ImageData(side, side);
  chances.forEach((chance, i) => pixels.data.set([...colours[Math.round(chance)], 260 * Math.abs(chance - 0.5)], 4 * i));
  shades.getContext("2d").putImageData(pixels, 0, 0);

  const pen = element("picture").getContext("2d");
  const size = pen.canvas.width;
  pen.clearRect(0, 0, size, size);
  pen.drawImage(shades, 0, 0, size, size);
  pen.strokeStyle = "white";
  for (const { colour, place } of points) {
    pen.beginPath();
    pen.arc(...place.map((x) => ((x + 1) * size) / 2), 5, 0, 2 * Math.PI);
    pen.fillStyle = `rgb(${colours[colour]})`;
    pen.fill();
    pen.stroke();
  }
}

// The loss is on a logarithmic scale, from 10 down to 0.0001.
function drawCurve(losses) {
  const pen = element("curve").getContext("2d");
  const size = pen.canvas.width;
  const margin = 64;
  const heightOf = (loss) => 20 + ((size - 40) * (1 - Math.log10(Math.max(loss, 1e-4)))) / 5;
  pen.clearRect(0, 0, size, size);
  pen.font = "15px system-ui";
  for (const mark of [10, 1, 0.1, 0.01, 0.001, 0.0001]) {
    pen.fillStyle = "#ddd";
    pen.fillRect(margin, heightOf(mark), size, 1);
    pen.fillStyle = "#555";
    pen.fillText(mark, 8, heightOf(mark) + 5);
  }
  pen.beginPath();
  losses.forEach((loss, i) => pen.lineTo(margin + ((size - margin) * i) / Math.max(losses.length, 300), heightOf(loss)));
  pen.lineWidth = 2;
  pen.stroke();
}

loadTrainer().then(({ Trainer }) => {
  let trainer, points, losses, steps;
  let isPaused = false;

  function usePoints(next) {
    points = next;
    trainer.setPoints(points.flatMap((point) => point.place), points.map((point) => point.colour));
  }

  function restart(next) {
    trainer?.delete();
    [trainer, losses, steps] = [new Trainer(), [], 0];
    usePoints(next);
  }

  function frame() {
    for (let i = 0; i < stepsPerFrame && !isPaused && points.length > 0; ++i, ++steps) losses.push(trainer.step());
    losses = losses.slice(-shownSteps);
    drawPicture(trainer.predict(grid), points);
    drawCurve(losses);
    element("count").value = points.length;
    element("steps").value = steps;
    element("loss").value = losses.at(-1)?.toFixed(4) ?? "not known";
    requestAnimationFrame(frame);
  }

  element("pattern").onchange = () => restart(pointsOf(patterns[element("pattern").value]));
  element("restart").onclick = () => restart(points);
  element("pause").onclick = ({ target }) => {
    isPaused = !isPaused;
    target.textContent = isPaused ? "Go on" : "Pause";
  };
  element("picture").onclick = ({ offsetX, offsetY, target }) => {
    const place = [offsetX, offsetY].map((offset) => (2 * offset) / target.clientWidth - 1);
    usePoints([...points, { colour: Number(element("colour").value), place }]);
  };
  element("pattern").onchange();
  frame();
});
