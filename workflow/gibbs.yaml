# Separates the prior's part in Hoff's bias from that of a chain that has not converged.
results: results/gibbs
published: results/published/gibbs
comparison:
  margins: [normal]
  methods:
    - genest
    - polyserial
    - hoff
    - gibbs
    - {name: hoff_weak, function: hoff, label: "Hoff, weak prior", options: {prior_df: 2}}
  figures:                    # the talk's slide, with all five methods
    - {name: talk_misspecified, title: "Misspecified copulas, normal margin", measures: [bias, rmse],
       where: {strength: 0.9}, without: {family: normal}, x: n, columns: [family, scale, strength],
       optional: true}
    - {kind: overview, y: [family, scale, strength], pick: {n: largest}, optional: true}
