# What each domain cares about. Its researchers and its representative are told this.
- name: composition
  title: Composition and bonding
  focus: Electron counts, charge balance, electronegativity and which ratios of elements can bond well.
- name: symmetry
  title: Structure and symmetry
  focus: Packing, coordination, space groups, and ordered or distorted variants of a parent lattice.
- name: thermodynamics
  title: Thermodynamics
  focus: The shape of the hull, competing phases, and where little energy separates a new phase from it.
- name: synthesis
  title: Synthesis and precursors
  focus: Simple compositions that a reaction between known phases could reach.
- name: kinetics
  title: Kinetics and metastability
  focus: Polymorphs and metastable frameworks that a low-temperature route could trap.
- name: defects
  title: Defects and surfaces
  focus: Ordered vacancies, antisites, interstitials and dilute substitution in stable hosts.
- name: properties
  title: Functional properties
  focus: Motifs that give a useful density, stiffness, band gap or ion transport.
- name: characterisation
  title: Characterisation
  focus: Small, well-ordered cells that diffraction could tell from every known phase.
- name: transfer
  title: Cross-domain transfer
  focus: Structure types that work in other chemical systems and might carry over to this one.
- name: data
  title: Data-driven modelling
  focus: Trends in the known structures and in the results so far, and the gaps that they leave.
