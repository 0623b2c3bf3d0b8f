// The table of all configurations. Only one page of rows is ever in the document.
const kRowsPerPage = 25;

function tableColumns() {
  const number = (title, key, text = (entry) => entry[key].toLocaleString("en")) => ({
    title,
    text,
    key: (entry) => entry[key],
    style: "number",
  });
  const words = (title, key) => ({ ...number(title, key, (entry) => entry[key]), style: "text" });
  const dimensions = run.dimensions.map((dimension) => ({
    title: dimension.name,
    key: (entry) => (entry.at[dimension.index] < 0 ? undefined : entry.at[dimension.index]),
    text: (entry) => valueOf(entry, dimension),
    style: "number",
  }));
  const others = run.others.map((metric, index) => ({
    title: metric.label,
    key: (entry) => entry.others?.[index] ?? undefined,
    text: (entry) => figureText(entry.others[index], metric),
    style: "number",
  }));
  return [
    number("#", "rank"),
    ...dimensions,
    words("status", "status"),
    number(run.objective.title, "value", (entry) => figureText(entry.value)),
    number("95% interval", "lo", ({ lo, hi }) => (hi > lo ? `${figureText(lo)} to ${figureText(hi)}` : "")),
    number("vs first", "value", (entry) => (ranked.length > 0 && entry !== ranked[0] ? changeText(entry) : "")),
    ...others,
    number("samples", "n"),
    number("GB/s", "gb", (entry) => entry.gb.toFixed(1)),
    number("GFLOP/s", "gflop", (entry) => entry.gflop.toFixed(1)),
    number("registers", "registers"),
    number("spills B", "spills"),
    number("shared B", "shared"),
    number("occupancy", "occupancy", (entry) => `${entry.occupancy}%`),
    words("marks", "marks"),
    words("ID", "id"),
    words("detail", "detail"),
  ].filter((column) => run.entries.some((entry) => column.key(entry) !== undefined));
}

const kRelations = {
  "=": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => Number(a) < Number(b),
  "<=": (a, b) => Number(a) <= Number(b),
  ">": (a, b) => Number(a) > Number(b),
  ">=": (a, b) => Number(a) >= Number(b),
};

// A term compares a dimension, as in TILE>=4, or is looked for in the row's text. Double quotes keep spaces.
function termTest(term) {
  const unquoted = (text) => text.replace(/^"(.*)"$/s, (all, inside) => inside.replace(/\\(.)/gs, "$1"));
  const [, name, relation, value] = term.match(/^("(?:\\.|[^"])*"|[^"]*?)(<=|>=|!=|=|<|>)(.*)$/s) ?? [];
  const named = (same) => name && run.dimensions.find((dimension) => same(dimension.name, unquoted(name)));
  const dimension = named((a, b) => a === b) || named((a, b) => a.toLowerCase() === b.toLowerCase());
  if (dimension) {
    const passes = dimension.values.map((own) => kRelations[relation](own, unquoted(value)));
    return (entry) => passes[entry.at[dimension.index]];
  }
  const needle = unquoted(term).toLowerCase();
  const textOf = (entry) => [entry.id, entry.status, entry.marks, entry.detail, ...pairsOf(entry)].join(" ");
  return (entry) => (entry.searchText ??= textOf(entry).toLowerCase()).includes(needle);
}

function filterTerm(name, value) {
  const quoted = (text) => (/^[\w.+-]+$/.test(text) ? text : `"${text.replace(/["\\]/g, "\\$&")}"`);
  return `${quoted(name)}=${quoted(value)}`;
}

class CandidateTable {
  constructor() {
    this.section = reveal("candidates");
    this.columns = tableColumns();
    this.sorted = run.entries;
    this.filterBox = document.getElementById("filter");
    this.headers = this.columns.map((column, index) => {
      const button = make("button", { type: "button", textContent: column.title, onclick: () => this.sortBy(index) });
      return make("th", { className: column.style }, [button]);
    });
    this.section.querySelector("thead").append(make("tr", {}, this.headers));
    this.filterBox.oninput = () => this.refilter();
    document.getElementById("previous").onclick = () => this.showPage(this.page - 1);
    document.getElementById("next").onclick = () => this.showPage(this.page + 1);
    this.refilter();
  }

  showOnly(filter) {
    this.filterBox.value = filter;
    this.refilter();
    this.section.scrollIntoView();
  }

  // Rows that lack the column stay last in either direction.
  sortBy(index) {
    const sign = this.headers[index].getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const header of this.headers) header.removeAttribute("aria-sort");
    this.headers[index].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const { key } = this.columns[index];
    const compare = (a, b) => (a === undefined) - (b === undefined) || sign * ((a > b) - (a < b));
    this.sorted = [...run.entries].sort((a, b) => compare(key(a), key(b)));
    this.refilter();
  }

  refilter() {
    const tests = (this.filterBox.value.match(/(?:"(?:\\.|[^"\\])*"|[^\s,])+/g) ?? []).map(termTest);
    this.rows = this.sorted.filter((entry) => tests.every((passes) => passes(entry)));
    this.showPage(0);
  }

  showPage(page) {
    this.page = page;
    const first = page * kRowsPerPage;
    const shown = this.rows.slice(first, first + kRowsPerPage);
    this.section.querySelector("tbody").replaceChildren(...shown.map((entry) => this.rowOf(entry)));
    document.getElementById("previous").disabled = page === 0;
    document.getElementById("next").disabled = first + shown.length >= this.rows.length;
    document.getElementById("shown").textContent =
      shown.length === 0 ? "Nothing matches" : `${first + 1} to ${first + shown.length} of ${this.rows.length}`;
  }

  rowOf(entry) {
    const cells = this.columns.map((column) => {
      const textContent = column.key(entry) === undefined ? "" : column.text(entry);
      return make("td", { className: column.style, textContent, title: textContent.length > 40 ? textContent : "" });
    });
    return make("tr", { className: entry === winner ? "good" : "" }, cells);
  }
}
