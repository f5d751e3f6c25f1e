# yaml-language-server: $schema=config.schema.json
seed: 1

studies:
  outliers:                   # the target, and the folder under results/
    design: outliers.py
    grid: {n: [20, 50, 200], share: [0, 0.05]}
    replicates: 500
    methods:
      - {name: pearson, function: "methods.py:pearson", label: Pearson}
      - {name: ranks, function: "methods.py:ranks", label: Normal scores}
      # With R installed:
      # - {name: kendall, function: "rival.R:kendall", label: "Kendall, in R"}
