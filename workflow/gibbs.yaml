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
