# Evaluates a model in Rust, once it has reproduced the library's own predictions.

# The `import`, the `groups` that it can score, and the `reason` for any others.
plan_native <- function(problem, scoring, members) {
  method <- scoring$predictor$output$method
  if (method == "predict_quantile") {
    native_decline("quantiles are not supported")
  }
  import <- import_native(problem$model, problem$view, method, scoring$predictor$output$times)
  is_blocked <- seq_len(ncol(problem$view$data)) %in% import$columns$tangled
  blocked <- vapply(members, function(group) any(is_blocked[group]), logical(1))
  reason <- if (any(blocked)) paste(toString(names(which(blocked)), width = 60), "in an offset")
  if (all(blocked)) {
    native_decline(reason)
  }
  list(import = import, groups = unname(which(!blocked)), reason = reason)
}

# Scores the groups of a `task` with an `import`.
run_native <- function(problem, scoring, plan, task, import) {
  samplers <- core_samplers(task$samplers, pool_codes)
  job <- new_job(plan, scoring$losses, samplers, task$memory, limits$exact_native)
  engine <- core_engine(problem, scoring, job, task, import)
  outcome <- core_native_importance(job, engine, core_control(task$n_jobs))
  from_core(outcome, names(task$members), loss_names(scoring$losses))
}

# An `import` as the core reads it for a `job`, with what it has to reproduce.
core_engine <- function(problem, scoring, job, task, import) {
  view <- problem$view
  count <- ncol(view$data)
  groups <- group_members(import$columns, task$members, count)
  is_drawn <- lengths(task$samplers) > 0
  groups$is_supplied <- needs_supply(import$columns, task$members, count, is_drawn)
  bundles <- bundle_groups(which(groups$is_supplied), groups$members, is_drawn, job, task$memory)
  for (bundle in seq_along(bundles$groups)) {
    own <- bundles$groups[[bundle]]
    groups$samplers[own] <- lapply(groups$members[own], match, bundles$columns[[bundle]])
  }
  expected <- expected_predictions(view, scoring, job, task, import, bundles)
  is_link <- scoring$predictor$output$method == "decision_function"
  link <- if (is_link) "identity" else import$description$link
  c(
    core_columns(import$columns),
    groups,
    native_output(import, scoring),
    list(
      supplier = if (any(groups$is_supplied)) core_supplier(bundles, view, import, task),
      head = import$description$head,
      link = link,
      expected = expected,
      # Exported last: a library's threads spin for a while after predicting, and would slow ours.
      model = core_model(import, view, scoring, link)
    )
  )
}

core_model <- function(import, view, scoring, link) {
  description <- import$description
  if (description$kind == "trees") {
    return(core_trees(description, import$offset))
  }
  is_baseline <- identical(link, "identity") &&
    is.null(description$head) &&
    is.null(import$classes) &&
    is.null(scoring$target$order)
  scores <- if (is_baseline) scoring$baseline else import$scores(view)
  if (length(scores) != NROW(scoring$baseline) * NCOL(description$coefficients)) {
    native_decline("its coefficients do not match its predictions")
  }
  replace(description, "scores", list(scores))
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
  has_one_score <- length(positions) == 2 && !identical(import$description$link, "softmax")
  picks <- if (has_one_score) positions - 1L else positions
  if (target$meaning == "class") {
    cutoffs <- as.double(import$cutoffs %||% rep(1, length(picks)))
    return(list(picks = picks, cutoffs = cutoffs[positions]))
  }
  picks <- utils::tail(picks, NCOL(scoring$baseline))
  if (!identical(picks, seq_along(picks))) list(picks = picks)
}

# The value of `code`, or if the model declines, a native plan for no groups.
or_callback <- function(settings, code) {
  tryCatch(code, pfi_declined = function(error) {
    if (settings$engine == "native") {
      stop_pfi(
        "native",
        "{.code engine = \"native\"} cannot be used: {conditionMessage(error)}.",
        i = "{.code engine = \"auto\"} calls the model in R instead."
      )
    }
    list(reason = conditionMessage(error))
  })
}
