# The headline: whole calls with the default engine, on 2,000 x 20.

names <- c(
  "xgboost",
  "lightgbm",
  "gbm",
  "ranger",
  "randomForest",
  "lm",
  "glm",
  "glmnet",
  "`lm(y ~ .^2)`" = "interactions",
  "`gam` with `te()`" = "gam",
  "multinom",
  "coxph",
  "nnet",
  "svm",
  "ksvm"
)
cases <- setNames(lapply(names, on_friedman), ifelse(nzchar(names(names)), names(names), names))

report("Native engines, in ms", cases, function(make) {
  case <- make()
  own <- race(list(run_pfi(case), run_pfi(case, n_jobs = 1)))
  c(compare(case)$cells, "1 thread / 2" = times(own[2] / own[1]))
})
