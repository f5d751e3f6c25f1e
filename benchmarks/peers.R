# Rscript peers.R CASE INPUT.csv OUTPUT.csv [SCANS]: prints the seconds, and writes the answer.
arguments <- commandArgs(TRUE)
case <- arguments[1]
data <- read.csv(arguments[2])
scans <- as.integer(arguments[4])
package <- sub(":.*", "", case)
if (!suppressMessages(require(package, character.only = TRUE, quietly = TRUE))) quit(status = 3)

codes <- as.matrix(data)
pairs <- function(correlation) correlation[lower.tri(correlation)]
chains <- function(one) do.call(rbind, lapply(1:4, one))
work <- switch(case,
  "sbgcop" = function() chains(function(seed) {
    fit <- sbgcop.mcmc(as.matrix(data), nsamp = scans, odens = 1, seed = seed, verb = FALSE,
                       impute = FALSE, plugin.marginal = rep(FALSE, ncol(data)))
    matrix(apply(fit$C.psamp, 3, pairs), nrow = scans, byrow = TRUE)
  }),
  "BGGM" = function() chains(function(seed) {
    fit <- estimate(data, type = "mixed", iter = scans, progress = FALSE, seed = seed)
    t(apply(fit$post_samp$pcors[, , 50 + seq_len(scans)], 3, pairs))
  }),
  "BDgraph" = function() {
    set.seed(1)
    fit <- bdgraph(data, method = "gcgm", iter = scans, cores = 1, verbose = FALSE)
    pairs(cov2cor(solve(fit$K_hat)))
  },
  "BDgraph:simulate" = function() {  # here SCANS is the seed
    set.seed(scans)
    simulated <- bdgraph.sim(p = 30, n = 500, type = "mixed", prob = 0.1)
    rbind(unclass(simulated$G), simulated$data)
  },
  "BDgraph:select" = function() select(bdgraph(data, method = "gcgm", cores = 1, verbose = FALSE)),
  "mice" = function() {  # here, the number of completed tables
    as.matrix(complete(mice(data, m = scans, seed = 1, printFlag = FALSE), "long")[-(1:2)])
  },
  "bfa" = function() {  # and here the number of factors
    set.seed(1)
    capture.output(fit <- suppressWarnings(bfa_copula(~ ., data = data, num.factor = scans)))
    fit
  },
  "polycor:polyserial" = function() polyserial(data[[1]], data[[2]], ML = TRUE, std.err = TRUE)$rho,
  "polycor:polychor" = function() polychor(data[[1]], data[[2]], ML = TRUE, std.err = TRUE)$rho,
  "wCorr:two-step" = function() weightedCorr(data$x, data$y, "Polychoric", data$weights),
  "wCorr:ml" = function() weightedCorr(data$x, data$y, "Polychoric", data$weights, ML = TRUE),
  "Turbofuns" = function() PolychoricRM(codes, NCore = 1)$correlation,
  "EGAnet" = function() matrix(ncol = ncol(codes), .Call(
    "r_polychoric_correlation_matrix", codes, 0L, 0, nrow(codes), ncol(codes), PACKAGE = "EGAnet"
  )),
  "lavaan" = function() pairs(lavCor(data, ordered = names(data))),
  "melt" = {
    moments <- as.matrix(data)
    control <- el_control(nthreads = 1)
    function() el_eval(moments, control = control)$loglr
  },
  "gamCopula" = function() {
    fit <- gamBiCopFit(data, ~ s(x, k = 10, bs = "cr"), family = 1)$res
    gamBiCopPredict(fit, data.frame(x = (1:50 - 0.5) / 50), target = "tau", alpha = 0.95)$tau
  }
)
once <- case %in% c("sbgcop", "BGGM", "bfa", "mice", "BDgraph:simulate", "BDgraph:select")
if (!once) invisible(work())
times <- c()
while (length(times) < (if (once) 1 else 3) || (!once && sum(times) < 1)) {
  began <- Sys.time()
  answer <- work()
  times <- c(times, as.numeric(Sys.time() - began, units = "secs"))
}
if (case == "bfa") answer <- t(apply(cor_samp(answer), 3, pairs))
write.csv(as.matrix(answer), arguments[3], row.names = FALSE)
cat(median(times), as.character(packageVersion(package)))
