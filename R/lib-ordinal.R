# Cumulative link models, for libraries whose `predict()` leaves the offset out.

cumulative_links <- list(
  logistic = stats::plogis,
  probit = stats::pnorm,
  loglog = function(x) exp(-exp(-x)),
  cloglog = function(x) 1 - exp(-exp(x)),
  cauchit = stats::pcauchy
)

# The probabilities that `native_cumulative()` describes.
cumulative_shares <- function(scores, cuts, link, upper = FALSE) {
  sides <- cumulative_links[[link]](outer(as.vector(scores), unname(cuts), "+"))
  if (upper) cbind(1, sides) - cbind(sides, 0) else cbind(sides, 1) - cbind(0, sides)
}
