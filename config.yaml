# Every choice of every study. A file given with --configfile changes only the keys that it names:
# mappings merge, and lists are replaced. docs/figures.md explains each study's figures, tables and
# labels; an `optional` figure makes do with whatever grid and methods you choose.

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
  grey: false

# Gerard's study. The estimand is on the scale, rho or tau, in which the strength is given.
comparison:
  replicates: 1000
  copulas:                    # also gumbel, joe and bb1, and `rotation`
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
  methods: [genest, polyserial, hoff, averaged]
  labels: &copula_labels
    family: &families {normal: Normal, t: t, frank: Frank, clayton: Clayton, gumbel: Gumbel, joe: Joe}
    scale: &scales {rho: ρ, tau: τ}
    margin: &margins {cauchy: Cauchy, bernoulli: Bernoulli, poisson: Poisson}
    partner: *margins
  key_labels: &copula_keys {family: Copula, scale: Scale, strength: Strength, margin: Margin, partner: Partner}
  phrases: &copula_phrases
    family: "{family}"
    strength: "{scale} = {strength}"
    margin: "{margin} margin"
    partner: "{partner} partner"
  figures:
    - {kind: overview, y: &copula [family, scale, strength], columns: margin,
       pick: {n: largest, partner: first}, optional: true}
    - &by_margins {measures: bias, x: n, columns: *copula, each: [margin, partner], optional: true}
    - {<<: *by_margins, measures: rmse}
    - {<<: *by_margins, measures: coverage}
    - {<<: *by_margins, measures: [], kind: distributions}
    - {kind: differences, measures: mse, x: n, columns: *copula, pick: {margin: first, partner: first},
       optional: true}
    - {kind: zip, columns: *copula, pick: {strength: largest}, optional: true}
    - &talk                   # Gerard's two slides
      name: talk_misspecified
      title: Misspecified copulas, normal margin
      where: {strength: 0.9, margin: normal}
      without: {family: normal}
      pick: {partner: first}
      methods: [genest, polyserial, hoff]
      measures: [bias, rmse]
      x: n
      columns: *copula
      optional: true
    - {<<: *talk, name: talk_cauchy, title: "Normal copula, Cauchy margin",
       where: {family: normal, margin: cauchy}, without: {}}

# Liseo's conditional curves.
conditional:
  replicates: 100
  families: [normal, clayton, frank]
  curves: [constant, linear, sine, surface]   # also decay, logistic and step
  trend: 1.0                  # how far both means move across the covariate, in standard deviations
  n: [250, 1000, 2500]
  methods: [gp, betel, spline]
  labels:
    family: *families
    measure: {ise: Integrated squared error}
  key_labels: {family: Copula, curve: Curve}
  phrases: {curve: "{curve} curve"}
  figures:
    - &by_curve {measures: coverage, x: n, xscale: log, rows: family, columns: curve,
       title: Conditional Kendall's τ, optional: true}
    - {<<: *by_curve, measures: ise, yscale: log, ylabel: ISE}
    - {<<: *by_curve, measures: band_width}
  tables:
    - {measures: ise, name: ise_x1000, factor: 1000, optional: true}
    - {measures: coverage, optional: true}
    - {measures: band_width, optional: true}
    - {measures: failure_rate, optional: true}

# Posteriors for Spearman's rho; part of the target `conditional`.
unconditional:
  replicates: 500
  copulas:
    - {family: normal,  rho: [0.0, 0.5, 0.9]}
    - {family: clayton, tau: [0.2, 0.5, 0.7]}
  n: [50, 200, 1000]
  methods: [abc, el, betel, el_published, betel_published]
  labels: {family: *families, scale: *scales}
  key_labels: {family: Copula, scale: Scale, strength: Strength}
  phrases: {family: "{family}", strength: "{scale} = {strength}"}
  figures:
    - &by_copula {measures: coverage, x: n, columns: *copula, title: Posteriors for Spearman's ρ,
       optional: true}
    - {<<: *by_copula, measures: interval_length}
    - {<<: *by_copula, measures: rmse}

# Any other study: a design, a grid and methods. See docs/own-study.md.
studies:
  matrix:                     # whole matrices of mixed columns
    design: matrix
    grid:
      # Six columns: the rank likelihood against pairwise estimates.
      - {n: [100, 500], p: 6, rho: 0.5, structure: equal, outliers: [0, 0.05], gaps: 0, mechanism: mcar}
      - {n: [100, 500], p: 6, rho: 0.5, structure: equal, outliers: 0, gaps: 0.3, mechanism: [mcar, mar]}
      # Many columns: its models against each other.
      - {n: 100, p: 30, rho: 0.7, structure: [equal, blocks, chain, pairs], outliers: 0, gaps: 0, mechanism: mcar}
      - {n: 100, p: 30, rho: 0.6, structure: nested, outliers: 0, gaps: 0, mechanism: mcar}
      - {n: 100, p: 30, rho: 0, structure: equal, outliers: 0, gaps: 0, mechanism: mcar}
      - {n: 150, p: 56, rho: 0.5, structure: equal, outliers: 0, gaps: 0, mechanism: mcar}
    replicates: 40
    methods:
      - rank_likelihood
      - hoff
      - {name: factors, options: {factors: 5}, where: {p: [30, 56]}}
      - {name: sparse, where: {p: 30}}
      - {name: pairwise, where: {p: 6}}
      - {name: pairwise_normal, where: {p: 6}}
    each_estimand: false      # the summary pools a matrix's correlations
    labels:
      outliers: {0: no outliers, 0.05: 5% outliers}
      gaps: {0: no gaps, 0.3: 30% gaps}
      mechanism: {mcar: MCAR, mar: MAR}
    key_labels: {rho: ρ, structure: Structure, outliers: Outliers, gaps: Gaps, mechanism: Mechanism}
    figures:
      - {kind: overview, measures: [bias, rmse, coverage], where: {p: 6}, columns: n, optional: true,
         methods: [rank_likelihood, hoff, pairwise, pairwise_normal]}
      - {kind: overview, name: models, measures: [bias, rmse, coverage], without: {p: 6}, optional: true,
         methods: [rank_likelihood, hoff, factors, sparse], y: [structure, rho, p, n]}
      - {kind: differences, measures: mse, where: {p: 6}, x: n, optional: true,
         methods: [rank_likelihood, hoff, pairwise, pairwise_normal]}
  robustness:                 # the averaged fit, on what it was not built for
    design: comparison
    description: >-
      Two variables from copulas that are not among the averaged fit's candidates, with many kinds of
      second margin. The estimand is Kendall's tau.
    grid:
      family: [plackett, tawn, mixture]
      strength: [-0.3, 0.5]
      partner: [normal, bernoulli, {name: bernoulli, p: 0.05}, ordinal, poisson]
      n: 300
    replicates: 400
    methods: [averaged]
    labels:
      family: {plackett: Plackett, tawn: Tawn, mixture: Normal mixture}
      partner: {normal: Continuous, bernoulli: Binary, "bernoulli(p=0.05)": "Binary, 5%",
                ordinal: Five levels, poisson: Counts}
    key_labels: {family: Copula, strength: τ, partner: Partner}
    figures:
      - {kind: overview, y: [strength, partner], columns: family, optional: true}

# Hoff's analysis of the 1994 General Social Survey.
survey:
  chains: 4
  draws: 5000                 # for each chain
  level: 0.95                 # of the intervals and the graph
  figures:
    - function: copula_lib.studies.survey_exhibits:margins
      caption: The marginal distribution of each variable of the 1994 General Social Survey.
    - function: copula_lib.studies.survey_exhibits:classical_regressions
      caption: Two regressions that disagree on whether income and children are related.
    - function: copula_lib.studies.survey_exhibits:intervals
      name: correlation_intervals
      options: {name: correlation}
      caption: Posterior means and credible intervals of the latent correlations.
    - function: copula_lib.studies.survey_exhibits:intervals
      name: regression_intervals
      options: {name: regression}
      caption: Posterior means and credible intervals of the latent regression coefficients.
    - function: copula_lib.studies.survey_exhibits:heat_map
      caption: The posterior mean of the correlation matrix.
    - function: copula_lib.studies.survey_exhibits:graph
      caption: The pairs whose partial correlation has an interval that leaves out zero.
    - function: copula_lib.studies.survey_exhibits:check
      name: check_degree
      options: {name: check_degree}
      caption: Observed and predicted shares of each degree, given parents' income.
    - function: copula_lib.studies.survey_exhibits:check
      name: check_income
      options: {name: check_income}
      caption: Observed and predicted mean income, given degree and parents' income.
  tables:
    - &survey_table
      function: copula_lib.studies.survey_exhibits:table
      name: classical_regressions
      options: {name: classical_regressions}
      caption: A linear regression of income, and a Poisson regression of the number of children.
    - {<<: *survey_table, name: correlation, options: {name: correlation},
       caption: "Latent correlations: posterior mean, sd and credible interval, R-hat and Monte Carlo error."}
    - {<<: *survey_table, name: regression, options: {name: regression},
       caption: "Latent regressions: posterior mean, sd and credible interval, R-hat and Monte Carlo error."}
    - {<<: *survey_table, name: partial_correlation, options: {name: partial_correlation},
       caption: "Partial correlations: posterior mean, sd and credible interval, R-hat and Monte Carlo error."}

examples:
  opening:                    # one normal-copula sample, through each pair of margins
    rho: 0.5
    n: 1000
    margins: [[normal, normal], [normal, {name: lognorm, s: 1}], [uniform, uniform], [gamma, gamma]]
  # `file` is a path, or a data set that ships with the package. An entry may also set `methods`, and
  # the options of the reader: see docs/files.md.
  analyses:
    - {name: blood_pressure, file: blood_pressure, x: bmi, y: systolic, given: age, measure: spearman}
  figures:
    - function: copula_lib.studies.example_exhibits:opening
      caption: "One copula sample through several margins: Pearson's correlation moves, and Kendall's tau does not."
    - function: copula_lib.studies.example_exhibits:analyses    # one for each
      caption: Dependence against the covariate by each method, with pointwise and simultaneous 95% bands.
