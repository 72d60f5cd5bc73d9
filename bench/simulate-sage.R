# How often SAGE's 95% intervals hold the true value, for a strong, a weak and a null feature.

# The first two features are correlated 0.7.
related <- function(rows) gaussian_data(rows, slopes, correlated = 2, rho = 0.7)
two_sided <- function(rows) with_outcome(related(rows), two_classes)
interacting <- function(rows) {
  data <- related(rows)
  data[1:3] <- data[1:3] + 1
  data$y <- data$y + data$x1 * data$x2
  data
}
# The slope of `x2` is nil at the mean of `x1`, so its value rests on the background.
crossed <- function(rows) {
  data <- interacting(rows)
  data$y <- data$y - 1.3 * data$x2
  data
}
with_pairs <- function(X, y) lm(y ~ .^2, data.frame(X, y))

sage_coverage <- function(learner, draw, rows = 500, background = NULL) {
  function() {
    train <- draw(500)
    model <- learner(train[1:3], train$y)
    score <- function(rows, ...) {
      data <- draw(rows)
      suppressMessages(sage_importance(model, data, "y", clusters = data$subject, n_jobs = 1, ...))
    }
    truth <- score(3e5, n_orderings = Inf, n_background = background)$importance
    replicate(samples, covers(score(rows), truth))
  }
}

settings <- list(
  "`lm`" = sage_coverage(linear, related),
  "`lm`, interactions" = sage_coverage(with_pairs, interacting),
  "`lm`, a slope that changes sign" = sage_coverage(with_pairs, crossed),
  "`glm`" = sage_coverage(linear, two_sided, background = 500),
  "`glm`, 5,000 rows" = sage_coverage(linear, two_sided, 5000, background = 500),
  "xgboost" = sage_coverage(booster, related),
  "xgboost, interactions" = sage_coverage(booster, interacting),
  "`lm`, 50 clusters" = sage_coverage(linear, clustered, 750),
  "xgboost, 50 clusters" = sage_coverage(booster, clustered, 750)
)
report("Coverage of SAGE", settings, function(run) percent(rowMeans(run()), kinds))
