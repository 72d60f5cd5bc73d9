# Python's tools on their own models of like size, on 2,000 x 20.

names <- c("xgboost", "lightgbm", "gbm", "ranger", "lm", "glmnet")

report("Python's tools, as multiples of pfi's time", sapply(names, on_friedman), function(make) {
  case <- make()
  times(time_python(case$python) / seconds(run_pfi(case)))
})
