// The page's data and the helpers that its parts share. Text from the run only ever goes through textContent.
//
// An entry has `id`, `status` and `at`, the place of its value in each dimension (-1 for none). Where they apply it has
// `order`, `rank`, `tie`, `marks`, `detail`, `n`, `gb`, `gflop`, `registers`, `spills`, `shared` and `occupancy`;
// `value`, `lo` and `hi` of the objective; and `others`, its value of each of the run's other metrics.
// `run.frontier` has the ranks of those that no other beats in both time and energy, the fastest first.
const run = JSON.parse(document.getElementById("data").textContent);
const ranked = run.entries.filter((entry) => entry.rank && entry.value > 0);
const winner = run.hasWinner ? ranked[0] : undefined;

run.dimensions.forEach((dimension, index) => (dimension.index = index));
const effectRank = ({ name }) => (run.byEffect.includes(name) ? run.byEffect.indexOf(name) : run.byEffect.length);
// The dimensions with more than one value, those that matter most first.
const varying = run.dimensions.filter(({ values }) => values.length > 1).sort((a, b) => effectRank(a) - effectRank(b));

const valueOf = (entry, dimension) => dimension.values[entry.at[dimension.index]];

function pairsOf(entry) {
  return run.dimensions
    .filter((dimension) => valueOf(entry, dimension) !== undefined)
    .map((dimension) => `${dimension.name}=${valueOf(entry, dimension)}`);
}

function figureText(value, { unit } = run.objective, digits = (scaled) => scaled.toPrecision(4)) {
  const isMilli = unit === "ms" || unit === "mJ";
  if (isMilli && value < 0.99995) return `${digits(value * 1e3)} µ${unit[1]}`;
  if (isMilli && value >= 999.95) return `${digits(value / 1e3)} ${unit[1]}`;
  return `${digits(value)}${unit === "" || unit === "%" ? "" : " "}${unit}`;
}

const shortFigureText = (value) => figureText(value, run.objective, (scaled) => Number(scaled.toPrecision(4)));

function changeText(entry) {
  const percent = (entry.value / ranked[0].value - 1) * 100;
  if (Math.abs(percent) < 0.05) return "0.0%";
  return `${percent > 0 ? "+" : ""}${percent.toFixed(percent < 100 ? 1 : 0)}%`;
}

function make(tag, properties = {}, children = []) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function reveal(id) {
  const section = document.getElementById(id);
  section.hidden = false;
  return section;
}
