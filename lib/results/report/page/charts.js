// The ranking, the objective against each dimension, and best so far, drawn by Chart.js.
const themeColor = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function styleCharts() {
  Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false });
  Object.assign(Chart.defaults, { color: themeColor("faint"), borderColor: themeColor("rule") });
  Object.assign(Chart.defaults.font, { family: getComputedStyle(document.body).fontFamily, size: 11 });
  Chart.defaults.plugins.legend.display = false;
  Chart.defaults.plugins.tooltip.displayColors = false;
}

// Every data point carries its entry.
const entryTooltip = {
  filter: (item, index) => index === 0,
  callbacks: {
    title: ([item]) => (item ? `#${item.raw.entry.rank}: ${figureText(item.raw.entry.value)}` : ""),
    label: (item) => [...pairsOf(item.raw.entry), item.raw.entry.id],
  },
};

// Chart.js widens an empty range by a whole unit, which may dwarf the values.
const linearRange = (least, most) => (most > least ? { grace: "3%" } : { min: least * 0.9, max: most * 1.1 });

// Ticks at 1, 2 and 5 of each decade when the values span enough for a logarithmic axis to help.
function objectiveAxis() {
  const [least, most] = ranked.reduce(([a, b], { value }) => [Math.min(a, value), Math.max(b, value)], [Infinity, 0]);
  const axis = { type: "linear", ticks: { callback: shortFigureText, maxTicksLimit: 6 } };
  if (most / least < 5) return { ...axis, ...linearRange(least, most) };
  const [min, max] = [least * 0.85, most * 1.15];
  const values = [];
  for (let power = Math.floor(Math.log10(min)); 10 ** power < max; power++) {
    values.push(...[1, 2, 5].map((step) => step * 10 ** power).filter((value) => value >= min && value <= max));
  }
  const afterBuildTicks = (scale) => (scale.ticks = values.map((value) => ({ value })));
  return { type: "logarithmic", min, max, afterBuildTicks, ticks: { callback: shortFigureText } };
}

// Keeps one point of those that would be drawn on top of each other, the first, so that 10,000 stay quick.
function thinned(points, columnOf) {
  if (points.length <= 1000) return points;
  const span = Math.log(points.reduce((most, { y }) => Math.max(most, y), 0) / ranked[0].value) || 1;
  const taken = new Set();
  return points.filter((point) => {
    const cell = `${columnOf(point.x)} ${Math.round((Math.log(point.y / ranked[0].value) / span) * 60)}`;
    return !taken.has(cell) && taken.add(cell);
  });
}

const cloud = (data) => ({ data, pointRadius: 2, borderWidth: 0, backgroundColor: `${themeColor("accent")}66` });

function bestLine(data, more = {}) {
  const color = themeColor("good");
  return { data, showLine: true, pointRadius: 3, borderWidth: 2, borderColor: color, backgroundColor: color, ...more };
}

function drawScatter(canvas, datasets, x) {
  const options = { parsing: false, scales: { x, y: objectiveAxis() }, plugins: { tooltip: entryTooltip } };
  return new Chart(canvas, { type: "scatter", data: { datasets }, options });
}

function drawRanking() {
  const top = ranked.slice(0, 16);
  const inOrder = run.dimensions.filter((dimension) => varying.includes(dimension));
  const clipped = (text) => (text.length > 44 ? `${text.slice(0, 43)}…` : text);
  const labels = top.map((entry) => clipped(inOrder.map((d) => valueOf(entry, d) ?? "–").join(" · ") || entry.id));
  const colorOf = (entry) => themeColor(entry === winner ? "good" : entry.tie ? "tie" : "accent");
  // Each candidate is a line through the ends of its interval, with a dot at its value.
  const datasets = top.map((entry, row) => ({
    data: [entry.lo, entry.value, entry.hi].map((x) => ({ x, y: row, entry })),
    showLine: true,
    borderWidth: 2,
    borderColor: colorOf(entry),
    backgroundColor: colorOf(entry),
    pointRadius: [4, entry === winner ? 5 : 3.5, 4],
    pointStyle: ["line", "circle", "line"],
    rotation: 90,
  }));
  const y = {
    reverse: true,
    min: -0.6,
    max: top.length - 0.4,
    afterBuildTicks: (scale) => (scale.ticks = top.map((entry, value) => ({ value }))),
    ticks: { autoSkip: false, callback: (row) => labels[row] },
  };
  const range = linearRange(Math.min(...top.map(({ lo }) => lo)), Math.max(...top.map(({ hi }) => hi)));
  const x = { ...range, ticks: { callback: shortFigureText, maxTicksLimit: 7 } };
  const title = { display: inOrder.length > 0, align: "start", text: inOrder.map(({ name }) => name).join(" · ") };
  const plugins = { tooltip: entryTooltip, title: { ...title, padding: { bottom: 4 }, font: { weight: "normal" } } };
  const canvas = reveal("ranking").querySelector("canvas");
  new Chart(canvas, { type: "scatter", data: { datasets }, options: { parsing: false, scales: { x, y }, plugins } });
}

function drawDimension(dimension, canvas) {
  const count = dimension.values.length;
  const having = ranked.filter((entry) => entry.at[dimension.index] >= 0);
  const pointOf = (entry, offset) => ({ x: entry.at[dimension.index] + offset, y: entry.value, entry });
  const jitter = (entry) => (((entry.rank * 0.618034) % 1) - 0.5) * 0.55;
  const best = [];
  for (const entry of having) best[entry.at[dimension.index]] ??= pointOf(entry, 0);
  const points = having.map((entry) => pointOf(entry, jitter(entry)));
  const columnOf = (x) => Math.round((x / count) * 50);
  drawScatter(canvas, [bestLine(best.filter(Boolean)), cloud(thinned(points, columnOf))], {
    min: -0.5,
    max: count - 0.5,
    grid: { display: false },
    title: { display: true, text: dimension.name, font: { weight: "bold" } },
    afterBuildTicks: (scale) => (scale.ticks = dimension.values.map((text, value) => ({ value }))),
    ticks: { callback: (place) => dimension.values[place].slice(0, 16) },
  });
}

function drawDimensions() {
  const plots = reveal("by-dimension").querySelector(".plots");
  const canvasFor = ({ name }) => make("canvas", { role: "img", ariaLabel: `${run.objective.label} against ${name}` });
  const canvases = varying.map(canvasFor);
  plots.append(...canvases.map((canvas) => make("div", { className: "plot" }, [canvas])));
  varying.forEach((dimension, index) => drawDimension(dimension, canvases[index]));
}

function drawSearch() {
  const tried = run.entries.reduce((most, { order }) => Math.max(most, order ?? 0), 0);
  const points = ranked.map((entry) => ({ x: entry.order, y: entry.value, entry }));
  const steps = [];
  for (const point of [...points].sort((a, b) => a.x - b.x)) {
    if (steps.length === 0 || point.y < steps.at(-1).y) steps.push(point);
  }
  const pointRadius = [...steps.map(() => 3), 0];
  const line = bestLine([...steps, { ...steps.at(-1), x: tried }], { stepped: true, pointRadius });
  const columnOf = (x) => Math.round((x / tried) * 120);
  const x = { min: 0, max: tried + 1, ticks: { precision: 0, includeBounds: false } };
  drawScatter(reveal("search").querySelector("canvas"), [line, cloud(thinned(points, columnOf))], x);
}
