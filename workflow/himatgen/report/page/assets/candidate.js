const energy = (value) => (given(value) ? `${value.toFixed(3)} eV/atom` : null);
const named = (id, run) => (Object.hasOwn(run.known, id) ? `${run.known[id]} (${id})` : id);
const section = (heading, ...content) => [element("h3", heading), ...content];

function verdict(row, chain, run) {
  if (row.status !== "ok") {
    return section("No verdict", terms([["Status", words(row.status)], ["Reason", row.reason]]));
  }
  const nearest = named(row.nearest_known ?? "a reference", run);
  const products = (row.decomposition ?? "").split(" + ").map((term) => {
    const [share, name] = term.split(" ");
    return element("div", formula(name), element("span.quiet", ` ${(100 * share).toFixed(1)}% of the atoms`));
  });
  const phonons = { true: "no imaginary mode found", false: element("span.against", "unstable") };
  return [
    ...section("Stability", terms([
      ["Above the references' hull", energy(row.e_above_hull)],
      ["Above the joint hull", energy(row.e_above_joint_hull)],
      [`Above the best known form, ${row.best_known_form}`, energy(row.e_above_known_form)],
      ["Charges", { true: "balance", false: element("span.against", "do not balance") }[row.charge_balanced]],
      [`Chance that DFT puts it within ${run.goals[row.scope]} eV/atom`, row.chance],
      ["Formation energy", energy(row.formation_energy_ev_per_atom)],
      ["Decomposition products", products],
      ["Duplicate of", row.duplicate_of && link(row.duplicate_of, row.duplicate_of)],
    ])),
    ...section("Novelty", terms([
      ["Grade", words(row.novelty)],
      ["What it is", row.description],
      ["Derives from", row.parent && (run.rows.some((other) => other.candidate_id === row.parent) ? link(row.parent, row.parent) : row.parent)],
      ["Formula reported in", row.reported],
      ["Nearest known structure", row.nearest_known && nearest],
      ["Distance in geometry", row.nearest_distance],
      ["Built from", chain.length ? `${named(chain[0].origin, run)}; revisions: ${chain.length}` : null],
    ])),
    ...section("Audit", terms([
      ["Phonons", phonons[row.phonon_stable] ?? "not computed"],
      ["Lowest frequency", given(row.min_frequency_thz) ? `${row.min_frequency_thz} THz` : null],
      ["Second potential", energy(row.second_e_above_hull)],
      ["Note", row.audit_note],
    ])),
  ];
}

function properties(row, run) {
  const wanted = run.conditions[row.scope];
  const lines = Object.entries(run.quantities).map(([column, label]) => {
    const [value, low, high] = ["", "_low", "_high"].map((end) => row[column + end]);
    if (!given(value)) return [label, wanted.includes(column) ? "no prediction" : null];
    const interval = low < high ? ` (${figure(low)} to ${figure(high)})` : "";
    return [label, [figure(value), element("span.quiet", interval)]];
  });
  if (given(row.meets_conditions)) {
    const met = { true: "met across the intervals", false: "met, but not across the intervals" }[row.meets_across_intervals] ?? "met";
    lines.push(["The task's conditions", row.meets_conditions ? met : element("span.against", `unmet: ${row.unmet_conditions}`)]);
    lines.push(["Formula in training data", row.formula_in_training ? "yes" : "no"]);
  }
  const any = row.cif && lines.some(([, value]) => given(value));
  return any ? section("Predicted properties, with 90% intervals where known", terms(lines)) : [];
}

function said(remark) {
  const others = remark.seconded ? ` and ${remark.seconded} more` : "";
  const source = `${words(remark.kind)} by ${remark.author}${others}, ${remark.source_id}`;
  return element("div", element("span.said", remark.text), " ", element("span.quiet", `[${source}]`));
}

const called = (remark) => element("div", element("strong", remark.kind), ` ${remark.text}`);

function revision(step, run) {
  const seen = given(step.e_above_hull) ? `, at ${energy(step.e_above_hull)} for the agents` : "";
  const objections = step.objections.map((remark) => element("div.against", said(remark)));
  if (step.objections_left_out) objections.push(`and ${step.objections_left_out} more`);
  return element(
    "li",
    element("strong", formula(step.formula)),
    step.parent ? "" : ` from ${named(step.origin, run)}`,
    seen,
    element("span.quiet", ` [${step.agent}]`),
    terms([
      ["Proposed", step.proposal && said(step.proposal)],
      ["Prompted by", step.cause && said(step.cause)],
      ["Objections", objections.length ? objections : null],
      ["Built", step.actions.map(called)],
      ["Results", step.results.length ? step.results.map(called) : null],
    ]),
  );
}

function story(details, author, run) {
  if (author === "imported") return [];
  return section(
    "How it came about",
    element("p.quiet", `Written by ${author}. Agents' claims are unchecked; results come from the tools.`),
    element("ol.chain", details.chain.map((step) => revision(step, run))),
    terms([["Reason for submitting", details.rationale ? element("span.said", details.rationale) : null]]),
  );
}

function showCandidate(row, details, run) {
  const shape = row.space_group ? `, ${row.space_group}` : "";
  byId("name").replaceChildren(row.formula ? formula(row.formula) : "No structure", shape);
  const identity = [row.candidate_id, `from ${row.source}`, row.sites && `${row.sites} sites`];
  byId("identity").textContent = identity.filter(Boolean).join(", ");
  byId("facts").replaceChildren(...verdict(row, details?.chain ?? [], run), ...properties(row, run));
  const elsewhere = `This report is too large to hold more. See ${row.cif ? `${row.cif} and ` : ""}lineage.jsonl.`;
  byId("history").replaceChildren(...(details ? story(details, run.authors[row.method], run) : [element("p.nothing", elsewhere)]));
  byId("structure").hidden = !details?.cif;
  if (!byId("candidate").open) byId("candidate").showModal();
  byId("candidate").scrollTop = 0;
  if (!details?.cif) return;
  byId("cif").textContent = details.cif;
  URL.revokeObjectURL(byId("download").href);
  byId("download").href = URL.createObjectURL(new Blob([details.cif], { type: "chemical/x-cif" }));
  byId("download").download = `${row.candidate_id}.cif`;
  drawStructure(details.cif);
}
