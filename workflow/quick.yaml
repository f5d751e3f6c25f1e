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
    replicates: 3
    grid:
      - {n: [100, 500], p: 6, rho: 0.5, structure: equal, outliers: 0, gaps: [0, 0.3], mechanism: mar}
      - {n: 100, p: 30, rho: 0.7, structure: [equal, chain], outliers: 0, gaps: 0, mechanism: mcar}
  robustness:
    replicates: 5
survey:
  draws: 1000
