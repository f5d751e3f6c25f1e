# The versions of requirements.lock, for --sdm conda. A test keeps the two alike.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - annotated-types==0.9.0
      - chardet==7.8.0
      - clevercsv==0.8.5
      - filelock==4.7.0
      - lazy-loader==0.6
      - matplotlib==3.11.2
      - networkx==3.6.1
      - numba==0.68.1
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - platformdirs==4.16.0
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyreadstat==1.3.9
      - python-calamine==0.12.0
      - pyyaml==6.0.5
      - rich==15.0.0
      - scipy==1.17.1
      - seaborn==0.13.2
      - snakemake==9.27.2
      - typer==0.35.0
