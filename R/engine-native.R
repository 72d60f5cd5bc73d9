# Evaluates a model in Rust, once it has reproduced the library's own predictions.

# A model as the native engines take it.
# * `columns`: the model's columns, as from `view_columns()`.
# * `trees`: a list for the library's importer, which is made only when asked for.
#   Or, for an additive model, `coefficients`
#   (columns by scores) and `scores`, a function giving the link values of the untouched rows.
# * `link`: the inverse link's name, or NULL for the one in the model's own file.
# * `classes`: the labels in the order of the scores; with two, the one score is the second's.
# * `cutoffs`: what each class's share is divided by before the largest wins.
# * `tolerance`: the rounding to allow, relative to the largest prediction.
native_model <- function(
  columns,
  trees = NULL,
  coefficients = NULL,
  scores = NULL,
  link = NULL,
  classes = NULL,
  cutoffs = NULL,
  tolerance = 1e-10
) {
  list(
    columns = columns,
    trees = function() trees,
    coefficients = coefficients,
    scores = scores,
    link = link,
    classes = classes,
    cutoffs = cutoffs,
    tolerance = tolerance
  )
}

# Says why the model cannot go native. `...` is pasted together.
decline_native <- function(...) {
  stop(errorCondition(paste0(...), class = "pfi_declined"))
}

# The imported `model`, the `groups` that it can score, and the `reason` for any others.
# `is_drawn` says that values are drawn, not swapped.
plan_native <- function(problem, object, is_drawn) {
  or_callback(object, {
    model <- import_model(problem, object$estimator)
    columns <- model$columns
    is_blocked <- seq_len(ncol(problem$data)) %in%
      c(columns$tangled, if (is_drawn) columns$owners[!columns$direct])
    blocked <- vapply(problem$columns, function(group) any(is_blocked[group]), logical(1))
    reason <- if (any(blocked)) {
      paste(
        toString(names(which(blocked)), width = 60),
        "in an interaction, an offset or a transformation"
      )
    }
    if (all(blocked)) {
      decline_native(reason)
    }
    list(model = model, groups = unname(which(!blocked)), reason = reason)
  })
}

# Scores the `chosen` groups of a `plan`, and returns it with their `part`; or a plan for no groups.
try_native <- function(plan, problem, job, chosen, object) {
  or_callback(object, {
    job$samplers <- core_samplers(job$samplers[chosen], unclass)
    engine <- native_engine(plan$model, problem, job, problem$columns[chosen])
    job$exact_limit <- limits$exact_native
    outcome <- core_native_importance(job, engine, core_control(object$n_jobs, environment()))
    estimates <- from_core(outcome, names(problem$columns)[chosen], loss_names(problem))
    replace(
      plan,
      "part",
      list(list(list(engine = "native", groups = chosen, estimates = estimates)))
    )
  })
}

or_callback <- function(object, code) {
  tryCatch(code, pfi_declined = function(error) {
    if (object$engine == "native") {
      stop_pfi(
        "native",
        "{.code engine = \"native\"} cannot be used: {conditionMessage(error)}.",
        i = "{.code engine = \"auto\"} calls the model in R instead."
      )
    }
    list(reason = conditionMessage(error))
  })
}

import_model <- function(problem, estimator) {
  if (problem$method == "function") {
    decline_native("`method` is a function")
  }
  if (is.null(problem$adapter$native)) {
    decline_native("no native engine for ", class(estimator)[1])
  }
  model <- or_decline(problem$adapter$native(estimator, problem, problem$method))
  if (problem$method == "decision_function") {
    model$link <- "identity"
  }
  if (!is.null(model$scores)) {
    is_known <- identical(model$link, "identity") &&
      is.null(model$classes) &&
      is.null(problem$target$columns)
    model$scores <- if (is_known) problem$baseline else or_decline(model$scores())
  }
  model
}

# The value of `code`, which reads a model that may be of any version, or damaged.
or_decline <- function(code) {
  tryCatch(suppressWarnings(code), error = function(error) {
    if (inherits(error, "pfi_declined") || is_time_limit(error)) {
      stop(error)
    }
    decline_native("the model could not be read: ", conditionMessage(error))
  })
}

# What the core needs to run `model` on `groups` of columns.
native_engine <- function(model, problem, job, groups) {
  count <- min(max(128, 2 * length(groups)), 1024, problem$batch_size)
  expected <- list(
    untouched = problem$baseline,
    permuted = predict_sample(problem, job, groups, count),
    count = count,
    tolerance = model$tolerance
  )
  c(
    core_columns(model$columns),
    group_members(model$columns, groups, ncol(problem$data)),
    model[c("coefficients", "scores", "link")],
    native_output(model, problem),
    # Exported last: a library's threads spin for a while after predicting, and would slow ours.
    list(expected = expected, trees = or_decline(model$trees()))
  )
}

# The library's predictions for the permuted rows that the core will check itself on.
predict_sample <- function(problem, job, groups, count) {
  # Categories are drawn as the codes that the model reads, so no pool decodes them.
  batch <- from_core(core_sample_pairs(job, count))
  or_decline(batch_builder(problem$data, groups)(batch, function(built) {
    encode_prediction(predict_all(problem$predictor, built), problem$target)
  }))
}

# Which of the model's scores make up each column of a prediction; 0 is one minus the only score.
native_output <- function(model, problem) {
  target <- problem$target
  if (is.null(target$classes) && !is.null(target$columns)) {
    return(list(picks = match(target$columns, colnames(problem$prediction))))
  }
  if (is.null(model$classes) || is.null(target$classes)) {
    return(NULL)
  }
  positions <- match(plain_label(target$classes), plain_label(model$classes))
  if (anyNA(positions) || length(positions) != length(model$classes)) {
    decline_native("its classes are not those of its predictions")
  }
  picks <- if (length(positions) == 2) positions - 1L else positions
  if (target$form == "class") {
    return(list(picks = picks, cutoffs = (model$cutoffs %||% rep(1, length(picks)))[positions]))
  }
  picks <- utils::tail(picks, NCOL(problem$baseline))
  if (!identical(picks, seq_along(picks))) list(picks = picks)
}

# For adapters: has the core build a library's `trees`, which read `columns` columns.
check_trees <- function(trees, columns) {
  tryCatch(
    from_core(core_check_trees(or_decline(trees), columns, core_control(NULL))),
    pfi_declined = function(error) {
      stop_pfi("model", "{.arg estimator} is damaged: {conditionMessage(error)}.")
    }
  )
}
