# Well-known structure types, each as its classic compound. Cells are conventional, in angstrom,
# in the settings of wyckoff.py. A site is [element, Wyckoff position, x, y, z]. The figures are
# rounded starting points for a relaxation, not refinements.
# No example is a ternary compound of a system that the workflow is benchmarked on.

# Elements
fcc:
  formula: Cu
  aliases: [A1]
  bonding: metallic
  crystal:
    space_group: 225
    lengths: [3.615, 3.615, 3.615]
    sites:
      - [Cu, 4a, 0, 0, 0]
bcc:
  formula: W
  aliases: [A2]
  bonding: metallic
  crystal:
    space_group: 229
    lengths: [3.165, 3.165, 3.165]
    sites:
      - [W, 2a, 0, 0, 0]
hcp:
  formula: Mg
  aliases: [A3]
  bonding: metallic
  crystal:
    space_group: 194
    lengths: [3.209, 3.209, 5.211]
    angles: [90, 90, 120]
    sites:
      - [Mg, 2c, 0.3333, 0.6667, 0.25]

# Binary intermetallics
B2:
  formula: NiAl
  aliases: [CsCl]
  bonding: metallic
  crystal:
    space_group: 221
    lengths: [2.887, 2.887, 2.887]
    sites:
      - [Ni, 1a, 0, 0, 0]
      - [Al, 1b, 0.5, 0.5, 0.5]
B32:
  formula: NaTl
  bonding: metallic
  crystal:
    space_group: 227
    lengths: [7.49, 7.49, 7.49]
    sites:
      - [Tl, 8a, 0.125, 0.125, 0.125]
      - [Na, 8b, 0.375, 0.375, 0.375]
B11:
  formula: TiCu
  bonding: metallic
  crystal:
    space_group: 129
    lengths: [3.11, 3.11, 5.89]
    sites:
      - [Cu, 2c, 0.25, 0.25, 0.10]
      - [Ti, 2c, 0.25, 0.25, 0.65]
L10:
  formula: CuAu
  aliases: [AuCu]
  bonding: metallic
  crystal:
    space_group: 123
    lengths: [2.80, 2.80, 3.67]
    sites:
      - [Au, 1a, 0, 0, 0]
      - [Cu, 1d, 0.5, 0.5, 0.5]
L11:
  formula: CuPt
  bonding: metallic
  crystal:
    space_group: 166
    lengths: [2.70, 2.70, 12.92]
    angles: [90, 90, 120]
    sites:
      - [Cu, 3a, 0, 0, 0]
      - [Pt, 3b, 0, 0, 0.5]
CrB:
  formula: CrB
  aliases: [B33]
  bonding: metallic
  crystal:
    space_group: 63
    lengths: [2.97, 7.86, 2.93]
    sites:
      - [Cr, 4c, 0, 0.146, 0.25]
      - [B, 4c, 0, 0.440, 0.25]
L12:
  formula: Cu3Au
  aliases: [AuCu3]
  bonding: metallic
  crystal:
    space_group: 221
    lengths: [3.75, 3.75, 3.75]
    sites:
      - [Au, 1a, 0, 0, 0]
      - [Cu, 3c, 0, 0.5, 0.5]
D03:
  formula: Fe3Al
  aliases: [BiF3]
  bonding: metallic
  crystal:
    space_group: 225
    lengths: [5.79, 5.79, 5.79]
    sites:
      - [Al, 4a, 0, 0, 0]
      - [Fe, 4b, 0.5, 0.5, 0.5]
      - [Fe, 8c, 0.25, 0.25, 0.25]
D019:
  formula: Ni3Sn
  bonding: metallic
  crystal:
    space_group: 194
    lengths: [5.29, 5.29, 4.24]
    angles: [90, 90, 120]
    sites:
      - [Sn, 2c, 0.3333, 0.6667, 0.25]
      - [Ni, 6h, 0.8333, 0.6667, 0.25]
D022:
  formula: Al3Ti
  aliases: [TiAl3]
  bonding: metallic
  crystal:
    space_group: 139
    lengths: [3.85, 3.85, 8.60]
    sites:
      - [Ti, 2a, 0, 0, 0]
      - [Al, 2b, 0, 0, 0.5]
      - [Al, 4d, 0, 0.5, 0.25]
D023:
  formula: Al3Zr
  aliases: [ZrAl3]
  bonding: metallic
  crystal:
    space_group: 139
    lengths: [4.01, 4.01, 17.32]
    sites:
      - [Zr, 4e, 0, 0, 0.119]
      - [Al, 4c, 0, 0.5, 0]
      - [Al, 4d, 0, 0.5, 0.25]
      - [Al, 4e, 0, 0, 0.375]
A15:
  formula: Cr3Si
  bonding: metallic
  crystal:
    space_group: 223
    lengths: [4.56, 4.56, 4.56]
    sites:
      - [Si, 2a, 0, 0, 0]
      - [Cr, 6c, 0.25, 0, 0.5]
C11b:
  formula: MoSi2
  bonding: metallic
  crystal:
    space_group: 139
    lengths: [3.20, 3.20, 7.85]
    sites:
      - [Mo, 2a, 0, 0, 0]
      - [Si, 4e, 0, 0, 0.335]
C14:
  formula: MgZn2
  aliases: [hexagonal Laves]
  bonding: metallic
  crystal:
    space_group: 194
    lengths: [5.22, 5.22, 8.57]
    angles: [90, 90, 120]
    sites:
      - [Mg, 4f, 0.3333, 0.6667, 0.063]
      - [Zn, 2a, 0, 0, 0]
      - [Zn, 6h, 0.830, 0.660, 0.25]
C15:
  formula: MgCu2
  aliases: [cubic Laves]
  bonding: metallic
  crystal:
    space_group: 227
    lengths: [7.03, 7.03, 7.03]
    sites:
      - [Mg, 8a, 0.125, 0.125, 0.125]
      - [Cu, 16d, 0.5, 0.5, 0.5]
C36:
  formula: MgNi2
  bonding: metallic
  crystal:
    space_group: 194
    lengths: [4.82, 4.82, 15.83]
    angles: [90, 90, 120]
    sites:
      - [Mg, 4e, 0, 0, 0.094]
      - [Mg, 4f, 0.3333, 0.6667, 0.844]
      - [Ni, 4f, 0.3333, 0.6667, 0.125]
      - [Ni, 6g, 0.5, 0, 0]
      - [Ni, 6h, 0.164, 0.328, 0.25]
C16:
  formula: CuAl2
  aliases: [Al2Cu]
  bonding: metallic
  crystal:
    space_group: 140
    lengths: [6.07, 6.07, 4.87]
    sites:
      - [Cu, 4a, 0, 0, 0.25]
      - [Al, 8h, 0.158, 0.658, 0]
AlB2:
  formula: AlB2
  aliases: [C32]
  bonding: metallic
  crystal:
    space_group: 191
    lengths: [3.01, 3.01, 3.26]
    angles: [90, 90, 120]
    sites:
      - [Al, 1a, 0, 0, 0]
      - [B, 2d, 0.3333, 0.6667, 0.5]
CaCu5:
  formula: CaCu5
  aliases: [D2d]
  bonding: metallic
  crystal:
    space_group: 191
    lengths: [5.09, 5.09, 4.09]
    angles: [90, 90, 120]
    sites:
      - [Ca, 1a, 0, 0, 0]
      - [Cu, 2c, 0.3333, 0.6667, 0]
      - [Cu, 3g, 0.5, 0, 0.5]

# Ternary and quaternary intermetallics
Heusler:
  formula: Cu2MnAl
  aliases: [L21, full Heusler]
  bonding: metallic
  crystal:
    space_group: 225
    lengths: [5.95, 5.95, 5.95]
    sites:
      - [Al, 4a, 0, 0, 0]
      - [Mn, 4b, 0.5, 0.5, 0.5]
      - [Cu, 8c, 0.25, 0.25, 0.25]
inverse-Heusler:
  formula: Li2AgSb
  aliases: [XA, Hg2CuTi]
  bonding: metallic
  crystal:
    space_group: 216
    lengths: [6.58, 6.58, 6.58]
    sites:
      - [Sb, 4a, 0, 0, 0]
      - [Li, 4b, 0.5, 0.5, 0.5]
      - [Ag, 4c, 0.25, 0.25, 0.25]
      - [Li, 4d, 0.75, 0.75, 0.75]
half-Heusler:
  formula: TiNiSn
  aliases: [C1b, MgAgAs]
  bonding: metallic
  crystal:
    space_group: 216
    lengths: [5.93, 5.93, 5.93]
    sites:
      - [Ti, 4a, 0, 0, 0]
      - [Sn, 4b, 0.5, 0.5, 0.5]
      - [Ni, 4c, 0.25, 0.25, 0.25]
MgCu4Sn:
  formula: MgCu4Sn
  aliases: [C15b]
  bonding: metallic
  crystal:
    space_group: 216
    lengths: [7.04, 7.04, 7.04]
    sites:
      - [Mg, 4a, 0, 0, 0]
      - [Sn, 4c, 0.25, 0.25, 0.25]
      - [Cu, 16e, 0.625, 0.625, 0.625]
Mg2Cu3Si:
  formula: Mg2Cu3Si
  bonding: metallic
  crystal:
    space_group: 194
    lengths: [5.00, 5.00, 7.87]
    angles: [90, 90, 120]
    sites:
      - [Mg, 4f, 0.3333, 0.6667, 0.063]
      - [Si, 2a, 0, 0, 0]
      - [Cu, 6h, 0.832, 0.664, 0.25]
Mg2Ni3Si:
  formula: Mg2Ni3Si
  bonding: metallic
  crystal:
    space_group: 166
    lengths: [5.00, 5.00, 11.09]
    angles: [90, 90, 120]
    sites:
      - [Mg, 6c, 0, 0, 0.375]
      - [Si, 3a, 0, 0, 0]
      - [Ni, 9d, 0.5, 0, 0.5]
ThCr2Si2:
  formula: ThCr2Si2
  bonding: metallic
  crystal:
    space_group: 139
    lengths: [4.04, 4.04, 10.58]
    sites:
      - [Th, 2a, 0, 0, 0]
      - [Cr, 4d, 0, 0.5, 0.25]
      - [Si, 4e, 0, 0, 0.374]
CaAl2Si2:
  formula: CaAl2Si2
  bonding: metallic
  crystal:
    space_group: 164
    lengths: [4.13, 4.13, 7.14]
    angles: [90, 90, 120]
    sites:
      - [Ca, 1a, 0, 0, 0]
      - [Al, 2d, 0.3333, 0.6667, 0.63]
      - [Si, 2d, 0.3333, 0.6667, 0.27]
BaNiSn3:
  formula: BaNiSn3
  bonding: metallic
  crystal:
    space_group: 107
    lengths: [4.82, 4.82, 10.93]
    sites:
      - [Ba, 2a, 0, 0, 0]
      - [Ni, 2a, 0, 0, 0.653]
      - [Sn, 2a, 0, 0, 0.425]
      - [Sn, 4b, 0, 0.5, 0.25]
TiNiSi:
  formula: TiNiSi
  bonding: metallic
  crystal:
    space_group: 62
    lengths: [6.15, 3.67, 7.02]
    sites:
      - [Ti, 4c, 0.021, 0.25, 0.680]
      - [Ni, 4c, 0.142, 0.25, 0.061]
      - [Si, 4c, 0.765, 0.25, 0.123]
ZrNiAl:
  formula: ZrNiAl
  bonding: metallic
  crystal:
    space_group: 189
    lengths: [6.92, 6.92, 3.47]
    angles: [90, 90, 120]
    sites:
      - [Zr, 3g, 0.593, 0, 0.5]
      - [Al, 3f, 0.245, 0, 0]
      - [Ni, 1b, 0, 0, 0.5]
      - [Ni, 2c, 0.3333, 0.6667, 0]
ZrBeSi:
  formula: ZrBeSi
  bonding: metallic
  crystal:
    space_group: 194
    lengths: [3.72, 3.72, 7.23]
    angles: [90, 90, 120]
    sites:
      - [Zr, 2a, 0, 0, 0]
      - [Be, 2c, 0.3333, 0.6667, 0.25]
      - [Si, 2d, 0.3333, 0.6667, 0.75]
LiGaGe:
  formula: LiGaGe
  bonding: metallic
  crystal:
    space_group: 186
    lengths: [4.18, 4.18, 6.78]
    angles: [90, 90, 120]
    sites:
      - [Li, 2a, 0, 0, 0.25]
      - [Ga, 2b, 0.3333, 0.6667, 0.06]
      - [Ge, 2b, 0.3333, 0.6667, 0.44]
CeFeSi:
  formula: CeFeSi
  bonding: metallic
  crystal:
    space_group: 129
    lengths: [4.06, 4.06, 6.75]
    sites:
      - [Ce, 2c, 0.25, 0.25, 0.672]
      - [Fe, 2a, 0.75, 0.25, 0]
      - [Si, 2c, 0.25, 0.25, 0.175]
YNiAl2:
  formula: YNiAl2
  aliases: [ordered Re3B]
  bonding: metallic
  crystal:
    space_group: 63
    lengths: [4.07, 10.13, 7.06]
    sites:
      - [Y, 4c, 0, 0.440, 0.25]
      - [Ni, 4c, 0, 0.722, 0.25]
      - [Al, 8f, 0, 0.160, 0.054]
YNiAl4:
  formula: YNiAl4
  bonding: metallic
  crystal:
    space_group: 63
    lengths: [4.08, 15.44, 6.62]
    sites:
      - [Y, 4c, 0, 0.119, 0.25]
      - [Ni, 4c, 0, 0.774, 0.25]
      - [Al, 4b, 0, 0.5, 0]
      - [Al, 4c, 0, 0.923, 0.25]
      - [Al, 8f, 0, 0.311, 0.054]
CeCo3B2:
  formula: CeCo3B2
  bonding: metallic
  crystal:
    space_group: 191
    lengths: [5.06, 5.06, 3.04]
    angles: [90, 90, 120]
    sites:
      - [Ce, 1a, 0, 0, 0]
      - [B, 2c, 0.3333, 0.6667, 0]
      - [Co, 3g, 0.5, 0, 0.5]
PrNi2Al3:
  formula: PrNi2Al3
  bonding: metallic
  crystal:
    space_group: 191
    lengths: [5.29, 5.29, 4.06]
    angles: [90, 90, 120]
    sites:
      - [Pr, 1a, 0, 0, 0]
      - [Ni, 2c, 0.3333, 0.6667, 0]
      - [Al, 3g, 0.5, 0, 0.5]
Mo2FeB2:
  formula: Mo2FeB2
  bonding: metallic
  crystal:
    space_group: 127
    lengths: [5.81, 5.81, 3.14]
    sites:
      - [Fe, 2a, 0, 0, 0]
      - [B, 4g, 0.389, 0.889, 0]
      - [Mo, 4h, 0.178, 0.678, 0.5]
HoCoGa5:
  formula: HoCoGa5
  bonding: metallic
  crystal:
    space_group: 123
    lengths: [4.21, 4.21, 6.80]
    sites:
      - [Ho, 1a, 0, 0, 0]
      - [Co, 1b, 0, 0, 0.5]
      - [Ga, 1c, 0.5, 0.5, 0]
      - [Ga, 4i, 0, 0.5, 0.312]
CeMn4Al8:
  formula: CeMn4Al8
  aliases: [ordered ThMn12]
  bonding: metallic
  crystal:
    space_group: 139
    lengths: [8.89, 8.89, 5.17]
    sites:
      - [Ce, 2a, 0, 0, 0]
      - [Mn, 8f, 0.25, 0.25, 0.25]
      - [Al, 8i, 0.336, 0, 0]
      - [Al, 8j, 0.278, 0.5, 0]
Al7Cu2Fe:
  formula: Al7Cu2Fe
  bonding: metallic
  crystal:
    space_group: 128
    lengths: [6.34, 6.34, 14.87]
    sites:
      - [Fe, 4e, 0, 0, 0.299]
      - [Cu, 8h, 0.278, 0.088, 0]
      - [Al, 4e, 0, 0, 0.134]
      - [Al, 8g, 0.165, 0.665, 0.25]
      - [Al, 16i, 0.198, 0.420, 0.100]
Mg6Cu16Si7:
  formula: Mg6Cu16Si7
  aliases: [G phase]
  bonding: metallic
  crystal:
    space_group: 225
    lengths: [11.65, 11.65, 11.65]
    sites:
      - [Si, 4b, 0.5, 0.5, 0.5]
      - [Si, 24d, 0, 0.25, 0.25]
      - [Mg, 24e, 0.182, 0, 0]
      - [Cu, 32f, 0.168, 0.168, 0.168]
      - [Cu, 32f, 0.377, 0.377, 0.377]
Cr2AlC:
  formula: Cr2AlC
  aliases: [MAX phase]
  bonding: metallic
  crystal:
    space_group: 194
    lengths: [2.86, 2.86, 12.82]
    angles: [90, 90, 120]
    sites:
      - [C, 2a, 0, 0, 0]
      - [Al, 2d, 0.3333, 0.6667, 0.75]
      - [Cr, 4f, 0.3333, 0.6667, 0.086]
LiMgPdSn:
  formula: LiMgPdSn
  aliases: [quaternary Heusler]
  bonding: metallic
  crystal:
    space_group: 216
    lengths: [6.42, 6.42, 6.42]
    sites:
      - [Sn, 4a, 0, 0, 0]
      - [Mg, 4b, 0.5, 0.5, 0.5]
      - [Pd, 4c, 0.25, 0.25, 0.25]
      - [Li, 4d, 0.75, 0.75, 0.75]

# Binary halides, oxides and sulfides
rocksalt:
  formula: NaCl
  aliases: [B1]
  bonding: ionic
  crystal:
    space_group: 225
    lengths: [5.64, 5.64, 5.64]
    sites:
      - [Na, 4a, 0, 0, 0]
      - [Cl, 4b, 0.5, 0.5, 0.5]
zincblende:
  formula: ZnS
  aliases: [B3, sphalerite]
  bonding: ionic
  crystal:
    space_group: 216
    lengths: [5.41, 5.41, 5.41]
    sites:
      - [Zn, 4a, 0, 0, 0]
      - [S, 4c, 0.25, 0.25, 0.25]
wurtzite:
  formula: ZnO
  aliases: [B4]
  bonding: ionic
  crystal:
    space_group: 186
    lengths: [3.25, 3.25, 5.21]
    angles: [90, 90, 120]
    sites:
      - [Zn, 2b, 0.3333, 0.6667, 0]
      - [O, 2b, 0.3333, 0.6667, 0.382]
NiAs:
  formula: NiAs
  aliases: [B81]
  bonding: ionic
  crystal:
    space_group: 194
    lengths: [3.62, 3.62, 5.03]
    angles: [90, 90, 120]
    sites:
      - [Ni, 2a, 0, 0, 0]
      - [As, 2c, 0.3333, 0.6667, 0.25]
fluorite:
  formula: CaF2
  aliases: [C1]
  bonding: ionic
  crystal:
    space_group: 225
    lengths: [5.46, 5.46, 5.46]
    sites:
      - [Ca, 4a, 0, 0, 0]
      - [F, 8c, 0.25, 0.25, 0.25]
antifluorite:
  formula: Na2O
  bonding: ionic
  crystal:
    space_group: 225
    lengths: [5.55, 5.55, 5.55]
    sites:
      - [O, 4a, 0, 0, 0]
      - [Na, 8c, 0.25, 0.25, 0.25]
rutile:
  formula: TiO2
  aliases: [C4]
  bonding: ionic
  crystal:
    space_group: 136
    lengths: [4.594, 4.594, 2.959]
    sites:
      - [Ti, 2a, 0, 0, 0]
      - [O, 4f, 0.305, 0.305, 0]
CdI2:
  formula: CdI2
  aliases: [C6]
  bonding: ionic
  crystal:
    space_group: 164
    lengths: [4.24, 4.24, 6.84]
    angles: [90, 90, 120]
    sites:
      - [Cd, 1a, 0, 0, 0]
      - [I, 2d, 0.3333, 0.6667, 0.249]
cotunnite:
  formula: PbCl2
  aliases: [C23]
  bonding: ionic
  crystal:
    space_group: 62
    lengths: [7.62, 4.53, 9.04]
    sites:
      - [Pb, 4c, 0.261, 0.25, 0.095]
      - [Cl, 4c, 0.143, 0.25, 0.428]
      - [Cl, 4c, 0.023, 0.25, 0.837]
pyrite:
  formula: FeS2
  aliases: [C2]
  bonding: ionic
  crystal:
    space_group: 205
    lengths: [5.42, 5.42, 5.42]
    sites:
      - [Fe, 4a, 0, 0, 0]
      - [S, 8c, 0.385, 0.385, 0.385]
corundum:
  formula: Al2O3
  aliases: [D51]
  bonding: ionic
  crystal:
    space_group: 167
    lengths: [4.759, 4.759, 12.99]
    angles: [90, 90, 120]
    sites:
      - [Al, 12c, 0, 0, 0.352]
      - [O, 18e, 0.306, 0, 0.25]
ReO3:
  formula: ReO3
  aliases: [D09]
  bonding: ionic
  crystal:
    space_group: 221
    lengths: [3.75, 3.75, 3.75]
    sites:
      - [Re, 1a, 0, 0, 0]
      - [O, 3d, 0.5, 0, 0]

# ABX3
perovskite:
  formula: SrTiO3
  aliases: [cubic perovskite, E21]
  bonding: ionic
  crystal:
    space_group: 221
    lengths: [3.905, 3.905, 3.905]
    sites:
      - [Sr, 1a, 0, 0, 0]
      - [Ti, 1b, 0.5, 0.5, 0.5]
      - [O, 3c, 0, 0.5, 0.5]
perovskite-Pnma:
  formula: CaTiO3
  aliases: [GdFeO3, orthorhombic perovskite]
  bonding: ionic
  crystal:
    space_group: 62
    lengths: [5.44, 7.64, 5.38]
    sites:
      - [Ca, 4c, 0.036, 0.25, 0.993]
      - [Ti, 4b, 0, 0, 0.5]
      - [O, 4c, 0.484, 0.25, 0.071]
      - [O, 8d, 0.289, 0.037, 0.711]
perovskite-R-3c:
  formula: LaAlO3
  aliases: [rhombohedral perovskite]
  bonding: ionic
  crystal:
    space_group: 167
    lengths: [5.365, 5.365, 13.11]
    angles: [90, 90, 120]
    sites:
      - [La, 6a, 0, 0, 0.25]
      - [Al, 6b, 0, 0, 0]
      - [O, 18e, 0.528, 0, 0.25]
perovskite-I4/mcm:
  formula: SrZrO3
  aliases: [tetragonal perovskite]
  bonding: ionic
  crystal:
    space_group: 140
    lengths: [5.87, 5.87, 8.31]
    sites:
      - [Sr, 4b, 0, 0.5, 0.25]
      - [Zr, 4c, 0, 0, 0]
      - [O, 4a, 0, 0, 0.25]
      - [O, 8h, 0.219, 0.719, 0]
perovskite-2H:
  formula: CsNiCl3
  aliases: [BaNiO3, hexagonal perovskite]
  bonding: ionic
  crystal:
    space_group: 194
    lengths: [7.17, 7.17, 5.94]
    angles: [90, 90, 120]
    sites:
      - [Cs, 2d, 0.3333, 0.6667, 0.75]
      - [Ni, 2a, 0, 0, 0]
      - [Cl, 6h, 0.154, 0.308, 0.25]
perovskite-6H:
  formula: CsMnF3
  bonding: ionic
  crystal:
    space_group: 194
    lengths: [6.21, 6.21, 15.07]
    angles: [90, 90, 120]
    sites:
      - [Cs, 2b, 0, 0, 0.25]
      - [Cs, 4f, 0.3333, 0.6667, 0.099]
      - [Mn, 2a, 0, 0, 0]
      - [Mn, 4f, 0.3333, 0.6667, 0.850]
      - [F, 6h, 0.522, 0.044, 0.25]
      - [F, 12k, 0.835, 0.670, 0.078]
post-perovskite:
  formula: CaIrO3
  bonding: ionic
  crystal:
    space_group: 63
    lengths: [3.145, 9.86, 7.30]
    sites:
      - [Ca, 4c, 0, 0.250, 0.25]
      - [Ir, 4a, 0, 0, 0]
      - [O, 4c, 0, 0.926, 0.25]
      - [O, 8f, 0, 0.630, 0.449]
NH4CdCl3:
  formula: RbPbI3
  bonding: ionic
  crystal:
    space_group: 62
    lengths: [10.27, 4.78, 17.38]
    sites:
      - [Rb, 4c, 0.412, 0.25, 0.826]
      - [Pb, 4c, 0.166, 0.25, 0.060]
      - [I, 4c, 0.306, 0.25, 0.215]
      - [I, 4c, 0.160, 0.25, 0.489]
      - [I, 4c, 0.026, 0.25, 0.884]
ilmenite:
  formula: MgTiO3
  bonding: ionic
  crystal:
    space_group: 148
    lengths: [5.055, 5.055, 13.90]
    angles: [90, 90, 120]
    sites:
      - [Mg, 6c, 0, 0, 0.356]
      - [Ti, 6c, 0, 0, 0.145]
      - [O, 18f, 0.316, 0.021, 0.246]
LiNbO3:
  formula: LiNbO3
  bonding: ionic
  crystal:
    space_group: 161
    lengths: [5.148, 5.148, 13.86]
    angles: [90, 90, 120]
    sites:
      - [Li, 6a, 0, 0, 0.280]
      - [Nb, 6a, 0, 0, 0]
      - [O, 18b, 0.048, 0.343, 0.064]
calcite:
  formula: CaCO3
  bonding: ionic
  crystal:
    space_group: 167
    lengths: [4.99, 4.99, 17.06]
    angles: [90, 90, 120]
    sites:
      - [Ca, 6b, 0, 0, 0]
      - [C, 6a, 0, 0, 0.25]
      - [O, 18e, 0.257, 0, 0.25]
FePS3:
  formula: FePS3
  bonding: ionic
  crystal:
    space_group: 12
    lengths: [5.95, 10.30, 6.72]
    angles: [90, 107.2, 90]
    sites:
      - [Fe, 4g, 0, 0.3326, 0]
      - [P, 4i, 0.057, 0, 0.169]
      - [S, 4i, 0.750, 0, 0.247]
      - [S, 8j, 0.249, 0.166, 0.252]

# ABX2 and ABX
NaFeO2:
  formula: NaFeO2
  aliases: [alpha-NaFeO2, O3 layered]
  bonding: ionic
  crystal:
    space_group: 166
    lengths: [3.02, 3.02, 16.09]
    angles: [90, 90, 120]
    sites:
      - [Na, 3a, 0, 0, 0]
      - [Fe, 3b, 0, 0, 0.5]
      - [O, 6c, 0, 0, 0.233]
LiFeO2:
  formula: LiFeO2
  aliases: [gamma-LiFeO2]
  bonding: ionic
  crystal:
    space_group: 141
    lengths: [4.05, 4.05, 8.75]
    sites:
      - [Li, 4a, 0, 0.75, 0.125]
      - [Fe, 4b, 0, 0.25, 0.375]
      - [O, 8e, 0, 0.25, 0.142]
delafossite:
  formula: CuAlO2
  aliases: [CuFeO2]
  bonding: ionic
  crystal:
    space_group: 166
    lengths: [2.86, 2.86, 16.95]
    angles: [90, 90, 120]
    sites:
      - [Cu, 3a, 0, 0, 0]
      - [Al, 3b, 0, 0, 0.5]
      - [O, 6c, 0, 0, 0.110]
chalcopyrite:
  formula: CuGaS2
  aliases: [CuFeS2, E11]
  bonding: ionic
  crystal:
    space_group: 122
    lengths: [5.35, 5.35, 10.47]
    sites:
      - [Cu, 4a, 0, 0, 0]
      - [Ga, 4b, 0, 0, 0.5]
      - [S, 8d, 0.254, 0.25, 0.125]
LiGaO2:
  formula: LiGaO2
  aliases: [beta-NaFeO2]
  bonding: ionic
  crystal:
    space_group: 33
    lengths: [5.40, 6.37, 5.01]
    sites:
      - [Li, 4a, 0.421, 0.127, 0.494]
      - [Ga, 4a, 0.082, 0.126, 0]
      - [O, 4a, 0.407, 0.139, 0.893]
      - [O, 4a, 0.070, 0.112, 0.371]
KFeS2:
  formula: KFeS2
  bonding: ionic
  crystal:
    space_group: 15
    lengths: [7.09, 11.27, 5.39]
    angles: [90, 113.2, 90]
    sites:
      - [K, 4e, 0, 0.357, 0.25]
      - [Fe, 4e, 0, 0.997, 0.25]
      - [S, 8f, 0.196, 0.110, 0.107]
matlockite:
  formula: PbFCl
  bonding: ionic
  crystal:
    space_group: 129
    lengths: [4.11, 4.11, 7.23]
    sites:
      - [Pb, 2c, 0.25, 0.25, 0.205]
      - [F, 2a, 0.75, 0.25, 0]
      - [Cl, 2c, 0.25, 0.25, 0.650]

# A2BX4
spinel:
  formula: MgAl2O4
  aliases: [H11]
  bonding: ionic
  crystal:
    space_group: 227
    lengths: [8.08, 8.08, 8.08]
    sites:
      - [Mg, 8a, 0.125, 0.125, 0.125]
      - [Al, 16d, 0.5, 0.5, 0.5]
      - [O, 32e, 0.263, 0.263, 0.263]
olivine:
  formula: Mg2SiO4
  aliases: [forsterite]
  bonding: ionic
  crystal:
    space_group: 62
    lengths: [10.20, 5.98, 4.755]
    sites:
      - [Mg, 4a, 0, 0, 0]
      - [Mg, 4c, 0.277, 0.25, 0.991]
      - [Si, 4c, 0.094, 0.25, 0.426]
      - [O, 4c, 0.092, 0.25, 0.766]
      - [O, 4c, 0.447, 0.25, 0.221]
      - [O, 8d, 0.163, 0.033, 0.277]
K2NiF4:
  formula: K2NiF4
  aliases: [Ruddlesden-Popper]
  bonding: ionic
  crystal:
    space_group: 139
    lengths: [4.01, 4.01, 13.08]
    sites:
      - [K, 4e, 0, 0, 0.354]
      - [Ni, 2a, 0, 0, 0]
      - [F, 4c, 0, 0.5, 0]
      - [F, 4e, 0, 0, 0.153]
K2SO4:
  formula: K2SO4
  aliases: [beta-K2SO4, arcanite]
  bonding: ionic
  crystal:
    space_group: 62
    lengths: [7.48, 5.77, 10.07]
    sites:
      - [K, 4c, 0.674, 0.25, 0.410]
      - [K, 4c, 0.989, 0.25, 0.705]
      - [S, 4c, 0.233, 0.25, 0.419]
      - [O, 4c, 0.037, 0.25, 0.419]
      - [O, 4c, 0.297, 0.25, 0.558]
      - [O, 8d, 0.302, 0.041, 0.352]
Sr2PbO4:
  formula: Sr2PbO4
  bonding: ionic
  crystal:
    space_group: 55
    lengths: [6.16, 10.08, 3.50]
    sites:
      - [Sr, 4h, 0.077, 0.319, 0.5]
      - [Pb, 2a, 0, 0, 0]
      - [O, 4h, 0.222, 0.047, 0.5]
      - [O, 4g, 0.363, 0.310, 0]
CaFe2O4:
  formula: CaFe2O4
  bonding: ionic
  crystal:
    space_group: 62
    lengths: [9.22, 3.02, 10.70]
    sites:
      - [Ca, 4c, 0.756, 0.25, 0.654]
      - [Fe, 4c, 0.418, 0.25, 0.105]
      - [Fe, 4c, 0.433, 0.25, 0.611]
      - [O, 4c, 0.208, 0.25, 0.162]
      - [O, 4c, 0.115, 0.25, 0.477]
      - [O, 4c, 0.521, 0.25, 0.784]
      - [O, 4c, 0.419, 0.25, 0.424]
CdGa2S4:
  formula: CdGa2S4
  aliases: [thiogallate, defect chalcopyrite]
  bonding: ionic
  crystal:
    space_group: 82
    lengths: [5.55, 5.55, 10.17]
    sites:
      - [Cd, 2a, 0, 0, 0]
      - [Ga, 2b, 0, 0, 0.5]
      - [Ga, 2c, 0, 0.5, 0.25]
      - [S, 8g, 0.27, 0.26, 0.137]

# ABX4 and A3BX4
scheelite:
  formula: CaWO4
  bonding: ionic
  crystal:
    space_group: 88
    lengths: [5.243, 5.243, 11.376]
    sites:
      - [Ca, 4b, 0, 0.25, 0.625]
      - [W, 4a, 0, 0.25, 0.125]
      - [O, 16f, 0.150, 0.009, 0.210]
zircon:
  formula: ZrSiO4
  bonding: ionic
  crystal:
    space_group: 141
    lengths: [6.607, 6.607, 5.982]
    sites:
      - [Zr, 4a, 0, 0.75, 0.125]
      - [Si, 4b, 0, 0.75, 0.625]
      - [O, 16h, 0, 0.066, 0.195]
TlAlF4:
  formula: TlAlF4
  bonding: ionic
  crystal:
    space_group: 123
    lengths: [3.65, 3.65, 6.41]
    sites:
      - [Tl, 1d, 0.5, 0.5, 0.5]
      - [Al, 1a, 0, 0, 0]
      - [F, 2f, 0, 0.5, 0]
      - [F, 2g, 0, 0, 0.274]
enargite:
  formula: Cu3AsS4
  bonding: ionic
  crystal:
    space_group: 31
    lengths: [7.41, 6.44, 6.15]
    sites:
      - [Cu, 2a, 0, 0.153, 0.498]
      - [Cu, 4b, 0.247, 0.326, 0.990]
      - [As, 2a, 0, 0.827, 0]
      - [S, 2a, 0, 0.823, 0.360]
      - [S, 2a, 0, 0.144, 0.874]
      - [S, 4b, 0.256, 0.336, 0.365]
famatinite:
  formula: Cu3SbS4
  bonding: ionic
  crystal:
    space_group: 121
    lengths: [5.385, 5.385, 10.75]
    sites:
      - [Sb, 2a, 0, 0, 0]
      - [Cu, 2b, 0, 0, 0.5]
      - [Cu, 4d, 0, 0.5, 0.25]
      - [S, 8i, 0.255, 0.255, 0.132]
sulvanite:
  formula: Cu3VS4
  bonding: ionic
  crystal:
    space_group: 215
    lengths: [5.39, 5.39, 5.39]
    sites:
      - [V, 1a, 0, 0, 0]
      - [Cu, 3d, 0.5, 0, 0]
      - [S, 4e, 0.237, 0.237, 0.237]
Tl3VS4:
  formula: Tl3VS4
  bonding: ionic
  crystal:
    space_group: 217
    lengths: [7.51, 7.51, 7.51]
    sites:
      - [V, 2a, 0, 0, 0]
      - [Tl, 6b, 0, 0.5, 0.5]
      - [S, 8c, 0.170, 0.170, 0.170]

# Other ternary halides, oxides and sulfides
Li2SnO3:
  formula: Li2SnO3
  bonding: ionic
  crystal:
    space_group: 15
    lengths: [5.29, 9.19, 10.03]
    angles: [90, 100.3, 90]
    sites:
      - [Li, 8f, 0.239, 0.078, 0.999]
      - [Li, 4d, 0.25, 0.25, 0.5]
      - [Li, 4e, 0, 0.083, 0.25]
      - [Sn, 4e, 0, 0.417, 0.25]
      - [Sn, 4e, 0, 0.751, 0.25]
      - [O, 8f, 0.134, 0.260, 0.133]
      - [O, 8f, 0.110, 0.584, 0.134]
      - [O, 8f, 0.135, 0.909, 0.133]
Li2SiO3:
  formula: Li2SiO3
  bonding: ionic
  crystal:
    space_group: 36
    lengths: [9.39, 5.40, 4.66]
    sites:
      - [Li, 8b, 0.174, 0.345, 0]
      - [Si, 4a, 0, 0.171, 0.491]
      - [O, 8b, 0.145, 0.308, 0.414]
      - [O, 4a, 0, 0.114, 0.846]
Li2CuO2:
  formula: Li2CuO2
  bonding: ionic
  crystal:
    space_group: 71
    lengths: [3.66, 2.86, 9.39]
    sites:
      - [Li, 4j, 0.5, 0, 0.295]
      - [Cu, 2b, 0, 0.5, 0.5]
      - [O, 4i, 0, 0, 0.358]
K2PtCl6:
  formula: K2PtCl6
  bonding: ionic
  crystal:
    space_group: 225
    lengths: [9.75, 9.75, 9.75]
    sites:
      - [Pt, 4a, 0, 0, 0]
      - [K, 8c, 0.25, 0.25, 0.25]
      - [Cl, 24e, 0.238, 0, 0]
K2GeF6:
  formula: K2GeF6
  bonding: ionic
  crystal:
    space_group: 164
    lengths: [5.62, 5.62, 4.65]
    angles: [90, 90, 120]
    sites:
      - [Ge, 1a, 0, 0, 0]
      - [K, 2d, 0.3333, 0.6667, 0.70]
      - [F, 6i, 0.148, 0.852, 0.22]
trirutile:
  formula: ZnSb2O6
  bonding: ionic
  crystal:
    space_group: 136
    lengths: [4.67, 4.67, 9.26]
    sites:
      - [Zn, 2a, 0, 0, 0]
      - [Sb, 4e, 0, 0, 0.332]
      - [O, 4f, 0.309, 0.309, 0]
      - [O, 8j, 0.303, 0.303, 0.327]
cryolite:
  formula: Na3AlF6
  bonding: ionic
  crystal:
    space_group: 14
    lengths: [5.40, 5.60, 9.43]
    angles: [90, 124.8, 90]
    sites:
      - [Al, 2a, 0, 0, 0]
      - [Na, 2b, 0.5, 0, 0.5]
      - [Na, 4e, 0.761, 0.948, 0.247]
      - [F, 4e, 0.322, 0.046, 0.219]
      - [F, 4e, 0.773, 0.174, 0.046]
      - [F, 4e, 0.101, 0.269, 0.938]
K4CdCl6:
  formula: K4CdCl6
  bonding: ionic
  crystal:
    space_group: 167
    lengths: [11.86, 11.86, 14.89]
    angles: [90, 90, 120]
    sites:
      - [K, 6a, 0, 0, 0.25]
      - [K, 18e, 0.375, 0, 0.25]
      - [Cd, 6b, 0, 0, 0]
      - [Cl, 36f, 0.186, 0.028, 0.101]
Cs3CoCl5:
  formula: Cs3CoCl5
  bonding: ionic
  crystal:
    space_group: 140
    lengths: [9.22, 9.22, 14.55]
    sites:
      - [Cs, 4a, 0, 0, 0.25]
      - [Cs, 8h, 0.665, 0.165, 0]
      - [Co, 4b, 0, 0.5, 0.25]
      - [Cl, 4c, 0, 0, 0]
      - [Cl, 16l, 0.142, 0.642, 0.157]
NH4Pb2Br5:
  formula: RbPb2Br5
  bonding: ionic
  crystal:
    space_group: 140
    lengths: [8.44, 8.44, 14.57]
    sites:
      - [Rb, 4a, 0, 0, 0.25]
      - [Pb, 8h, 0.160, 0.660, 0]
      - [Br, 4c, 0, 0, 0]
      - [Br, 16l, 0.160, 0.660, 0.365]
Cs3Bi2I9:
  formula: Cs3Bi2I9
  aliases: [Cs3Cr2Cl9]
  bonding: ionic
  crystal:
    space_group: 194
    lengths: [8.41, 8.41, 21.18]
    angles: [90, 90, 120]
    sites:
      - [Cs, 2b, 0, 0, 0.25]
      - [Cs, 4f, 0.3333, 0.6667, 0.082]
      - [Bi, 4f, 0.3333, 0.6667, 0.846]
      - [I, 6h, 0.508, 0.016, 0.25]
      - [I, 12k, 0.823, 0.646, 0.085]
Cs3Bi2Br9:
  formula: Cs3Bi2Br9
  bonding: ionic
  crystal:
    space_group: 164
    lengths: [7.96, 7.96, 9.84]
    angles: [90, 90, 120]
    sites:
      - [Cs, 1a, 0, 0, 0]
      - [Cs, 2d, 0.3333, 0.6667, 0.667]
      - [Bi, 2d, 0.3333, 0.6667, 0.191]
      - [Br, 3e, 0.5, 0, 0]
      - [Br, 6i, 0.177, 0.823, 0.339]
Sr3Ti2O7:
  formula: Sr3Ti2O7
  bonding: ionic
  crystal:
    space_group: 139
    lengths: [3.90, 3.90, 20.35]
    sites:
      - [Sr, 2b, 0, 0, 0.5]
      - [Sr, 4e, 0, 0, 0.315]
      - [Ti, 4e, 0, 0, 0.098]
      - [O, 2a, 0, 0, 0]
      - [O, 4e, 0, 0, 0.194]
      - [O, 8g, 0, 0.5, 0.096]
pyrochlore:
  formula: Y2Ti2O7
  bonding: ionic
  crystal:
    space_group: 227
    lengths: [10.09, 10.09, 10.09]
    sites:
      - [Y, 16d, 0.5, 0.5, 0.5]
      - [Ti, 16c, 0, 0, 0]
      - [O, 8b, 0.375, 0.375, 0.375]
      - [O, 48f, 0.329, 0.125, 0.125]
antiperovskite:
  formula: Na3OCl
  bonding: ionic
  crystal:
    space_group: 221
    lengths: [4.50, 4.50, 4.50]
    sites:
      - [Cl, 1a, 0, 0, 0]
      - [O, 1b, 0.5, 0.5, 0.5]
      - [Na, 3c, 0, 0.5, 0.5]

# Quaternary halides and sulfides
elpasolite:
  formula: K2NaAlF6
  aliases: [double perovskite]
  bonding: ionic
  crystal:
    space_group: 225
    lengths: [8.11, 8.11, 8.11]
    sites:
      - [Al, 4a, 0, 0, 0]
      - [Na, 4b, 0.5, 0.5, 0.5]
      - [K, 8c, 0.25, 0.25, 0.25]
      - [F, 24e, 0.222, 0, 0]
stannite:
  formula: Cu2FeSnS4
  bonding: ionic
  crystal:
    space_group: 121
    lengths: [5.45, 5.45, 10.74]
    sites:
      - [Fe, 2a, 0, 0, 0]
      - [Sn, 2b, 0, 0, 0.5]
      - [Cu, 4d, 0, 0.5, 0.25]
      - [S, 8i, 0.245, 0.245, 0.130]
kesterite:
  formula: Cu2ZnSnS4
  bonding: ionic
  crystal:
    space_group: 82
    lengths: [5.43, 5.43, 10.85]
    sites:
      - [Cu, 2a, 0, 0, 0]
      - [Sn, 2b, 0, 0, 0.5]
      - [Cu, 2c, 0, 0.5, 0.25]
      - [Zn, 2d, 0, 0.5, 0.75]
      - [S, 8g, 0.756, 0.757, 0.872]
