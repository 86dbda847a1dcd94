# What the rules' scripts import. Potentials run in workers, under their own interpreters.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - ase==3.30.0
      - emmet-core==0.87.3
      - filelock==4.7.0
      - gemmi==0.7.5
      - ijson==3.6.0
      - matplotlib==3.11.2
      - mp-api==0.46.5
      - numpy==2.4.6
      - openai==3.77.0
      - pandas==3.1.2
      - phonopy==4.14.0
      - platformdirs==4.16.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pymatgen==2026.10.24
      - PyYAML==6.0.5
      - requests==2.34.2
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - spglib==2.8.0
      - threadpoolctl==3.8.0
