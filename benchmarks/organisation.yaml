# What the organisation adds: every method on one system. Give `references` on the command line.
run: organisation
tasks: [Al-Li-V]
methods:
  - himatgen
  - single
  - swarm
  - substitution
  - {method: debate, first_reports: himatgen}
  - {method: debate_representatives, first_reports: himatgen}
  - {method: no_pods, first_reports: himatgen}
  - {method: no_feedback, first_reports: himatgen}
  - {name: himatgen-10, method: himatgen, researchers: 10}
  - {name: himatgen-20, method: himatgen, researchers: 20}
  - {name: himatgen-50, method: himatgen, researchers: 50}
  - {name: himatgen-200, method: himatgen, researchers: 200}
relaxation_budget: 150
replicates: 3
thresholds: [0.03, 0.10]
audit: {budget: 0}
