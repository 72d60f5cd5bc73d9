# Formulas find `Surv()` and the specials here, without survival on the search path.
local_survival <- function(envir = parent.frame()) {
  needs("survival")
  names <- c(
    "Surv",
    "strata",
    "coxph",
    "survreg",
    "pspline",
    "frailty",
    "ridge",
    "concordance",
    "survfit"
  )
  list2env(mget(names, asNamespace("survival")), envir)
}

# Survival data in which events, censoring and `horizons` share times.
tied_survival <- function(seed = 1, rows = 120) {
  data <- outcome_data(rows, seed)
  data$time <- ceiling(10 * data$time^0.4)
  data$status <- as.integer(data$exposure > 1.2)
  data
}

horizons <- c(3, 5, 8)

# Checks that pfi's curves for `model` are the `expected` ones, and that all engines agree.
expect_curves <- function(expected, model, X, ..., engines = both_engines, times = horizons) {
  seen <- NULL
  first <- function(y, prediction) {
    seen <<- seen %||% prediction
    prediction[, 1]
  }
  run_briefly(model, X, ..., loss = at_times(first, times), engine = "predict")
  expect_equal(seen, matrix(expected, nrow(X)), tolerance = 1e-9)
  losses <- list(survival_brier_score(times), cumulative_dynamic_auc(times[length(times)]))
  results <- lapply(engines, function(engine) {
    run_briefly(model, X, ..., loss = losses, engine = engine)
  })
  expect_equal(results[[1]]$importance, results[[length(engines)]]$importance, tolerance = 1e-8)
  expect_gt(max(results[[1]]$importance), 0)
}
