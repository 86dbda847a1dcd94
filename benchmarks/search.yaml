# The paper's six systems, against the control. Give `references` on the command line.
run: search
tasks: [Al-Li-V, Al-Cu-Mg, Cs-Sn-Br, Li-Ti-O, Li-P-S, Li-Ge-S]
methods: [himatgen, substitution]
relaxation_budget: 150
replicates: 3
thresholds: [0.03, 0.10]
audit: {budget: 0}
