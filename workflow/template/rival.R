# A method in R gets a data.frame. It returns a number, c(estimate, lower, upper), or a list of
# those named by estimand.
kendall <- function(sample, ...) {
  sin(pi / 2 * cor(sample[[1]], sample[[2]], method = "kendall"))
}
