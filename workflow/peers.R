# R's packages as methods of the comparison; workflow/peers.yaml sets them beside ours.
polycor_polyserial <- function(sample, ...) {
  fit <- polycor::polyserial(sample[[1]], sample[[2]], ML = TRUE, std.err = TRUE)
  list(estimate = fit$rho, se = sqrt(fit$var[1, 1]))
}

sbgcop_hoff <- function(sample, scans = 1000, burn_in = 200, ...) {
  fit <- sbgcop::sbgcop.mcmc(
    as.matrix(sample), S0 = diag(2), n0 = 4, nsamp = burn_in + scans, odens = 1,
    impute = FALSE, plugin.marginal = c(FALSE, FALSE), seed = sample.int(1e9, 1), verb = FALSE
  )
  draws <- fit$C.psamp[1, 2, -seq_len(burn_in)]
  c(mean(draws), quantile(draws, c(0.025, 0.975)))
}
