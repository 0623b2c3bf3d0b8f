// The best of the objective for each pair of values of two dimensions. It is a table, so its figures can be read and copied.
const kHeatColors = [
  [253, 231, 37],
  [94, 201, 98],
  [33, 145, 140],
  [59, 82, 139],
  [68, 1, 84],
];
const kMostHeatValues = 100;

// `share` runs from 0 for the fastest cell to 1 for the slowest.
function heatColor(share) {
  const place = Math.min(Math.max(share, 0), 0.999) * (kHeatColors.length - 1);
  const [from, to] = kHeatColors.slice(Math.floor(place));
  return `rgb(${from.map((channel, index) => Math.round(channel + (to[index] - channel) * (place % 1)))})`;
}

// Entries come in the order of the ranking, so the first in a cell is its best, and a failure only if all failed.
function heatCells(rows, columns) {
  const cells = new Map();
  for (const entry of run.entries) {
    const key = `${entry.at[rows.index]} ${entry.at[columns.index]}`;
    if (!cells.has(key)) cells.set(key, entry);
  }
  return cells;
}

// Of a dimension with very many values, those of the fastest candidates.
function heatPlaces(dimension) {
  const places = new Set(run.entries.map((entry) => entry.at[dimension.index]).filter((place) => place >= 0));
  return [...places].slice(0, kMostHeatValues).sort((a, b) => a - b);
}

function drawHeatMap(section, rows, columns, candidates) {
  const cells = heatCells(rows, columns);
  const slowest = [...cells.values()].reduce((most, entry) => Math.max(most, entry.rank ? entry.value : 0), 0);
  // Differences under 10% stay pale, so that noise does not look like structure.
  const span = Math.log(Math.max(slowest / ranked[0].value, 1.1));
  const cellOf = (entry) => {
    if (!entry) return make("td");
    const filter = [rows, columns].map((dimension) => filterTerm(dimension.name, valueOf(entry, dimension)));
    const cell = make("td", { title: pairsOf(entry).join(" "), onclick: () => candidates.showOnly(filter.join(" ")) });
    const outcome = entry.status !== "ok" ? entry.status : "value" in entry ? "unsafe" : "unranked";
    cell.textContent = entry.rank ? figureText(entry.value) : outcome;
    if (!entry.rank) return cell;
    const share = Math.log(entry.value / ranked[0].value) / span;
    Object.assign(cell.style, { background: heatColor(share), color: share < 0.45 ? "#10151c" : "#ffffff" });
    if (entry === winner) Object.assign(cell, { className: "winner", textContent: `★ ${cell.textContent}` });
    return cell;
  };
  const header = (dimension, place) => make("th", { textContent: dimension.values[place] });
  const across = heatPlaces(columns);
  const head = make("tr", {}, [make("th"), ...across.map((place) => header(columns, place))]);
  const body = heatPlaces(rows).map((row) =>
    make("tr", {}, [header(rows, row), ...across.map((column) => cellOf(cells.get(`${row} ${column}`)))]),
  );
  section.querySelector("table").replaceChildren(make("thead", {}, [head]), make("tbody", {}, body));
}

function setUpHeatMap(candidates) {
  const section = reveal("heat-map");
  const selects = [...section.querySelectorAll("select")];
  const draw = () => drawHeatMap(section, ...selects.map((select) => varying[select.selectedIndex]), candidates);
  selects.forEach((select, index) => {
    select.append(...varying.map(({ name }) => make("option", { textContent: name })));
    select.selectedIndex = index;
    select.onchange = draw;
  });
  draw();
}
