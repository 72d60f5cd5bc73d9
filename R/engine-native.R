# Evaluates a model in Rust, once it has reproduced the library's own predictions.

# The `import`, the `groups` that it can score, and the `reason` for any others.
# `is_drawn` says that values are drawn, not swapped.
plan_native <- function(problem, scoring, members, is_drawn) {
  method <- scoring$predictor$output$method
  if (method == "predict_quantile") {
    native_decline("quantiles are not supported")
  }
  import <- import_native(problem$model, problem$view, method)
  columns <- import$columns
  is_blocked <- seq_len(ncol(problem$view$data)) %in%
    c(columns$tangled, if (is_drawn) unlist(columns$owners[!columns$direct]))
  blocked <- vapply(members, function(group) any(is_blocked[group]), logical(1)) |
    shares_columns(columns, members, ncol(problem$view$data))
  reason <- if (any(blocked)) {
    paste(
      toString(names(which(blocked)), width = 60),
      "in an interaction, an offset or a transformation"
    )
  }
  if (all(blocked)) {
    native_decline(reason)
  }
  list(import = import, groups = unname(which(!blocked)), reason = reason)
}

# Scores the groups of a `task` with an `import`.
run_native <- function(problem, scoring, plan, task, import) {
  samplers <- core_samplers(task$samplers, unclass)
  job <- new_job(plan, scoring$losses, samplers, task$memory, limits$exact_native)
  view <- problem$view
  expected <- expected_predictions(view, scoring, job, task, import)
  is_link <- scoring$predictor$output$method == "decision_function"
  link <- if (is_link) "identity" else import$description$link
  engine <- c(
    core_columns(import$columns),
    group_members(import$columns, task$members, ncol(view$data)),
    native_output(import, scoring),
    # Exported last: a library's threads spin for a while after predicting, and would slow ours.
    list(link = link, expected = expected, model = core_model(import, view, scoring, link))
  )
  outcome <- core_native_importance(job, engine, core_control(task$n_jobs))
  from_core(outcome, names(task$members), loss_names(scoring$losses))
}

core_model <- function(import, view, scoring, link) {
  description <- import$description
  switch(description$kind, trees = core_trees(description, import$offset), additive = {
    is_baseline <- identical(link, "identity") &&
      is.null(import$classes) &&
      is.null(scoring$target$order)
    scores <- if (is_baseline) scoring$baseline else import$scores(view)
    if (length(scores) != NROW(scoring$baseline) * NCOL(description$coefficients)) {
      native_decline("its coefficients do not match its predictions")
    }
    c(description[c("kind", "coefficients")], list(scores = scores))
  })
}

# Which of the model's scores make up each column of a prediction; 0 is one minus the only score.
native_output <- function(import, scoring) {
  target <- scoring$target
  if (is.null(target$classes) && !is.null(target$order)) {
    return(list(picks = match(target$order, colnames(scoring$prediction))))
  }
  if (is.null(import$classes) || is.null(target$classes)) {
    return(NULL)
  }
  positions <- match(plain_label(target$classes), plain_label(import$classes))
  if (anyNA(positions) || length(positions) != length(import$classes)) {
    native_decline("its classes are not those of its predictions")
  }
  picks <- if (length(positions) == 2) positions - 1L else positions
  if (target$meaning == "class") {
    cutoffs <- as.double(import$cutoffs %||% rep(1, length(picks)))
    return(list(picks = picks, cutoffs = cutoffs[positions]))
  }
  picks <- utils::tail(picks, NCOL(scoring$baseline))
  if (!identical(picks, seq_along(picks))) list(picks = picks)
}
