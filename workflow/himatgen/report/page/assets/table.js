const NUMBER = String.raw`-?\d*\.?\d+`;
const HOLDS = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };

// ">0.01 <=0.05", "1.5..2.5", or a bare number to match as it is shown. Anything else keeps no row.
function inRange(typed, value) {
  const plain = typed.replaceAll("\u2212", "-").replaceAll("\u2264", "<=").replaceAll("\u2265", ">=");
  const text = plain.replaceAll(/(\d),(\d)/g, "$1.$2").replaceAll(/[\s,]|^=/g, "")
    .replace(RegExp(`^(${NUMBER})(?:\\.\\.|[-\u2013])(${NUMBER})$`), ">=$1<=$2");
  if (!given(value)) return false;
  if (text.match(`^${NUMBER}$`)) return Math.abs(value - text) <= 0.5 * 10 ** -(text.split(".")[1]?.length ?? 0);
  const bounds = [...text.matchAll(`([<>]=?)(${NUMBER})`)];
  return bounds.map(([whole]) => whole).join("") === text && bounds.every(([, sign, bound]) => HOLDS[sign](value, Number(bound)));
}

// Tabulator treats a returned string as HTML, so titles and cells are always nodes.
function column(field, title, width, show = String, options = {}) {
  return {
    field,
    width,
    titleFormatter: () => element("span", title),
    formatter: (cell) => element("span", given(cell.getValue()) ? show(cell.getValue(), cell.getData()) : ""),
    sorter: "string",
    sorterParams: { alignEmptyValues: "bottom" },
    headerFilter: "input",
    headerFilterParams: { elementAttributes: { "aria-label": `Filter ${title}` } },
    ...options,
  };
}

function numbers(field, title, width, show) {
  return column(field, title, width, show, { sorter: "number", hozAlign: "right", headerFilterFunc: inRange });
}

function columnsOf(run) {
  const varies = (field) => run.rows.some((row) => row[field] !== run.rows[0][field]);
  const wanted = new Set(Object.values(run.conditions).flat());
  const quantities = (asked) =>
    Object.entries(run.quantities)
      .filter(([field]) => wanted.has(field) === asked)
      .map(([field, label]) => numbers(field, label, 165, figure));
  const chosen = [
    column("formula", "Formula", 140, (text, row) => link(row.candidate_id, formula(text || "none")), { frozen: true }),
    varies("scope") && column("scope", "Task", 110),
    varies("method") && column("method", "Method", 110),
    numbers("e_above_hull", "Above hull (eV/atom)", 115, (value) => value.toFixed(3)),
    numbers("e_above_joint_hull", "Above joint hull", 105, (value) => value.toFixed(3)),
    numbers("p_stable", "Chance in DFT", 95, (_, row) => row.chance),
    column("novelty", "Novelty", 125),
    column("space_group", "Space group", 90),
    numbers("sites", "Sites", 75, String),
    column("phonons", "Phonons", 100),
    column("conditions", "Conditions", 115),
    ...quantities(true),
    column("standing", "Status", 105),
    ...quantities(false),
    varies("replicate") && numbers("replicate", "Replicate", 105, String),
    column("description", "What it is", 340),
    column("reported", "Reported in", 200),
    column("reason", "Reason", 280),
    column("source", "Source", 220),
    column("candidate_id", "Id", 360),
  ];
  return chosen.filter((item) => item && run.rows.some((row) => given(row[item.field])));
}

function buildTable(run) {
  for (const row of run.rows) {
    row.formula ??= "";
    row.phonons = { true: "stable", false: "imaginary" }[row.phonon_stable];
    row.conditions = { true: "met", false: "failed" }[row.meets_conditions];
    row.standing = row.duplicate_of ? "duplicate" : row.status;
  }
  const table = new Tabulator("#table", {
    data: run.rows,
    columns: columnsOf(run),
    // A fixed height lets Tabulator draw only the rows in sight.
    height: Math.min(620, 130 + 28 * run.rows.length),
    index: "number",
    nestedFieldSeparator: false,
    initialSort: run.columns.includes("e_above_hull") ? [{ column: "e_above_hull", dir: "asc" }] : [],
    placeholder: "No candidate",
  });
  table.on("dataFiltered", (_, rows) => {
    byId("shown").textContent = `${rows.length} of ${run.rows.length} rows`;
  });
  table.on("rowClick", (_, row) => link(row.getData().candidate_id).click());
  byId("view").append(...Object.keys(run.views).map((name) => element("option", name)));
  byId("view").addEventListener("change", ({ target }) => {
    const chosen = new Set(run.views[target.value]);
    table.setFilter((row) => !target.value || chosen.has(row.number));
  });
  return new Promise((resolve) => table.on("tableBuilt", resolve));
}
