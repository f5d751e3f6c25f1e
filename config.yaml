# Every choice of every study. A file given with --configfile changes only the keys that it names:
# mappings merge, and lists are replaced.

seed: 2013
results: results              # output folder
published: results/published  # what `make figures` redraws from, and `make publish` refreshes
batch_seconds: 30             # estimated work in one job; changes no number. Raise it on a cluster.

figures:
  width: 6.5                  # inches
  font: DejaVu Sans
  font_size: 8                # points
  formats: [pdf, png]         # also svg
  dpi: 170

# Gerard's study. The estimand is on the scale, rho or tau, in which the strength is given.
comparison:
  replicates: 1000
  copulas:                    # also gumbel
    - {family: normal,  rho: [0.0, 0.5, 0.9]}
    - {family: t,       rho: [0.0, 0.5, 0.9], df: 4}
    - {family: frank,   tau: [0.0, 0.5, 0.9]}
    - {family: clayton, tau: [0.0, 0.5, 0.9]}
  # A margin is a name, or a name with parameters: {name: ordinal, levels: 4}, {name: beta, a: 2, b: 5}.
  margins: [normal, cauchy, gamma]    # first variable
  partners: [bernoulli]               # second variable
  n: [5, 10, 20, 50, 100, 1000]
  # Also polychoric, gibbs, and your own: see docs/own-estimator.md. Relative precision is measured
  # against the first.
  methods: [genest, polyserial, hoff]

# Liseo's conditional curves.
conditional:
  replicates: 100
  families: [normal, clayton, frank]
  curves: [constant, linear, sine, surface]   # also decay, logistic and step
  trend: 1.0                  # how far both means move across the covariate, in standard deviations
  n: [250, 1000, 2500]
  methods: [gp, betel, spline]

# Posteriors for Spearman's rho; part of the target `conditional`.
unconditional:
  replicates: 500
  copulas:
    - {family: normal,  rho: [0.0, 0.5, 0.9]}
    - {family: clayton, tau: [0.2, 0.5, 0.7]}
  n: [50, 200, 1000]
  methods: [abc, el, betel, el_published, betel_published]

# Any other study: a design, a grid and methods. See docs/own-study.md.
studies:
  matrix:                     # the rank likelihood against pairwise estimates, on mixed columns
    design: matrix
    grid:
      - {n: [100, 500], p: 6, rho: 0.5, outliers: [0, 0.05], gaps: 0, mechanism: mcar}
      - {n: [100, 500], p: 6, rho: 0.5, outliers: 0, gaps: 0.3, mechanism: [mcar, mar]}
    replicates: 200
    methods: [rank_likelihood, pairwise, pairwise_normal]
    each_estimand: false      # the summary pools the 15 correlations

# Hoff's analysis of the 1994 General Social Survey.
survey:
  chains: 4
  draws: 5000                 # for each chain
  level: 0.95                 # of the intervals and the graph

examples:
  opening:                    # one normal-copula sample, through each pair of margins
    rho: 0.5
    n: 1000
    margins: [[normal, normal], [normal, {name: lognorm, s: 1}], [uniform, uniform], [gamma, gamma]]
  # `file` is a path, or a data set that ships with the package. An entry may also set `methods`, and
  # the options of the reader: see docs/files.md.
  analyses:
    - {name: blood_pressure, file: blood_pressure, x: bmi, y: systolic, given: age, measure: spearman}
