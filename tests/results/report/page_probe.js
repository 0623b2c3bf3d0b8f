// Appended to a report by page_test.cpp: uses the page as a person would, and leaves what it saw in the document.
(() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((element) => element.textContent);
  const firstRow = () => texts("#candidates tbody tr:first-child td");
  const shown = () => document.getElementById("shown").textContent;
  const filtered = (text) => {
    const box = document.getElementById("filter");
    box.value = text;
    box.dispatchEvent(new Event("input"));
    return shown();
  };
  const inked = (canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
  const chartOf = (selector) => Chart.getChart(document.querySelector(`${selector} canvas`));
  const canvases = all("section:not([hidden]) canvas");
  const pointsOf = (selector) => chartOf(selector)?.data.datasets.map(({ data }) => data.map(({ x, y }) => [x, y]));
  const seen = {
    title: document.title,
    inked: canvases.map(inked),
    roofline: pointsOf("#roofline"),
    frontier: pointsOf("#frontier"),
    mostPoints: Math.max(...canvases.map((c) => Chart.getChart(c).data.datasets.flatMap((d) => d.data).length)),
    winnerInterval: chartOf("#ranking").data.datasets[0].data.map(({ x }) => x),
    bestSoFar: chartOf("#search").data.datasets[0].data.map(({ y }) => y),
    heatWinner: texts("#heat-map td.winner"),
    heatColumns: texts("#heat-map thead th"),
    rows: all("#candidates tbody tr").length,
    first: firstRow(),
    tile2: filtered("TILE=2"),
    atLeast: filtered("tile>=2 ok"),
    nothing: filtered("no such thing"),
  };
  document.querySelector("#heat-map td.winner").click();
  seen.clicked = shown();
  filtered("");
  const objective = all("#candidates th button").find(({ textContent }) => ["median", "noise_db", "energy"].includes(textContent));
  objective.click();
  objective.click();
  seen.slowest = firstRow();
  document.getElementById("next").click();
  seen.nextPage = shown();
  const columns = document.getElementById("heat-columns");
  columns.selectedIndex = 0;
  columns.dispatchEvent(new Event("change"));
  seen.otherHeatColumns = texts("#heat-map thead th");
  seen.injected = "hacked" in window || all("img").length > 0;
  seen.requests = performance.getEntriesByType("resource").length;
  document.documentElement.textContent = `SEEN${JSON.stringify(seen).replace(/[<>&]/g, "_")}SEEN`;
})();
