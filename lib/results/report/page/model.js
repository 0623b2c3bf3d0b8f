// The page's data and the helpers that its parts share. Text from the run only ever goes through textContent.
//
// An entry has `id`, `status` and `at`, the place of its value in each dimension (-1 for none). Where they apply it has
// `order`, `rank`, `tie`, `marks`, `detail`, `ms`, `lo`, `hi`, `n`, `gb`, `gflop`, `registers`, `spills`, `shared`,
// `occupancy`.
const run = JSON.parse(document.getElementById("data").textContent);
const ranked = run.entries.filter((entry) => entry.rank && entry.ms > 0);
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

function timeText(ms, digits = (value) => value.toPrecision(4)) {
  const [scale, unit] = ms < 0.99995 ? [1e3, "µs"] : ms < 999.95 ? [1, "ms"] : [1e-3, "s"];
  return `${digits(ms * scale)} ${unit}`;
}

const shortTimeText = (ms) => timeText(ms, (value) => Number(value.toPrecision(4)));

function changeText(entry) {
  const percent = (entry.ms / ranked[0].ms - 1) * 100;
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
