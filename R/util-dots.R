# Refuses arguments that a function does not have, and says which one was probably meant.

# What vip, DALEX, iml, hstats, xplainfi and scikit-learn call our arguments.
peer_arguments <- list(
  estimator = c("object", "model", "learner", "predictor"),
  X = c("x", "data", "train", "newdata", "new_data"),
  y = c("target", "outcome", "response"),
  loss = c("metric", "measure", "loss_function", "scoring"),
  method = c("pred_wrapper", "pred_fun", "predict_function", "predict.function"),
  n_permutations = c("nsim", "B", "m_rep", "n_repeats", "n.repetitions", "nperm", "nPerm"),
  features_groups = c("feature_names", "features", "variables", "variable_groups", "groups", "v"),
  random_state = "seed",
  n_jobs = c("parallel", "ncores", "nthread", "num.threads"),
  weights = c("w", "sample_weight", "case_weights"),
  offset = c("newoffset", "base_margin", "init_score"),
  cv = c("resampling", "folds", "nfolds")
)

# Refuses whatever reached the caller's `...`, without evaluating it.
check_no_dots <- function(...) {
  if (...length() > 0) {
    check_names(...names() %||% character(...length()), names(formals(sys.function(sys.parent()))))
  }
}

# Refuses the argument names in `given` that are blank or not `known`.
check_names <- function(given, known) {
  known <- setdiff(known, "...")
  unknown <- setdiff(given, c(known, "", NA))
  if (length(unknown) > 0) {
    meant <- unlist(lapply(unknown, meant_argument, known))
    stop_pfi(
      "argument",
      "Unknown argument{?s}: {.arg {unknown}}.",
      i = if (length(meant) > 0) "Did you mean {.arg {meant}}?"
    )
  }
  unnamed <- sum(given %in% c("", NA))
  if (unnamed > 0) {
    stop_pfi("argument", "Further arguments must be named; {unnamed} {?is/are} not.")
  }
}

meant_argument <- function(name, known) {
  is_peers <- vapply(peer_arguments, function(names) name %in% names, logical(1))
  ours <- intersect(names(peer_arguments)[is_peers], known)
  if (length(ours) > 0) ours else near_miss(name, known)
}
