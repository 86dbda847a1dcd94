# The demo. Every setting is explained in config/README.md of the HiMatGen repository.
run: demo                      # results go to results/<run>/
tasks: [K-Mg-F]                # chemical systems
methods: [himatgen]
replicates: 1
seed: 0
researchers: 100
agents: {backend: rules}       # or {backend: openai, model: ...}
potential: sevennet-l3i5       # or mace-mpa-0, chgnet, {path: my.model, corrections: mp2020}
# The demo's references withhold two real compounds of K-Mg-F, and also cover Al-Li-V.
references: {source: demo}     # for real work, {source: mp-download} or {source: file, path: ...}
relaxation_budget: 90          # structures for each trajectory; 150 if left out
thresholds: [0.10, 0.20]       # eV/atom above the hull
audit: {budget: 5}             # candidates that get phonons; 10 if left out
