# polycor and sbgcop beside ours. It needs R with both packages, and is run from the clone's root:
# snakemake comparison --cores 2 --configfile workflow/peers.yaml
results: results/peers
comparison:
  replicates: 50
  copulas:
    - {family: normal, rho: [0.5, 0.9]}
  margins: [normal]
  n: [20, 100]
  methods:
    - polyserial
    - {name: polycor, function: "workflow/peers.R:polycor_polyserial", label: polycor, cost: [0.005, 0.00001]}
    - hoff
    - {name: sbgcop, function: "workflow/peers.R:sbgcop_hoff", label: sbgcop, rank_based: true, cost: [0.1, 0.005]}
