# The elemental and binary phases of Al-Li-V. Lithium and vanadium form no compound.
# Cells are conventional, in angstrom, in the settings of crystals/build/wyckoff.py. A site is
# [element, Wyckoff position, x, y, z]. Every phase is relaxed before it enters a hull, so the
# figures only have to lie in the right basin. An entry that names an mp- id is that structure of
# the Materials Project, release 2025.02.12, symmetrised and rounded (CC BY 4.0; Jain et al., APL
# Mater. 1, 011002).

# The elements, with the other simple packings that calculations compare them to.
Al-fcc:
  space_group: 225
  lengths: [4.05, 4.05, 4.05]
  sites:
    - [Al, 4a, 0, 0, 0]
Al-hcp:
  space_group: 194
  lengths: [2.86, 2.86, 4.68]
  angles: [90, 90, 120]
  sites:
    - [Al, 2c, 0.3333, 0.6667, 0.25]
Al-dhcp:
  space_group: 194
  lengths: [2.86, 2.86, 9.35]
  angles: [90, 90, 120]
  sites:
    - [Al, 2a, 0, 0, 0]
    - [Al, 2c, 0.3333, 0.6667, 0.25]
Al-bcc:
  space_group: 229
  lengths: [3.22, 3.22, 3.22]
  sites:
    - [Al, 2a, 0, 0, 0]
Li-bcc:
  space_group: 229
  lengths: [3.48, 3.48, 3.48]
  sites:
    - [Li, 2a, 0, 0, 0]
Li-fcc:
  space_group: 225
  lengths: [4.38, 4.38, 4.38]
  sites:
    - [Li, 4a, 0, 0, 0]
Li-hcp:
  space_group: 194
  lengths: [3.10, 3.10, 5.06]
  angles: [90, 90, 120]
  sites:
    - [Li, 2c, 0.3333, 0.6667, 0.25]
Li-dhcp:
  space_group: 194
  lengths: [3.10, 3.10, 10.12]
  angles: [90, 90, 120]
  sites:
    - [Li, 2a, 0, 0, 0]
    - [Li, 2c, 0.3333, 0.6667, 0.25]
Li-9R:
  space_group: 166
  lengths: [3.10, 3.10, 22.77]
  angles: [90, 90, 120]
  sites:
    - [Li, 3a, 0, 0, 0]
    - [Li, 6c, 0, 0, 0.2222]
Li-omega:
  space_group: 191
  lengths: [4.92, 4.92, 3.01]
  angles: [90, 90, 120]
  sites:
    - [Li, 1a, 0, 0, 0]
    - [Li, 2d, 0.3333, 0.6667, 0.5]
V-bcc:
  space_group: 229
  lengths: [3.03, 3.03, 3.03]
  sites:
    - [V, 2a, 0, 0, 0]
V-fcc:
  space_group: 225
  lengths: [3.82, 3.82, 3.82]
  sites:
    - [V, 4a, 0, 0, 0]
V-hcp:
  space_group: 194
  lengths: [2.70, 2.70, 4.41]
  angles: [90, 90, 120]
  sites:
    - [V, 2c, 0.3333, 0.6667, 0.25]

# Observed Al-Li phases. LiAl3 is the metastable delta' precipitate.
LiAl3-L12:
  space_group: 221
  lengths: [4.01, 4.01, 4.01]
  sites:
    - [Li, 1a, 0, 0, 0]
    - [Al, 3c, 0, 0.5, 0.5]
LiAl-B32:
  space_group: 227
  lengths: [6.37, 6.37, 6.37]
  sites:
    - [Li, 8b, 0.375, 0.375, 0.375]
    - [Al, 8a, 0.125, 0.125, 0.125]
# Two further forms, which the Materials Project lists as made: mp-1079240 and mp-1191737.
LiAl-hP8:
  space_group: 194
  lengths: [4.468, 4.468, 8.604]
  angles: [90, 90, 120]
  sites:
    - [Li, 4f, 0.3333, 0.6667, 0.584]
    - [Al, 2b, 0, 0, 0.25]
    - [Al, 2c, 0.3333, 0.6667, 0.25]
LiAl-oS48:
  space_group: 64
  lengths: [12.792, 12.284, 5.901]
  sites:
    - [Li, 8d, 0.194, 0, 0]
    - [Li, 8e, 0.25, 0.236, 0.25]
    - [Li, 8f, 0, 0.211, 0.891]
    - [Al, 8f, 0, 0.028, 0.208]
    - [Al, 16g, 0.114, 0.111, 0.537]
Li3Al2:
  space_group: 166
  lengths: [4.508, 4.508, 14.26]
  angles: [90, 90, 120]
  sites:
    - [Li, 3a, 0, 0, 0]
    - [Li, 6c, 0, 0, 0.403]
    - [Al, 6c, 0, 0, 0.198]
Li2Al:
  space_group: 63
  lengths: [4.658, 9.767, 4.490]
  sites:
    - [Li, 4c, 0, 0.415, 0.25]
    - [Li, 4c, 0, 0.754, 0.25]
    - [Al, 4c, 0, 0.075, 0.25]
Li9Al4:
  space_group: 12
  lengths: [19.155, 4.499, 5.429]
  angles: [90, 107.67, 90]
  sites:
    - [Li, 2a, 0, 0, 0]
    - [Li, 4i, 0.086, 0, 0.531]
    - [Li, 4i, 0.233, 0, 0.622]
    - [Li, 4i, 0.308, 0, 0.144]
    - [Li, 4i, 0.456, 0, 0.239]
    - [Al, 4i, 0.150, 0, 0.087]
    - [Al, 4i, 0.385, 0, 0.706]

# Observed Al-V phases.
Al10V:
  space_group: 227
  lengths: [14.49, 14.49, 14.49]
  sites:
    - [V, 16d, 0.5, 0.5, 0.5]
    - [Al, 16c, 0, 0, 0]
    - [Al, 48f, 0.484, 0.125, 0.125]
    - [Al, 96g, 0.060, 0.060, 0.324]
# Al10V with aluminium in every second of its large cages, which removes the inversion centre.
Al41V4:
  space_group: 216
  lengths: [14.51, 14.51, 14.51]
  sites:
    - [V, 16e, 0.375, 0.375, 0.375]
    - [Al, 4a, 0, 0, 0]
    - [Al, 16e, 0.875, 0.875, 0.875]
    - [Al, 24f, 0.359, 0, 0]
    - [Al, 24g, 0.391, 0.75, 0.75]
    - [Al, 48h, 0.935, 0.935, 0.199]
    - [Al, 48h, 0.815, 0.815, 0.551]
# mS104, from mp-567919.
Al45V7:
  space_group: 12
  lengths: [20.701, 7.542, 11.008]
  angles: [90, 107.04, 90]
  sites:
    - [V, 2c, 0, 0, 0.5]
    - [V, 4i, 0.249, 0.5, 0.260]
    - [V, 8j, 0.086, 0.331, 0.919]
    - [Al, 2b, 0, 0.5, 0]
    - [Al, 4i, 0.022, 0.5, 0.257]
    - [Al, 4i, 0.082, 0, 0.942]
    - [Al, 4i, 0.089, 0, 0.347]
    - [Al, 4i, 0.115, 0.5, 0.727]
    - [Al, 4i, 0.125, 0.5, 0.138]
    - [Al, 4i, 0.129, 0, 0.614]
    - [Al, 4i, 0.207, 0.5, 0.991]
    - [Al, 4i, 0.225, 0, 0.493]
    - [Al, 8j, 0.036, 0.186, 0.705]
    - [Al, 8j, 0.045, 0.194, 0.123]
    - [Al, 8j, 0.068, 0.316, 0.490]
    - [Al, 8j, 0.165, 0.307, 0.355]
    - [Al, 8j, 0.180, 0.185, 0.851]
    - [Al, 8j, 0.190, 0.186, 0.120]
    - [Al, 8j, 0.205, 0.314, 0.632]
Al23V4:
  space_group: 194
  lengths: [7.693, 7.693, 17.04]
  angles: [90, 90, 120]
  sites:
    - [V, 2a, 0, 0, 0]
    - [V, 6h, 0.782, 0.564, 0.25]
    - [Al, 4f, 0.3333, 0.6667, 0.616]
    - [Al, 6h, 0.125, 0.250, 0.25]
    - [Al, 12k, 0.213, 0.426, 0.029]
    - [Al, 12k, 0.125, 0.250, 0.617]
    - [Al, 12k, 0.458, 0.916, 0.166]
Al3V-D022:
  space_group: 139
  lengths: [3.78, 3.78, 8.32]
  sites:
    - [V, 2a, 0, 0, 0]
    - [Al, 2b, 0, 0, 0.5]
    - [Al, 4d, 0, 0.5, 0.25]
# Gamma brass, with the ordering of Cu5Zn8. In the real phase two of the sites are mixed.
Al8V5:
  space_group: 217
  lengths: [9.23, 9.23, 9.23]
  sites:
    - [V, 8c, 0.835, 0.835, 0.835]
    - [V, 12e, 0.353, 0, 0]
    - [Al, 8c, 0.105, 0.105, 0.105]
    - [Al, 24g, 0.317, 0.317, 0.039]
AlV3-A15:
  space_group: 223
  lengths: [4.83, 4.83, 4.83]
  sites:
    - [Al, 2a, 0, 0, 0]
    - [V, 6c, 0.25, 0, 0.5]

# Computed orderings of fcc, at ideal coordinates.
LiAl3-D022:
  space_group: 139
  lengths: [4.01, 4.01, 8.02]
  sites:
    - [Li, 2a, 0, 0, 0]
    - [Al, 2b, 0, 0, 0.5]
    - [Al, 4d, 0, 0.5, 0.25]
Li3Al-D022:
  space_group: 139
  lengths: [4.10, 4.10, 8.20]
  sites:
    - [Al, 2a, 0, 0, 0]
    - [Li, 2b, 0, 0, 0.5]
    - [Li, 4d, 0, 0.5, 0.25]
Al3V-L12:
  space_group: 221
  lengths: [3.90, 3.90, 3.90]
  sites:
    - [V, 1a, 0, 0, 0]
    - [Al, 3c, 0, 0.5, 0.5]

# Computed orderings of the bcc solid solution, at ideal coordinates: one (110) layer of
# aluminium, then one, two or three of vanadium. The cell of AlV lies two thirds along the Bain
# path from bcc to fcc, where the same ordering is L10; the energy is nearly flat along it.
AlV-Cmmm:
  space_group: 65
  lengths: [3.60, 4.00, 4.00]
  sites:
    - [Al, 2a, 0, 0, 0]
    - [V, 2c, 0.5, 0, 0.5]
# The cell that SevenNet-l3i5 relaxes the ideal bcc one to.
AlV2-Fmmm:
  space_group: 69
  lengths: [3.15, 4.23, 12.67]
  sites:
    - [Al, 4a, 0, 0, 0]
    - [V, 8i, 0, 0, 0.3333]
AlV3-Cmmm:
  space_group: 65
  lengths: [3.04, 4.30, 8.60]
  sites:
    - [Al, 2a, 0, 0, 0]
    - [V, 2d, 0, 0, 0.5]
    - [V, 4l, 0, 0.5, 0.25]
