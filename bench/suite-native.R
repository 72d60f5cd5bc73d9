# The headline: whole calls with the default engine, on 2,000 x 20.

names <- c("xgboost", "lightgbm", "gbm", "ranger", "randomForest", "lm", "glm", "glmnet")

report("Native engines, in ms", sapply(names, on_friedman), function(make) {
  case <- make()
  own <- seconds(run_pfi(case))
  exact <- seconds(run_pfi(case, n_permutations = Inf))
  serial <- seconds(run_pfi(case, n_jobs = 1))
  others <- time_peers(case)
  python <- if (!is.null(case$python)) time_python(case$python)
  c(
    pfi = milliseconds(own),
    "Fastest R peer" = others$label,
    "Speed-up" = times(others$best / own),
    hidimstat = milliseconds(c(python, NA)[[1]]),
    "scikit-learn" = milliseconds(c(python, NA, NA)[[2]]),
    "Exact / 50" = times(exact / own),
    "1 thread / 2" = times(serial / own)
  )
})
