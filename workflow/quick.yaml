# Small grids, for tests and first tries: snakemake --cores 2 --configfile workflow/quick.yaml
results: results/quick
comparison:
  replicates: 50
  copulas:
    - {family: normal,  rho: [0.0, 0.9]}
    - {family: clayton, tau: [0.5, 0.9]}
  margins: [normal, cauchy]
  n: [5, 20, 100]
conditional:
  replicates: 10
  families: [clayton]
  curves: [sine, surface]
  n: [250, 500]
unconditional:
  replicates: 50
  copulas:
    - {family: normal, rho: [0.0, 0.9]}
  n: [50, 100]
studies:
  matrix:
    replicates: 10
  robustness:
    replicates: 5
survey:
  draws: 1000
