# The elements and binary compounds of K-Mg-F, in the form of bundled.yaml. Potassium and magnesium
# form no compound. The two known ternaries, KMgF3 and K2MgF4, are left out for the demo to find.
# An entry named after another compound's type is built by analogy, and relaxed like the rest.
K-bcc:
  space_group: 229
  lengths: [5.25, 5.25, 5.25]
  sites:
    - [K, 2a, 0, 0, 0]
Mg-hcp:
  space_group: 194
  lengths: [3.21, 3.21, 5.21]
  angles: [90, 90, 120]
  sites:
    - [Mg, 2c, 0.3333, 0.6667, 0.25]
F2-alpha:
  space_group: 15
  lengths: [5.50, 3.28, 7.28]
  angles: [90, 102.2, 90]
  sites:
    - [F, 8f, 0.285, 0.317, 0.0997]
F2-Cl2-type:
  space_group: 64
  lengths: [5.2, 3.6, 6.9]
  sites:
    - [F, 8f, 0, 0.11, 0.085]
KF-rocksalt:
  space_group: 225
  lengths: [5.35, 5.35, 5.35]
  sites:
    - [K, 4a, 0, 0, 0]
    - [F, 4b, 0.5, 0.5, 0.5]
MgF2-rutile:
  space_group: 136
  lengths: [4.62, 4.62, 3.05]
  sites:
    - [Mg, 2a, 0, 0, 0]
    - [F, 4f, 0.303, 0.303, 0]
# A trifluoride is stable in PBE. Without it, fluorine-rich cells would look stable.
KF3-NaN3-type:
  space_group: 166
  lengths: [3.9, 3.9, 18.5]
  angles: [90, 90, 120]
  sites:
    - [K, 3a, 0, 0, 0]
    - [F, 3b, 0, 0, 0.5]
    - [F, 6c, 0, 0, 0.406]
