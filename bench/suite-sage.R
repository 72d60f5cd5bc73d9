# SAGE with 20 orderings of 2,000 x 20. The peers have 100 background rows, and are scaled up from
# a small part of the job.

run_sage <- function(case, ...) run_pfi(c(case, method = pfi::sage_importance), ...)

# One ordering of so many `rows`.
xplainfi_seconds <- function(case, rows) {
  task <- mlr3::as_task_regr(data.frame(case$X, outcome = case$y), target = "outcome")
  split <- mlr3::rsmp("custom")$instantiate(task, list(1:2), list(seq_len(rows)))
  lgr::get_logger("mlr3")$set_threshold("warn")
  run <- function() {
    xplainfi::MarginalSAGE$new(
      task,
      trained_learner(case),
      mlr3::msr("regr.mse"),
      split,
      n_permutations = 1,
      n_samples = 100,
      batch_size = 1e5,
      early_stopping = FALSE
    )$compute()
  }
  seconds(run, 0.5) * 20 * nrow(case$X) / rows
}

cases <- c(
  sapply(c("xgboost", "lightgbm", "ranger", "lm"), on_friedman),
  "`lm` through `predict()`" = function() {
    c(on_friedman("lm")(), list(arguments = list(engine = "predict", n_orderings = 2)))
  }
)

report("SAGE, in ms", cases, function(make) {
  case <- make()
  count <- case$arguments$n_orderings
  own <- if (is.null(count)) {
    seconds(run_sage(case, n_orderings = 20))
  } else {
    seconds(run_sage(case)) * 20 / count
  }
  others <- c(
    xplainfi = if (requireNamespace("xplainfi", quietly = TRUE)) {
      xplainfi_seconds(case, if (inherits(case$model, "lm")) 2000 else 200)
    } else {
      NA
    },
    time_python(case$python, "sage")
  )
  c(
    pfi = milliseconds(own),
    milliseconds(others),
    "Against the faster" = times(min(others, na.rm = TRUE) / own)
  )
})
