# yaml-language-server: $schema=config.schema.json
seed: 1
figures: {width: 6.25}        # inches: the text of manuscript.tex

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
    # The rest changes no number. With no `figures` and `tables`, a study gets some that suit it.
    # figures:
    #   - {measures: [bias, coverage], x: n, columns: share, width: 3.3}
    # labels:
    #   share: {0: No outliers, 0.05: 5% outliers}
    numbers:                  # commands for manuscript.tex
      pearsonBias: &bias
        {measures: bias, methods: pearson, pick: {n: largest, share: largest}, optional: true}
      ranksBias: {<<: *bias, methods: ranks}
