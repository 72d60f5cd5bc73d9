# Checks that the baseline on each of `engines` is the `score` that the model's library reports,
# and that pfi has no complaint about the model. `...` goes to `pfi_importance()`.
expect_own_score <- function(
  score,
  model,
  X,
  y = NULL,
  ...,
  engines = c("auto", "predict"),
  tolerance = 1e-7
) {
  label <- paste("The baseline of", substr(deparse1(substitute(model)), 1, 60))
  results <- lapply(engines, function(engine) {
    expect_no_warning(result <- run_briefly(model, X, y, ..., engine = engine))
    expect_equal(
      unname(baseline_loss(result)),
      as.vector(score),
      tolerance = tolerance,
      label = label
    )
    result
  })
  for (other in results[-1]) {
    expect_equal(other$importance, results[[1]]$importance, tolerance = max(tolerance, 1e-6))
  }
  invisible(results[[1]])
}

run_briefly <- function(...) {
  suppressMessages(pfi_importance(..., n_permutations = 2, random_state = 1))
}

both_engines <- c("native", "predict")

# Outcomes of every kind that follow `a` and `b`. The counts also follow the `exposure`.
outcome_data <- function(rows = 200, seed = 1) {
  withr::local_seed(seed)
  data <- data.frame(a = rnorm(rows), b = rnorm(rows), exposure = runif(rows, 0.2, 4))
  signal <- data$a + data$b / 2
  data$site <- factor(sample(c("p", "q", "r"), rows, TRUE))
  data$y <- exp(1 + signal / 2 + rnorm(rows, sd = 0.2))
  data$count <- rpois(rows, data$exposure * exp(signal / 1.5))
  data$event <- rbinom(rows, 1, plogis(2 * signal - 0.5))
  data$two <- factor(data$event, 0:1, c("stay", "churn"))
  data$three <- cut(signal + rnorm(rows, sd = 0.5), c(-Inf, -0.5, 0.5, Inf), c("c", "a", "b"))
  data$time <- rexp(rows, exp(signal + as.integer(data$site)))
  data$status <- rbinom(rows, 1, 0.8)
  data
}
